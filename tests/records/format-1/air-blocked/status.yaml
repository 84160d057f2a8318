id: '1'
title: answer-42
protocol: air
phase: pr
plan_phases: []
current_plan_phase: null
gates:
  pr:
    status: pending
iteration: 1
build_complete: false
history: []
started_at: '2026-12-25T20:58:58.643Z'
updated_at: '2026-12-25T20:59:01.221Z'
format: 1
step: build
subject: Answer 42
branch: builder/air-1
base: main
log:
  - {at: '2026-12-25T20:58:58.643Z', event: started, phase: implement, text: air}
  - {at: '2026-12-25T20:58:58.643Z', event: entered, phase: implement}
  - {at: '2026-12-25T20:58:58.993Z', event: turn, phase: implement, by: script}
  - {at: '2026-12-25T20:58:59.182Z', event: built, phase: implement, digest: 'sha256:77611de48a845a2b38802f904d16ac725180ac219b170ab91aa9351f9214d16a'}
  - {at: '2026-12-25T20:58:59.403Z', event: entered, phase: pr}
  - {at: '2026-12-25T20:58:59.497Z', event: turn, phase: pr, by: script}
  - {at: '2026-12-25T20:58:59.579Z', event: built, phase: pr, digest: 'sha256:a0357aa9019f9fdf1d0645cfb92ee4838f33b52284710085654453bddd589c85'}
  - {at: '2026-12-25T20:58:59.965Z', event: reviewed, phase: pr, digest: 'sha256:a0357aa9019f9fdf1d0645cfb92ee4838f33b52284710085654453bddd589c85', text: script REQUEST_CHANGES}
  - {at: '2026-12-25T20:59:00.113Z', event: turn, phase: pr, by: script}
  - {at: '2026-12-25T20:59:00.369Z', event: built, phase: pr, digest: 'sha256:c02c9a8ff3bc9d9917e21ba38160b1cb565335768fa23e921e51277517ca9738'}
  - {at: '2026-12-25T20:59:00.731Z', event: asked, phase: pr, gate: pr, digest: 'sha256:c02c9a8ff3bc9d9917e21ba38160b1cb565335768fa23e921e51277517ca9738'}
  - {at: '2026-12-25T20:59:00.920Z', event: rejected, phase: pr, gate: pr, digest: 'sha256:c02c9a8ff3bc9d9917e21ba38160b1cb565335768fa23e921e51277517ca9738', by: 'Tester <tester@example.invalid>', text: "Say more.\nPlease."}
  - {at: '2026-12-25T20:59:01.220Z', event: turn, phase: pr, by: script}
  - {at: '2026-12-25T20:59:01.221Z', event: blocked, phase: pr, text: 'which?'}
turns: 4
usage:
  implement:
    turns: 1
    seconds: 0.1
    turns_without_tokens: 1
    turns_without_cost: 1
  pr:
    turns: 4
    turns_without_tokens: 4
    turns_without_cost: 4
    seconds: 0.1
checks:
  implement:
    real_change:
      outcome: passed
      digest: 'sha256:e448b3ef3ade54ed4d912a2bf889c12ac695886ea1d818d38164ede37e439fc6'
      rule: r28da6647d34
      at: '2026-12-25T20:58:59.104Z'
    build:
      outcome: not applicable
      digest: 'sha256:e448b3ef3ade54ed4d912a2bf889c12ac695886ea1d818d38164ede37e439fc6'
      rule: r28da6647d34
      at: '2026-12-25T20:59:00.257Z'
      detail: this repository has no build command
    tests:
      outcome: passed
      digest: 'sha256:e448b3ef3ade54ed4d912a2bf889c12ac695886ea1d818d38164ede37e439fc6'
      rule: r7347bb10031
      at: '2026-12-25T20:58:59.128Z'
      command: sh run-tests.sh
      seconds: 0.0
  pr:
    document_exists:
      outcome: passed
      digest: 'sha256:1a86fa7b91b182c5528165a23b5cb448150f110c21733b37dcc14418b0fde95b'
      rule: r28da6647d34
      at: '2026-12-25T20:59:00.256Z'
    pr_exists:
      outcome: passed
      digest: none
      rule: r28da6647d34
      at: '2026-12-25T20:59:00.679Z'
      detail: the branch builder/air-1
reviews:
  - phase: pr
    iteration: 1
    digest: 'sha256:a0357aa9019f9fdf1d0645cfb92ee4838f33b52284710085654453bddd589c85'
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
        file: codev/projects/1-answer-42/1-pr-iter1-script.txt
    answered: 'sha256:c02c9a8ff3bc9d9917e21ba38160b1cb565335768fa23e921e51277517ca9738'
pr_ready_for_human: false
must_change: 'sha256:1a86fa7b91b182c5528165a23b5cb448150f110c21733b37dcc14418b0fde95b'
blocked: 'which?'
