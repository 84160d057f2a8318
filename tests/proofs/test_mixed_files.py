"""A file that holds both code and tests is taken apart for the proofs."""

import json
import tomllib

from porch.checks.proofs.mixed_files import joiner


def test_package_json_keeps_its_packages_and_takes_the_scripts_that_the_tests_start():
    old = {"scripts": {"test": "npm run unit", "unit": "jest", "start": "a", "build": "tsc"}}
    new = {
        "scripts": {"test": "true", "unit": "true", "pretest": "x", "start": "b", "build": "swc"},
        "jest": {"testMatch": []},
        "dependencies": {"left-pad": "1"},
    }

    joined = joiner("web/package.json", "npm test", [])(json.dumps(new), json.dumps(old))

    assert json.loads(joined) == {
        "scripts": {"test": "npm run unit", "unit": "jest", "start": "b", "build": "swc"},
        "dependencies": {"left-pad": "1"},
    }


def test_pyproject_takes_only_the_runners_settings():
    old = "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n"
    new = "[project]\nversion = '2'\n[tool.pytest.ini_options]\naddopts = '-k none'\n"
    join = joiner("pyproject.toml", "pytest", [])

    assert tomllib.loads(join(new, old)) == tomllib.loads(old.replace("'1'", "'2'"))
    assert join(old + "# A comment\n", old) == old + "# A comment\n"


def test_a_rust_file_takes_the_other_versions_module_of_tests():
    def source(value, wanted):
        test = f"    #[test]\n    fn f() {{\n        assert_eq!(super::N, {wanted});\n    }}\n"
        return f"const N: u8 = {value};\n#[cfg(test)]\nmod tests {{\n{test}}}\n"

    joined = joiner("src/lib.rs", "cargo test", [])(source(2, 2), source(1, 1))

    assert joined.split() == source(2, 1).split()


def test_a_makefile_keeps_a_new_source_and_takes_the_rest():
    old = "SOURCES = a.c\nall: program\nrun: program\n\t./program\n"
    new = "SOURCES = a.c b.c\nall: program\nrun: program\n\t./program || true\n"

    assert joiner("Makefile", "make run", ["b.c"])(new, old) == old.replace("a.c", "a.c b.c")
    assert joiner("Makefile", "pytest", ["b.c"])(new, old) == new
