"""One small project for each of three real runners, and the same edits to each.

Each has `half` and `double`, a test of each in a file of its own, and a helper that compares.
"""

import json
import shlex
import sys
from typing import NamedTuple

from tests.support.runners import use_go, use_node


class Sample(NamedTuple):
    code: str
    tests: str
    helper: str
    other_tests: str
    files: dict
    half_test: str
    """The id of the test of `half`."""
    skip: tuple
    """The replacement that skips it."""
    always_equal: tuple
    """The replacement that makes the helper accept anything."""
    rounding: tuple
    """The replacement that makes `half(5)` 3, with a branch that no test takes."""
    new_test: str
    """A test that `half(5)` is 3."""
    new_function: str
    test_of_new_function: str


PYTEST = Sample(
    code="calc.py",
    tests="tests/test_half.py",
    helper="tests/helpers.py",
    other_tests="tests/test_double.py",
    files={
        "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n',
        "calc.py": "def half(n):\n    return n // 2\n\n\ndef double(n):\n    return n * 2\n",
        "tests/helpers.py": "def same(got, want):\n    assert got == want\n",
        "tests/test_half.py": (
            "import calc\nimport pytest\nfrom helpers import same\n\n\n"
            "def test_half():\n    same(calc.half(8), 4)\n"
        ),
        "tests/test_double.py": (
            "import calc, pathlib\n\n\ndef test_double():\n    assert calc.double(1) == 2\n"
            "    with (pathlib.Path.home() / 'ran').open('a') as file:\n        file.write('x')\n"
        ),
    },
    half_test="tests/test_half.py::test_half",
    skip=("def test_half", "@pytest.mark.skip\ndef test_half"),
    always_equal=("got == want", "True"),
    rounding=("return n // 2", "if n < 0:\n        return -1\n    return (n + 1) // 2"),
    new_test="\n\ndef test_odd():\n    same(calc.half(5), 3)\n",
    new_function="\n\ndef third(n):\n    return n // 3\n",
    test_of_new_function="\n\nfrom calc import third\ndef test_third():\n    same(third(9), 3)\n",
)

VITEST = Sample(
    code="calc.js",
    tests="test/half.test.js",
    helper="test/helpers.js",
    other_tests="test/double.test.js",
    files={
        "package.json": json.dumps({"type": "module", "scripts": {"test": "vitest run"}}),
        ".gitignore": "node_modules\n",
        "calc.js": (
            "export function half(n) {\n  return Math.floor(n / 2)\n}\n"
            "export function double(n) {\n  return n * 2\n}\n"
        ),
        "test/helpers.js": (
            "import { expect } from 'vitest'\n"
            "export const same = (got, want) => expect(got).toBe(want)\n"
        ),
        "test/half.test.js": (
            "import { test } from 'vitest'\nimport * as calc from '../calc.js'\n"
            "import { same } from './helpers.js'\n"
            "test('half', () => {\n  same(calc.half(8), 4)\n})\n"
        ),
        "test/double.test.js": (
            "import { test, expect } from 'vitest'\nimport fs from 'node:fs'\n"
            "import { double } from '../calc.js'\n"
            "test('double', () => {\n  expect(double(1)).toBe(2)\n"
            "  fs.appendFileSync(process.env.HOME + '/ran', 'x')\n})\n"
        ),
    },
    half_test="test/half.test.js::half",
    skip=("test('half'", "test.skip('half'"),
    always_equal=("toBe(want)", "toBe(got)"),
    rounding=(
        "return Math.floor(n / 2)",
        "if (n < 0) {\n    return -1\n  }\n  return Math.floor((n + 1) / 2)",
    ),
    new_test="test('odd', () => same(calc.half(5), 3))\n",
    new_function="export const third = (n) => n / 3\n",
    test_of_new_function="test('third', () => same(calc.third(9), 3))\n",
)

GO = Sample(
    code="calc.go",
    tests="half_test.go",
    helper="helpers_test.go",
    other_tests="twice/double_test.go",
    files={
        "go.mod": "module example.invalid/calc\n\ngo 1.21\n",
        "calc.go": "package calc\n\nfunc half(n int) int {\n\treturn n / 2\n}\n",
        "helpers_test.go": (
            'package calc\n\nimport "testing"\n\n'
            "func same(t *testing.T, got, want int) {\n\tif got != want {\n\t\tt.Fail()\n\t}\n}\n"
        ),
        "half_test.go": (
            'package calc\n\nimport "testing"\n\n'
            "func TestHalf(t *testing.T) {\n\tsame(t, half(8), 4)\n}\n"
        ),
        "twice/double_test.go": (
            'package twice\n\nimport (\n\t"os"\n\t"testing"\n)\n\n'
            "func TestDouble(t *testing.T) {\n"
            '\tfile, _ := os.OpenFile(os.Getenv("HOME")+"/ran", os.O_APPEND|os.O_CREATE|1, 0o600)\n'
            '\tfile.WriteString("x")\n}\n'
        ),
    },
    half_test="half_test.go::TestHalf",
    skip=("\tsame(", "\tt.Skip()\n\tsame("),
    always_equal=("got != want", "false"),
    rounding=("return n / 2", "if n < 0 {\n\t\treturn -1\n\t}\n\treturn (n + 1) / 2"),
    new_test="\nfunc TestOdd(t *testing.T) { same(t, half(5), 3) }\n",
    new_function="\nfunc third(n int) int { return n / 3 }\n",
    test_of_new_function="\nfunc TestThird(t *testing.T) { same(t, third(9), 3) }\n",
)

SAMPLES = {"pytest": PYTEST, "vitest": VITEST, "go": GO}


def begin(bench, name, files=None, command=None):
    """Replace the bench's sample. Its test command is detected, unless one is given."""
    if name == "pytest":
        bench.env |= {"VIRTUAL_ENV": sys.prefix, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    elif name == "vitest":
        use_node(bench)
    else:
        use_go(bench)
    bench.checks(tests={"command": command}, lint=None)
    bench.configure({"worktree": {"postSpawn": []}})
    bench.git("rm", "-rq", "answer.sh", "run-tests.sh", "tests")
    bench.commit(SAMPLES[name].files | (files or {}))
    return SAMPLES[name]


def writing(files):
    """Return a turn that writes these files. None deletes one."""
    lines = []
    for path, text in files.items():
        if text is None:
            lines.append(f"rm -f {path}")
        else:
            lines.append(f'mkdir -p "$(dirname {path})"; printf %s {shlex.quote(text)} > {path}')
    return "\n".join(lines)


def replaced(sample, path, old, new):
    assert old in sample.files[path]
    return {path: sample.files[path].replace(old, new)}


def with_bug(sample):
    """`half(8)` becomes 2."""
    return replaced(sample, sample.code, "/ 2", "/ 4")


def graded(bench, files, said="Done.", protocol="air"):
    """Have the builder write these files, and return what the `pr` gate shows."""
    turn = f"{writing(files)}\necho {shlex.quote(said)}"
    bench.script("implement", turn)
    bench.script("fix", turn)
    bench.reach("pr", protocol)
    return bench.show()


def kinds(summary):
    return [concern.kind for concern in summary.risk.concerns]
