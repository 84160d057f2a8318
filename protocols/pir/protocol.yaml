name: pir
aliases: [plan-implement-review]
description: Plan, implement, review. You approve the plan, the working code and the pull request.

phases:
  - id: plan
    document: codev/plans/{{artifact_name}}.md
    checks:
      plan_exists:
    gate: plan-approval

  - id: implement
    checks:
      real_change:
      lint:
      types:
      build:
      tests:
    gate: dev-approval

  - id: review
    document: codev/reviews/{{artifact_name}}.md
    checks:
      review_has_arch_updates: {headings: [Architecture Updates]}
      review_has_lessons_updates: {headings: [Lessons Learned Updates]}
      hot_files_capped:
      pr_exists:
    review: {type: impl, rounds: 1}
    gate: pr
