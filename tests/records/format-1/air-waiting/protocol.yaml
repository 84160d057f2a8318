name: air
description: For small, clear changes. The agent goes straight to a pull request, which you approve.
phases:
- id: implement
  instructions: |
    Do the task. There is no plan to approve: the first that a person sees is the pull request. Work out
    what "done" means from the task, and where it is ambiguous, choose the simplest reading and say so.

    - Read the code that you will touch, and its tests, before you change it. Follow its conventions.
    - Make the smallest change that does the whole job. Leave unrelated code alone.
    - Test new behaviour, including the edge cases and the errors, with tests that would fail without it.
    - Update any documentation that the change makes untrue.
    - Run the tests yourself, try the change as a user would, and read your own diff before you stop.
  checks:
    real_change: {}
    build: {}
    tests: {}
  signals:
    TOO_COMPLEX:
      when: the task needs a design that a person should approve first, or several hundred lines of change
      protocol: pir
- id: pr
  name: Pull request
  instructions: |
    The work is done. Read the whole change (`git diff {{base}}...`) as if someone else had written it, and
    mend any defect that you find. Then write `{{document}}` for the person who reviews the pull request.
    porch adds the files, commits, test results and approvals, so leave those out. Use these headings:

    - `## Summary`: what changes for a user, and why, in a few sentences.
    - `## Key decisions`: the choices that a reviewer might have made otherwise, with your reasons.
    - `## Test plan`: what the tests cover, and how to try the change by hand.
    - `## Acceptance criteria`: each thing that the task asks for, and whether it is met.
  document: codev/reviews/{{artifact_name}}.md
  checks:
    pr_exists: {}
  review: {}
  gate: pr
pr_text: |
  ## Summary

  {{section: Summary}}

  {{warnings}}

  ## Key decisions

  {{section: Key decisions}}

  ## Test plan

  {{section: Test plan}}

  {{results}}

  ## Acceptance criteria

  {{section: Acceptance criteria}}

  ## Files Changed

  {{files}}

  ## Consultation Findings & Dispositions

  {{reviews}}

  ## Approvals

  {{approvals}}

  {{closes}}

  <sub>The agent wrote the prose. porch took the files, commits, results, verdicts and approvals from git and its record: {{documents}}. Verify them with `porch audit {{project_id}}`.</sub>
