id: '1'
title: answer-42
protocol: spir
phase: specify
plan_phases: []
current_plan_phase: null
gates:
  spec-approval:
    status: pending
  plan-approval:
    status: pending
  pr:
    status: pending
  verify-approval:
    status: pending
iteration: 1
build_complete: false
history: []
started_at: '2026-12-25T20:59:16.203Z'
updated_at: '2026-12-25T20:59:16.437Z'
format: 1
step: build
branch: main
base: main
start: '8fb231b713ab735e30b26b9f8e3002f208956eb9'
log:
  - {at: '2026-12-25T20:59:16.203Z', event: started, phase: specify, text: spir}
  - {at: '2026-12-25T20:59:16.203Z', event: entered, phase: specify}
  - {at: '2026-12-25T20:59:16.300Z', event: pull-request, phase: specify, text: '#3'}
  - {at: '2026-12-25T20:59:16.437Z', event: abandoned, phase: specify, by: 'Tester <tester@example.invalid>'}
pr_history:
  - phase: specify
    pr_number: 3
    branch: b
    created_at: '2026-12-25T20:59:16.297Z'
abandoned: true
