"""The globs of a check's `paths` and of `worktree.symlinks`."""

from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from porch import globs
from porch.checks.links import symlinked_files
from porch.config.model import Config
from porch.errors import PorchError, Refused


@pytest.mark.parametrize(
    ("pattern", "selected", "other"),
    [
        ("*.{ts,tsx}", "web/deep/a.tsx", "web/a.js"),
        ("{src,lib/{a,b}}/**", "lib/b/x.py", "lib/c/x.py"),
        ("{./src,/lib}", "lib/x.py", "test/lib/x.py"),
        ("a.ts{,x}", "a.ts", "a.tsy"),
        ("v{1..3}/", "v2/api.py", "v4/api.py"),
        ("**/*.sh", "run.sh", "run.shx"),
        ("a/**/b/**/c", "a/b/x/c", "a/x/c"),
        ("a/**/b/**/c", "a/x/b/c", "a/b/x"),
        ("**/fixtures", "fixtures/a.json", "fixtures.json"),
        ("docs/**.md", "docs/a/b.md", "a/b.md"),
        ("src/*.py", "src/deep/a.py", "a.py"),
        ("*.[ch]", "a.h", "a.o"),
        ("[!a]*.py", "b.py", "a.py"),
        ("[^a]x.py", "bx.py", "by.py"),
        ("v[[:digit:]].txt", "v1.txt", "vx.txt"),
        ("**/*.{yml,yaml}", ".github/workflows/.ci.yml", ".github/CODEOWNERS"),
        ("./web/**", "web/a.ts", "other/web/a.ts"),
        ("/web", "web/a.ts", "website/a.ts"),
        ("web/", "web/deep/a.ts", "website/a.ts"),
        ("vendor/submodule/", "vendor/submodule", "vendor/other"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/[slug]/page.tsx"),
        ("app/[id]/*.[jt]s{,x}", "app/[id]/edit/page.tsx", "app/[id]/page.css"),
        ("app/[[...slug]]", "app/[[...slug]]/page.tsx", "app/page.tsx"),
        ("app/[[]id]/*", "app/[id]/page.tsx", "app/i/page.tsx"),
        (r"app/\[id\]/*", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("app/(shop)/@modal/**", "app/(shop)/@modal/page.tsx", "app/shop/modal/page.tsx"),
        ("{{name}}/**", "{{name}}/setup.py", "name/setup.py"),
        ("{a,b}/*.py", "{a,b}/x.py", "c/x.py"),
        ("Web/**", "Web/a.ts", "web/a.ts"),
    ],
)
def test_a_pattern_selects_what_its_writer_means(pattern, selected, other):
    assert globs.matches(selected, [pattern])
    assert not globs.matches(other, [pattern])


@pytest.mark.parametrize("pattern", [".", "./", "/", "*", "**"])
def test_the_top_folder_selects_everything(pattern):
    assert globs.matches(".config/deep/file", [pattern])


@pytest.mark.parametrize(
    ("patterns", "selected", "other"),
    [
        (["src/**", "!src/generated"], "src/a.py", "src/generated/a.py"),
        (["src/**", "!**/*.{md,txt}"], "src/a.py", "src/a.txt"),
        (["src/**", "!*.md"], "src/a.py", "lib/a.py"),
        (["src/**", "!src/*.js"], "src/deep/a.js", "src/a.js"),
        (["**", "!docs/", "docs/conf.py"], "docs/conf.py", "docs/index.rst"),
        (["!*.md", "!./docs"], "src/a.py", "src/deep/a.md"),
        (["!*.md", "!./docs"], ".env", "docs/a.png"),
        (["!docs/**.md"], "docs/conf.py", "docs/deep/a.md"),
        (["!app/[id]"], "app/page.tsx", "app/[id]/page.tsx"),
        (["src", "!notes/*"], "!notes/a.txt", "notes/a.txt"),
        (["src", "!", ""], "src/a.py", "a.py"),
    ],
)
def test_an_exclusion_takes_paths_out(patterns, selected, other):
    assert globs.matches(selected, patterns)
    assert not globs.matches(other, patterns)


def test_no_patterns_select_nothing():
    assert not globs.matches("a.py", [])


NAME = st.text("ab[]{},!^\\-(|", min_size=1, max_size=4)
WILDCARD = st.sampled_from(["*", "**", "**/", "?", "[!x]", "[^a]", "[[]", "./", "/"])


@settings(max_examples=500)
@given(st.lists(NAME, min_size=1, max_size=3), st.data())
def test_whatever_plain_wildcards_match_is_selected(names, data):
    path = "/".join(names)
    start = data.draw(st.integers(0, len(path)))
    end = data.draw(st.integers(start, len(path)))
    pattern = path[:start] + data.draw(WILDCARD) + path[end:]
    forms = (pattern, pattern.replace("**/", ""), pattern.rstrip("/") + "/*")
    expected = any(fnmatchcase(path, form.removeprefix("./")) for form in forms)

    assert globs.matches(path, [pattern]) >= expected


@pytest.mark.parametrize("pattern", ["{1..99999999}", "{a,b}" * 40, "!" + "{a,b}" * 10])
def test_too_many_alternatives_are_an_error_even_after_a_match(pattern):
    with pytest.raises(PorchError, match="more than 1000 patterns"):
        globs.matches("a.py", ["*.py", pattern])


def test_patterns_that_fit_no_path_are_named():
    patterns = ["*.{ts,py}", "scr/**", "!docs", "!dcos", "app/[id]"]
    paths = iter(["src/a.py", "docs/a.md", "app/[id]/page.js"])

    assert globs.unmatched(patterns, paths) == ["*.ts", "scr/**", "!dcos"]


def test_a_failing_check_with_braces_in_its_paths_fails_the_phase(bench):
    bench.init("air", "1", "answer")
    bench.write("answer.sh", "echo 42\n")
    bench.checks(tests={"command": "exit 7", "paths": ["*.{sh,py}"]})

    with pytest.raises(Refused, match="tests failed: exit status 7"):
        bench.done()


def with_symlinks(*patterns):
    return Config.model_validate({"worktree": {"symlinks": list(patterns)}})


def test_symlinks_take_braces(tmp_path):
    (tmp_path / "keys").mkdir()
    for name in (".env", ".env.local", ".env.other", "{a,b}", "keys/a.pem"):
        (tmp_path / name).touch()
    config = with_symlinks(".env{,.local}", "{a,b}", "{**/*.pem,none}")

    assert symlinked_files(tmp_path, config) == [".env", ".env.local", "keys/a.pem", "{a,b}"]


@pytest.mark.parametrize("pattern", ["{a,..}/secret", "{a,/etc}/hosts", ".{,.}/secret"])
def test_braces_cannot_lead_a_symlink_out_of_the_repository(tmp_path, pattern):
    with pytest.raises(PorchError, match="not inside the repository"):
        symlinked_files(tmp_path, with_symlinks(pattern))


def test_a_space_after_a_comma_in_braces_is_forgiven():
    assert globs.matches("src/app.py", ["*.{rst, py}"])


@pytest.mark.parametrize(
    ("pattern", "dead"),
    [
        ("*.{txt,pyy}", ["*.pyy"]),
        ("*.{txt, py}", []),
        ("{src,docs}/*.{py,txt}", []),
        ("{srcc,docs}/*.{py,txt}", ["srcc/*.{py,txt}", "{srcc,docs}/*.py"]),
        ("*.{txt,p{y,l}}", ["*.pl"]),
        ("!*.{txt,mdd}", ["!*.mdd"]),
        ("{a,b}.md", []),
    ],
)
def test_a_dead_alternative_is_reported_by_itself(pattern, dead):
    assert globs.unmatched([pattern], ["src/a.py", "docs/a.txt", "{a,b}.md"]) == dead
