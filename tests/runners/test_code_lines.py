import pytest

from porch.runners import code_lines


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("#!/usr/bin/env node\nrun();\n", {2}),
        ("a(); /* b\nc */\n// d\ne('//');\n", {1, 4}),
        ("if (a) {\n  b();\n} else {\n  c();\n}\n", {1, 2, 4}),
        ("a(/[`/*]/);\nb();\nc(`\ntext\n`);\n", {1, 2, 3}),
        ("import {\n  a,\n} from 'a'\nexport * from 'b'\nimport('c')\n", {5}),
        ("interface A {\n  b(): void\n}\ntype C =\n  | 1\n  | 2\ntype = 3\n", {7}),
    ],
)
def test_only_code_that_can_run_counts_in_a_script(source, expected):
    assert code_lines.in_script(source) == expected


def test_a_raw_string_of_go_can_end_in_a_backslash():
    assert code_lines.in_go("a(`\\`)\n// b\nc(`\nd`)\n") == {1, 3}
