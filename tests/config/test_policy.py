"""A mistake in `porch.policy` is an error with its place, and never a wider rule."""

import json

import pytest

from porch.config.layers import ignored_settings, parse_config
from porch.errors import PorchError

RULE = {"name": "small", "gates": ["pr"]}


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"maxRisk": "high"}, "1.maxRisk: no rule can approve high risk"),
        ({"maxRisk": None}, "1.maxRisk"),
        ({"exceptPath": ["auth"]}, "1.exceptPath: unknown key. Did you mean 'exceptPaths'"),
        ({"name": "first"}, "two rules are named 'first'"),
        ({"name": ""}, "1.name"),
        ({"name": "a\nb"}, "1.name"),
        ({"gates": []}, "1.gates"),
        ({"gates": "*"}, "no wildcard"),
        ({"protocols": []}, "1.protocols"),
        ({"paths": []}, "1.paths"),
        ({"maxLines": -1}, "1.maxLines"),
        ({"maxLines": True}, "1.maxLines"),
        ({"paths": "!auth/**"}, "use exceptPaths"),
        ({"exceptPaths": [""]}, "cannot be blank"),
        ({"exceptPaths": "auth\\**"}, "one / between names"),
        ({"exceptPaths": "../auth"}, "from the top"),
        ({"exceptPaths": "{auth,billing/**"}, "without its partner"),
        ({"exceptPaths": "auth/**, billing/**"}, "a string of its own"),
    ],
)
def test_a_bad_rule_is_refused(keys, error):
    text = json.dumps({"porch": {"policy": [RULE | {"name": "first"}, RULE | keys]}}, indent=1)

    with pytest.raises(PorchError, match=r"config\.json:\d+: porch\.policy") as refusal:
        parse_config({"config.json": text})

    assert error in refusal.value.message


@pytest.mark.parametrize("policy", [[RULE], [], None])
def test_a_policy_in_any_other_file_gets_a_warning(tmp_path, monkeypatch, policy):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    files = ["home/.codev/config.json", "repo/.codev/config.json", "repo/.codev/config.local.json"]
    for file in files:
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(json.dumps({"porch": {"policy": policy}}))

    warnings = ignored_settings(tmp_path / "repo", {})

    assert [text.partition(": ")[0] for text in warnings] == [
        str(tmp_path / files[0]),
        str(tmp_path / files[2]),
    ]
    assert "on the base branch counts" in warnings[0]
