name: bugfix
description: Find the cause, fix it, and prove the fix with a test that fails without it.
phases:
- id: investigate
  instructions: |
    Find the cause of the bug. Do not fix it yet, and leave no file behind but `{{document}}`.

    Reproduce it first. Then follow it back until you can name the line that is wrong and say why, and look
    for other places with the same mistake. Write:

    - `## Reproduction`: the smallest steps or input, with what happens and what should.
    - `## Root cause`: the file and function, and the mechanism. A symptom is not a cause.
    - `## Proposed fix`: the change, and the test that will fail without it.

    If you cannot reproduce it, say what you tried and signal that you are blocked. Do not guess.
  document: codev/plans/{{artifact_name}}.md
  signals:
    TOO_COMPLEX:
      when: the fix needs a design that a person should approve first, or several hundred lines of change
      protocol: pir
- id: fix
  instructions: |
    Fix the cause that the investigation found, and nothing else.

    Write the regression test first, in a test file, and watch it fail for the reported reason. Then make the
    smallest change that removes the cause, and run all the tests.

    porch proves the test: it runs your test files against the code as it was, where they must fail. If no
    automated test can show this bug, add a section `## No Regression Test` to the investigation and say why.
    The pull request will then say that the fix is not proven.
  checks:
    real_change: {}
    build: {}
    tests: {}
    regression_test: {}
  signals:
    TOO_COMPLEX:
      when: the fix needs a design that a person should approve first, or several hundred lines of change
      protocol: pir
- id: pr
  name: Pull request
  instructions: |
    The fix is done. Read the whole change (`git diff {{base}}...`) as if someone else had written it, and
    mend any defect that you find. Then write `{{document}}` for the person who reviews the pull request.
    porch adds the files, commits, test results and the regression proof, so leave those out. Use these headings:

    - `## Summary`: what went wrong for users, in a sentence or two.
    - `## Root cause`: where the mistake was, and how it led to the bug.
    - `## Fix`: what changed, why that removes the cause, and what else it could affect.
  document: codev/reviews/{{artifact_name}}.md
  checks:
    pr_exists: {}
  review: {}
  gate: pr
pr_text: |
  {{fixes}}

  ## Summary

  {{section: Summary}}

  {{warnings}}

  ## Root cause

  {{section: Root cause}}

  ## Fix

  {{section: Fix}}

  ## Regression proof

  {{regression}}

  ## Test Results

  {{results}}

  ## Files Changed

  {{files}}

  ## Consultation Findings & Dispositions

  {{reviews}}

  ## Approvals

  {{approvals}}

  <sub>The agent wrote the prose. porch took the files, commits, results, verdicts and approvals from git and its record: {{documents}}. Verify them with `porch audit {{project_id}}`.</sub>
