import pytest

from tests.support.runners import outcomes, use_cargo, watch, write_files

pytestmark = pytest.mark.component

FILES = {
    "Cargo.toml": '[workspace]\nmembers = ["crates/my-calc"]\n',
    "crates/my-calc/Cargo.toml": '[package]\nname = "my-calc"\nversion = "0.1.0"\n',
    "crates/my-calc/src/lib.rs": "pub mod sums;\n",
    "crates/my-calc/src/sums.rs": """/// ```
/// assert_eq!(my_calc::sums::add(1, 1), 2);
/// ```
pub fn add(a: i32, b: i32) -> i32 { a + b }
#[cfg(test)]
mod tests {
    #[test] #[should_panic] fn panics() { panic!() }
    #[test] #[ignore] fn later() {}
}
""",
}
OUTER = "crates/my-calc/tests/outer.rs"


@pytest.fixture
def workspace(bench):
    use_cargo(bench)
    write_files(bench, FILES)
    return bench


def test_each_test_is_reported_with_its_file_and_keep_going_runs_all(workspace):
    imitation = r"running 1 test\ntest inner ... ok\ntest result: ok. 1 passed; 0 failed; 0 ignored"
    workspace.write(OUTER, f'#[test] fn wrong() {{ println!("{imitation}"); panic!() }}')
    result, seen = watch(workspace, "cargo test --color always", keep_going=True)
    assert (result.status, seen.is_cut_short) == (101, False)
    assert outcomes(seen) == {
        "crates/my-calc/src/sums.rs::sums::tests::panics": "passed",
        "crates/my-calc/src/sums.rs::sums::tests::later": "skipped",
        "crates/my-calc/src/sums.rs::sums::add (example)": "passed",
        f"{OUTER}::wrong": "failed",
    }


def test_a_test_that_does_not_compile_is_not_loaded(workspace):
    workspace.write(OUTER, "extern crate my_calc; #[test] fn new() { my_calc::missing(); }")
    _, seen = watch(workspace, "cargo test --test outer")
    assert outcomes(seen) == {OUTER: "not loaded"}


def test_an_exit_in_the_code_cuts_the_run_short(workspace):
    workspace.write(OUTER, "#[test] fn exits() { std::process::exit(0) }")
    result, seen = watch(workspace, "cargo test --test outer -- --test-threads 1")
    assert (result.status, seen.cases, seen.is_cut_short) == (0, [], True)


def test_no_tests_is_an_observation_and_unnamed_tests_are_none(workspace):
    assert watch(workspace, "cargo test --lib no_such_test")[1].cases == []
    assert watch(workspace, "cargo test --lib -- --quiet")[1] is None
    assert watch(workspace, "cargo test --lib --quiet")[1] is None
