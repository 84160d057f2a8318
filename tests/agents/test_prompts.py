"""What an agent is told."""


def test_hot_knowledge_is_in_every_prompt_and_is_capped(bench):
    hot = "codev/resources/lessons-critical.md"
    bench.commit({hot: "".join(f"- Lesson {number}.\n" for number in range(10))})
    bench.script(
        "review",
        f"write review.md; echo '- One more.' >> {hot}",
        f"sed -i.bak 1d {hot}; rm {hot}.bak",
    )

    bench.reach("pr")

    assert all(
        "- Lesson 9." in bench.prompt(who) for who in ("plan", "implement", "review", "reviewer")
    )
    assert "Put each update there" in bench.prompt("review")
    assert "11 entries" in bench.prompt("review", 2)
    assert bench.test_runs == 1


def test_a_later_phase_is_told_the_task_the_plan_and_the_checks(bench):
    bench.reach("dev-approval")

    prompt = bench.prompt("implement")
    assert all(
        part in prompt for part in ("# Builder", "Answer 42", '"phase_1"', "`sh run-tests.sh`")
    )
    assert "{{" not in prompt


def test_what_the_person_said_reaches_later_phases_and_the_reviewer(bench):
    bench.start_project()
    bench.reject("Mind the towel.")
    bench.run()
    bench.approve_gate(comment="Keep the API.")

    bench.go_on("pr")

    for who in ("implement", "review", "reviewer"):
        assert "Mind the towel." in bench.prompt(who)
        assert "Keep the API." in bench.prompt(who)


def test_a_repository_without_knowledge_files_is_not_told_of_them(bench):
    bench.reach("pr")

    assert "codev/resources" not in bench.prompt("review")
