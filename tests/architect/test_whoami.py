NORTH = {"PORCH_ROLE": "architect", "PORCH_ARCHITECT_NAME": "north"}


def test_an_architect_keeps_its_name_even_in_a_worktree(bench):
    bench.start()
    assert bench.porch("whoami", env=NORTH).out == "type: architect\nname: north\n"
    ran = bench.porch("whoami", "--json", env=NORTH, cwd=bench.worktree())
    assert ran.json() == {"type": "architect", "name": "north"}


def test_a_builder_that_an_architect_started_is_a_builder(bench):
    bench.script("plan", f"cd /; porch whoami --json > {bench.top}/who; cd $OLDPWD; write plan.md")
    bench.porch("run", "7", "--task", "Answer 42", env=NORTH)
    assert (bench.top / "who").read_text() == '{"type":"builder","project":"7"}\n'


def test_a_worktree_names_its_project(bench):
    bench.start(id="7")
    bench.start(id="8")
    ran = bench.porch("whoami", "--json", cwd=bench.worktree("8") / "tests")
    assert ran.json() == {"type": "builder", "project": "8"}


def test_it_never_guesses(bench):
    bench.start()
    bench.write("codev/state/main.md", "# Main\n")
    bench.git("worktree", "add", "-q", bench.top / "other")
    for options in ({}, {"env": {"PORCH_ROLE": "architect"}}, {"cwd": bench.top / "other"}):
        assert bench.porch("whoami", "--json", status=1, **options).out == ""
    assert "Give the name" in bench.porch("memory", "show", status=1).err
    assert (
        "Give the name" in bench.porch("memory", "save", "--log", "x", stdin="State", status=1).err
    )
