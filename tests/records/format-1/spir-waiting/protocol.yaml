name: spir
aliases:
- spider
description: For large work. Spec, plan, a reviewed cycle for each phase of the plan, then verification.
phases:
- id: specify
  instructions: |
    Write a specification to `{{document}}`: what is to be true when the work is done, and why. How to build
    it comes later, in the plan. Change no other file. If there is a draft already, keep what it has decided.

    Read the code first, so that what you say of it is true. Use these headings:

    - `## Problem Statement`: who needs what, and why it matters.
    - `## Current State`: how things work today, with the files involved.
    - `## Desired State`: the behaviour afterwards, including errors and edge cases, and what is out of scope.
    - `## Success Criteria`: a list, each item of which someone could test.
    - `## Open Questions`: what you could not settle, and what you assumed for now.
  document: codev/specs/{{artifact_name}}.md
  checks:
    spec_exists: {}
    spec_has_required_sections:
      headings:
      - Problem Statement
      - Current State
      - Desired State
      - Success Criteria
  review:
    rounds: 3
    type: spec
  gate: spec-approval
- id: plan
  instructions: |
    Write a plan for the specification to `{{document}}`. Change no other file.

    Split the work into two or more phases. Each is built, tested and reviewed on its own by someone who
    has only the spec and this plan, and must leave the build and the tests passing. Every success criterion
    belongs to some phase. List the phases in this form, which porch reads:

    ```json
    {"phases": [{"id": "phase_1", "title": "..."}, {"id": "phase_2", "title": "..."}]}
    ```

    Then give each a section headed `## Phase 1: Title`, with its goal, the files that change, its tests and
    its risks.
  document: codev/plans/{{artifact_name}}.md
  checks:
    plan_exists: {}
    has_phases_json: {}
    min_two_phases: {}
  review:
    rounds: 3
    type: plan
  gate: plan-approval
- id: implement
  instructions: |
    Build {{plan_phase_id}} of the plan, "{{plan_phase_title}}", and only that. Earlier phases are in the
    worktree; later ones get their own turn.

    - Read the code that you will touch, and its tests, before you change it. Follow its conventions.
    - Make the smallest change that does the whole job. Leave unrelated code alone.
    - Test new behaviour, including the edge cases and the errors, with tests that would fail without it.
    - Update any documentation that the change makes untrue.
    - Run the tests yourself, try the change as a user would, and read your own diff before you stop.

    If a detail of the plan turns out wrong, do the right thing and say so in your reply.
  checks:
    real_change: {}
    build: {}
    tests: {}
  review:
    rounds: 3
  per_plan_phase: true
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
  review:
    rounds: 3
    type: pr
  gate: pr
- id: verify
  instructions: |
    The work is merged. Try it where it really runs, against the specification's success criteria. A person
    then approves this gate, saying what they verified.
  gate: verify-approval
  after_merge: true
context_refresh:
  on_enter:
  - plan
  - implement
  - review
  on_plan_phase_advance: true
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
