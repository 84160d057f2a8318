name: bugfix
description: Find the cause, fix it, and prove the fix with a test that fails without it.

phases:
  - id: investigate
    document: codev/plans/{{artifact_name}}.md
    signals: &too-complex
      TOO_COMPLEX:
        when: the fix needs a design that a person should approve first, or several hundred lines of change
        protocol: pir

  - id: fix
    checks:
      real_change:
      lint:
      types:
      build:
      tests:
      regression_test:
    signals: *too-complex

  - id: pr
    name: Pull request
    document: codev/reviews/{{artifact_name}}.md
    checks:
      pr_exists:
    review: {type: impl, rounds: 1}
    gate: pr
