id: '1'
title: answer-42
protocol: pir
phase: plan
plan_phases: []
current_plan_phase: null
gates:
  plan-approval:
    status: pending
  dev-approval:
    status: pending
  pr:
    status: pending
iteration: 1
build_complete: false
history: []
started_at: '2026-12-25T20:58:56.658Z'
updated_at: '2026-12-25T20:58:56.775Z'
format: 1
step: build
branch: main
base: main
start: ecf8940d63b6eb80a1bbdc468449cf3bbf1d05c0
log:
  - {at: '2026-12-25T20:58:56.658Z', event: started, phase: plan, text: pir}
  - {at: '2026-12-25T20:58:56.658Z', event: entered, phase: plan}
  - {at: '2026-12-25T20:58:56.701Z', event: pull-request, phase: plan, text: '#3'}
  - {at: '2026-12-25T20:58:56.775Z', event: abandoned, phase: plan, by: 'Tester <tester@example.invalid>'}
pr_history:
  - phase: plan
    pr_number: 3
    branch: b
    created_at: '2026-12-25T20:58:56.699Z'
abandoned: true
