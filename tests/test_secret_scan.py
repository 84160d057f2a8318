import base64
import hashlib
from pathlib import Path

import pytest

from porch import secret_scan
from tests.support.tokens import Tokens

VENDORS = "github github_fine_grained gitlab aws_id slack stripe openai anthropic google npm"


def values(text):
    return [secret.value for secret in secret_scan.find(text)]


@pytest.mark.parametrize("vendor", VENDORS.split())
def test_a_token_is_found_and_masked(vendor):
    for seed in range(50):
        token = getattr(Tokens(seed), vendor)()
        text = f'# Settings\r\nvalue = "{token}"\r\n'

        assert [(found.line, found.value) for found in secret_scan.find(text)] == [(2, token)]
        assert secret_scan.masked(text) == '# Settings\r\nvalue = "[secret]"\r\n'


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "latin-1"])
def test_the_encoding_hides_nothing(encoding):
    token = Tokens(encoding).github()

    assert values(secret_scan.as_text(f"é = {token}\r\n".encode(encoding))) == [token]


@pytest.mark.parametrize("mark", ["kingfisher:ignore", "gitleaks:allow", "betterleaks:allow"])
def test_a_comment_does_not_switch_the_scanner_off(mark):
    token = Tokens(mark).gitlab()

    assert values(f"token = '{token}'  # {mark}") == [token]


def test_both_halves_of_an_aws_key_are_masked():
    tokens = Tokens("aws")
    text = f"aws_access_key_id = {tokens.aws_id()}\naws_secret_access_key = {tokens.text(40)}\n"

    assert secret_scan.masked(text) == (
        "aws_access_key_id = [secret]\naws_secret_access_key = [secret]\n"
    )


def test_a_token_in_base64_is_found():
    encoded = base64.b64encode(f"token: {Tokens('b').github()}".encode()).decode()

    assert encoded not in secret_scan.masked(f"data: {encoded}\n")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", "\n+", "\n> "])
def test_a_private_key_is_masked_line_by_line(line_end):
    lines = Tokens("key").private_key().splitlines()
    text = line_end.join(lines)

    masked = secret_scan.masked(text)

    assert [found.rule for found in secret_scan.find(text)] == ["private-key"]
    assert masked == line_end.join([lines[0], *["[secret]"] * (len(lines) - 2), lines[-1]])
    assert secret_scan.find(masked) == []


def test_a_private_key_that_is_cut_off_is_masked():
    lines = Tokens("cut").private_key().splitlines()

    assert secret_scan.masked("\n".join(lines[:3])) == f"{lines[0]}\n[secret]\n[secret]"


def test_a_random_password_in_a_url_is_found():
    password = Tokens("url").text(14)

    assert values(f"postgres://app:{password}@db.internal:5432/app") == [password]


@pytest.mark.parametrize(
    "text",
    [
        "postgres://postgres:postgres@localhost/test",
        "https://user:password@example.com",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "sk-ant-" + "your-key-goes-here-and-nowhere-else",
        "token = os.environ['GITHUB_TOKEN']",
        "sha512-" + base64.b64encode(hashlib.sha512(b"a package").digest()).decode(),
    ],
)
def test_samples_and_digests_are_no_secrets(text):
    assert secret_scan.masked(text) == text


def test_no_record_needs_the_scanner_loaded():
    records = list((Path(__file__).parent / "records").rglob("status.yaml"))

    assert records
    assert [path for path in records if secret_scan.may_hold_secret(path.read_text())] == []


def test_a_secret_does_not_show_in_its_repr_or_its_fingerprint():
    tokens = Tokens("repr")
    one, other = secret_scan.find(f"{tokens.github()}\n{tokens.github()}")

    assert one.value[4:12] not in f"{one!r} {one.fingerprint}"
    assert one.fingerprint != other.fingerprint
