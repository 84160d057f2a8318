id: '1'
title: answer-42
protocol: bugfix
phase: investigate
plan_phases: []
current_plan_phase: null
gates:
  pr:
    status: pending
iteration: 1
build_complete: false
history: []
started_at: '2026-12-25T20:59:06.487Z'
updated_at: '2026-12-25T20:59:06.673Z'
format: 1
step: build
branch: main
base: main
start: e64ef86dbd06671f771a3c8476fe49d300722e0e
log:
  - {at: '2026-12-25T20:59:06.487Z', event: started, phase: investigate, text: bugfix}
  - {at: '2026-12-25T20:59:06.487Z', event: entered, phase: investigate}
  - {at: '2026-12-25T20:59:06.577Z', event: pull-request, phase: investigate, text: '#3'}
  - {at: '2026-12-25T20:59:06.673Z', event: abandoned, phase: investigate, by: 'Tester <tester@example.invalid>'}
pr_history:
  - phase: investigate
    pr_number: 3
    branch: b
    created_at: '2026-12-25T20:59:06.570Z'
abandoned: true
