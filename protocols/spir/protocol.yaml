name: spir
aliases: [spider]
description: For large work. Spec, plan, a reviewed cycle for each phase of the plan, then verification.

context_refresh:
  on_enter: [plan, implement, review]
  on_plan_phase_advance: true

phases:
  - id: specify
    document: codev/specs/{{artifact_name}}.md
    checks:
      spec_exists:
      spec_has_required_sections:
        headings: [Problem Statement, Current State, Desired State, Success Criteria]
    review: {type: spec, rounds: 3}
    gate: spec-approval

  - id: plan
    document: codev/plans/{{artifact_name}}.md
    checks:
      plan_exists:
      has_phases_json:
      min_two_phases:
    review: {type: plan, rounds: 3}
    gate: plan-approval

  - id: implement
    per_plan_phase: true
    checks:
      real_change:
      lint:
      types:
      build:
      tests:
    review: {type: impl, rounds: 3}

  - id: review
    document: codev/reviews/{{artifact_name}}.md
    checks:
      review_has_arch_updates: {headings: [Architecture Updates]}
      review_has_lessons_updates: {headings: [Lessons Learned Updates]}
      hot_files_capped:
      pr_exists:
    review: {type: pr, rounds: 3}
    gate: pr

  - id: verify
    after_merge: true
    gate: verify-approval
