"""Protocols in Codev's format."""

import json


def test_a_codev_protocol_runs_and_its_ignored_keys_work(bench):
    protocol = {
        "name": "own",
        "alias": "mine",
        "hooks": {"unused": True},
        "defaults": {"checks": {"lint": "test -e linted"}},
        "phases": [
            {
                "id": "one",
                "type": "once",
                "next": "three",
                "transition": {"on_too_complex": "escalate"},
            },
            {"id": "two", "type": "once"},
            {
                "id": "three",
                "build": {"prompt": "last.md", "artifact": "src/**/*.ts"},
                "checks": {
                    "lint": {"max_retries": 0},
                    "e2e": {"command": "false", "optional": True},
                    "prose": {},
                },
                "gate": {"name": "done", "next": None},
            },
        ],
    }
    bench.commit(
        {
            "codev/protocols/own/protocol.json": json.dumps(protocol),
            "codev/protocols/own/prompts/last.md": "{{> protocols/own/part.md}} {{unknown}}",
            "codev/protocols/own/part.md": "For {{project_id}}.",
        }
    )
    bench.script("three", "true", "touch linted")

    assert "1 attempts failed" in bench.start_project("mine", ends="blocked").reason
    bench.run()

    assert bench.turns() == ["one", "three", "three"]
    assert "TOO_COMPLEX" in bench.prompt("one")
    assert "For 1. {{unknown}}" in bench.prompt("three")
    assert "e2e: failed" in bench.warnings()
