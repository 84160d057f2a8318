id: '1'
title: answer-42
protocol: pir
phase: review
plan_phases: []
current_plan_phase: null
gates:
  plan-approval:
    status: approved
    requested_at: '2026-12-25T20:58:53.810Z'
    digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf'
    approved_at: '2026-12-25T20:58:54.123Z'
    approved_by: 'Tester <tester@example.invalid>'
    channel: flag
  dev-approval:
    status: approved
    requested_at: '2026-12-25T20:58:54.560Z'
    digest: 'sha256:02d24337f011188a5babc51223b3fb1e8b4e27c411398df69429badd32fff368'
    approved_at: '2026-12-25T20:58:54.869Z'
    approved_by: 'Tester <tester@example.invalid>'
    channel: flag
  pr:
    status: pending
iteration: 1
build_complete: false
history: []
started_at: '2026-12-25T20:58:53.309Z'
updated_at: '2026-12-25T20:58:56.539Z'
format: 1
step: build
subject: Answer 42
branch: builder/pir-1
base: main
log:
  - {at: '2026-12-25T20:58:53.309Z', event: started, phase: plan, text: pir}
  - {at: '2026-12-25T20:58:53.309Z', event: entered, phase: plan}
  - {at: '2026-12-25T20:58:53.616Z', event: turn, phase: plan, by: script}
  - {at: '2026-12-25T20:58:53.799Z', event: built, phase: plan, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf'}
  - {at: '2026-12-25T20:58:53.810Z', event: asked, phase: plan, gate: plan-approval, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf'}
  - {at: '2026-12-25T20:58:54.123Z', event: approved, phase: plan, gate: plan-approval, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf', by: 'Tester <tester@example.invalid>'}
  - {at: '2026-12-25T20:58:54.314Z', event: entered, phase: implement}
  - {at: '2026-12-25T20:58:54.405Z', event: turn, phase: implement, by: script}
  - {at: '2026-12-25T20:58:54.535Z', event: built, phase: implement, digest: 'sha256:02d24337f011188a5babc51223b3fb1e8b4e27c411398df69429badd32fff368'}
  - {at: '2026-12-25T20:58:54.560Z', event: asked, phase: implement, gate: dev-approval, digest: 'sha256:02d24337f011188a5babc51223b3fb1e8b4e27c411398df69429badd32fff368'}
  - {at: '2026-12-25T20:58:54.869Z', event: approved, phase: implement, gate: dev-approval, digest: 'sha256:02d24337f011188a5babc51223b3fb1e8b4e27c411398df69429badd32fff368', by: 'Tester <tester@example.invalid>'}
  - {at: '2026-12-25T20:58:55.014Z', event: entered, phase: review}
  - {at: '2026-12-25T20:58:55.121Z', event: turn, phase: review, by: script}
  - {at: '2026-12-25T20:58:55.272Z', event: built, phase: review, digest: 'sha256:e7656c5ce5698903f7b047d59ae4d1fd5fa53013bab59b04baed269b25858a04'}
  - {at: '2026-12-25T20:58:55.474Z', event: reviewed, phase: review, digest: 'sha256:e7656c5ce5698903f7b047d59ae4d1fd5fa53013bab59b04baed269b25858a04', text: script REQUEST_CHANGES}
  - {at: '2026-12-25T20:58:55.569Z', event: turn, phase: review, by: script}
  - {at: '2026-12-25T20:58:55.724Z', event: built, phase: review, digest: 'sha256:48f706527ea80c20ef664b4066e0cb6ce1bb329d7a36611db23991efbc941f37'}
  - {at: '2026-12-25T20:58:56.012Z', event: asked, phase: review, gate: pr, digest: 'sha256:48f706527ea80c20ef664b4066e0cb6ce1bb329d7a36611db23991efbc941f37'}
  - {at: '2026-12-25T20:58:56.192Z', event: rejected, phase: review, gate: pr, digest: 'sha256:48f706527ea80c20ef664b4066e0cb6ce1bb329d7a36611db23991efbc941f37', by: 'Tester <tester@example.invalid>', text: "Say more.\nPlease."}
  - {at: '2026-12-25T20:58:56.537Z', event: turn, phase: review, by: script}
  - {at: '2026-12-25T20:58:56.539Z', event: blocked, phase: review, text: 'which?'}
turns: 5
usage:
  plan:
    turns: 1
    seconds: 0.1
    turns_without_tokens: 1
    turns_without_cost: 1
  implement:
    turns: 1
    turns_without_tokens: 1
    turns_without_cost: 1
  review:
    turns: 4
    turns_without_tokens: 4
    turns_without_cost: 4
checks:
  plan:
    plan_exists:
      outcome: passed
      digest: 'sha256:0497603970747160d4a1caf4f710bf294ce068cf4e23ea1b8248b5620496d8c6'
      rule: r28da6647d34
      at: '2026-12-25T20:58:53.715Z'
  implement:
    real_change:
      outcome: passed
      digest: 'sha256:3f69dd13b1cf0a565e20b5f0afb749a5a62eed75efa4c0b060554adfce59dafe'
      rule: r28da6647d34
      at: '2026-12-25T20:58:54.473Z'
    build:
      outcome: not applicable
      digest: 'sha256:8cf24b644419524bc0ef0b78474bb050c417a7d29ded07009c9b9de9f3433b8e'
      rule: r28da6647d34
      at: '2026-12-25T20:58:55.652Z'
      detail: this repository has no build command
    tests:
      outcome: passed
      digest: 'sha256:8cf24b644419524bc0ef0b78474bb050c417a7d29ded07009c9b9de9f3433b8e'
      rule: r7347bb10031
      at: '2026-12-25T20:58:54.486Z'
      command: sh run-tests.sh
      seconds: 0.0
  review:
    document_exists:
      outcome: passed
      digest: 'sha256:0f0720f5c5d7074e4ea44e447f36f04919d2bb0824cacef47d011768675cfee6'
      rule: r28da6647d34
      at: '2026-12-25T20:58:55.644Z'
    review_has_arch_updates:
      outcome: passed
      digest: 'sha256:0f0720f5c5d7074e4ea44e447f36f04919d2bb0824cacef47d011768675cfee6'
      rule: r9be600ee4eb
      at: '2026-12-25T20:58:55.645Z'
    review_has_lessons_updates:
      outcome: passed
      digest: 'sha256:0f0720f5c5d7074e4ea44e447f36f04919d2bb0824cacef47d011768675cfee6'
      rule: r800876861b7
      at: '2026-12-25T20:58:55.645Z'
    hot_files_capped:
      outcome: passed
      digest: 'sha256:0f0720f5c5d7074e4ea44e447f36f04919d2bb0824cacef47d011768675cfee6'
      rule: r28da6647d34
      at: '2026-12-25T20:58:55.652Z'
    pr_exists:
      outcome: passed
      digest: none
      rule: r28da6647d34
      at: '2026-12-25T20:58:55.953Z'
      detail: the branch builder/pir-1
reviews:
  - phase: review
    iteration: 1
    digest: 'sha256:e7656c5ce5698903f7b047d59ae4d1fd5fa53013bab59b04baed269b25858a04'
    opinions:
      - model: script
        verdict: REQUEST_CHANGES
        findings:
          - id: F1
            severity: blocking
            text: The answer is not explained.
            file: answer.sh
            line: 1
            disposition: replied
            answer: It is done.
        file: codev/projects/1-answer-42/1-review-iter1-script.txt
    answered: 'sha256:48f706527ea80c20ef664b4066e0cb6ce1bb329d7a36611db23991efbc941f37'
pr_ready_for_human: false
must_change: 'sha256:0f0720f5c5d7074e4ea44e447f36f04919d2bb0824cacef47d011768675cfee6'
blocked: 'which?'
