name: pir
aliases:
- plan-implement-review
description: Plan, implement, review. You approve the plan, the working code and the pull request.
phases:
- id: plan
  instructions: |
    Write a plan to `{{document}}`. A person reads it and decides whether the work may start, so write for
    someone who knows the project and has two minutes. Change no other file.

    Find out first how things really are: read the code involved, its tests and its callers, and run it
    where that settles a question. Then cover:

    - **The problem**, in your own words, and what is out of scope.
    - **The approach**, with the files and functions that change. If there was a real alternative, say why not.
    - **The tests** that will show it works, and how a person can try it by hand.
    - **Risks and open questions**. Where the task is ambiguous, say which reading you chose.

    Keep it in proportion: a small change needs a few lines.
  document: codev/plans/{{artifact_name}}.md
  checks:
    plan_exists: {}
  gate: plan-approval
- id: implement
  instructions: |
    Carry out the approved plan.

    - Read the code that you will touch, and its tests, before you change it. Follow its conventions.
    - Make the smallest change that does the whole job. Leave unrelated code alone.
    - Test new behaviour, including the edge cases and the errors, with tests that would fail without it.
    - Update any documentation that the change makes untrue.
    - Run the tests yourself, try the change as a user would, and read your own diff before you stop.

    If a detail of the plan turns out wrong, do the right thing and say so in your reply. If its whole
    approach is wrong, correct the plan itself, which sends it back to the person for approval.
  checks:
    real_change: {}
    build: {}
    tests: {}
  gate: dev-approval
- id: review
  instructions: |
    The work is done. Read the whole change (`git diff {{base}}...`) as if someone else had written it, and
    mend any defect that you find. Then write `{{document}}` for the person who reviews the pull request.
    porch adds the files, commits, test results and approvals, so leave those out. Use these headings:

    - `## Summary`: what changes for a user, and why, in a few sentences. Say where you left the plan.
    - `## Architecture Updates`: what someone who works here next must know about the design.
    - `## Lessons Learned Updates`: what this work taught that will hold for other work too.
    - `## Things to Look At During PR Review`: the risky or debatable places, by file.
    - `## How to Test Locally`: the commands or steps, and what to expect from them.

    If the repository keeps knowledge in `codev/resources/`, put each update there, and say in the document
    where it went. `arch-critical.md` and `lessons-critical.md` are in every agent's prompt: they are only for
    what would change a decision, and hold at most 10 entries and 35 lines each, so adding one may mean moving
    one down. All else goes in `arch.md` or `lessons-learned.md`. Do not create these files if there are none.
    Where there is nothing worth keeping, say why in one line.
  document: codev/reviews/{{artifact_name}}.md
  checks:
    review_has_arch_updates:
      headings:
      - Architecture Updates
    review_has_lessons_updates:
      headings:
      - Lessons Learned Updates
    hot_files_capped: {}
    pr_exists: {}
  review: {}
  gate: pr
pr_text: |
  {{fixes}}

  ## Summary

  {{section: Summary}}

  {{warnings}}

  ## Files Changed

  {{files}}

  ## Commits

  {{commits}}

  ## Test Results

  {{results}}

  ## Architecture Updates

  {{section: Architecture Updates}}

  ## Lessons Learned Updates

  {{section: Lessons Learned Updates}}

  ## Things to Look At During PR Review

  {{section: Things to Look At During PR Review}}

  ## Consultation Findings & Dispositions

  {{reviews}}

  ## How to Test Locally

  {{section: How to Test Locally}}

  ## Approvals

  {{approvals}}

  <sub>The agent wrote the prose. porch took the files, commits, results, verdicts and approvals from git and its record: {{documents}}. Verify them with `porch audit {{project_id}}`.</sub>
