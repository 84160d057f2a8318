name: air
description: For small, clear changes. The agent goes straight to a pull request, which you approve.

phases:
  - id: implement
    checks:
      real_change:
      lint:
      types:
      build:
      tests:
    signals:
      TOO_COMPLEX:
        when: the task needs a design that a person should approve first, or several hundred lines of change
        protocol: pir

  - id: pr
    name: Pull request
    document: codev/reviews/{{artifact_name}}.md
    checks:
      pr_exists:
    review: {type: impl, rounds: 1}
    gate: pr
