id: '1'
title: answer-42
protocol: aspir
phase: specify
plan_phases: []
current_plan_phase: null
gates:
  pr:
    status: pending
  verify-approval:
    status: pending
iteration: 1
build_complete: false
history: []
started_at: '2026-12-25T20:59:30.814Z'
updated_at: '2026-12-25T20:59:31.119Z'
format: 1
step: build
branch: main
base: main
start: c3cad9f20c5c3dc3160c91fee838cb40391b4b7f
log:
  - {at: '2026-12-25T20:59:30.814Z', event: started, phase: specify, text: aspir}
  - {at: '2026-12-25T20:59:30.814Z', event: entered, phase: specify}
  - {at: '2026-12-25T20:59:30.941Z', event: pull-request, phase: specify, text: '#3'}
  - {at: '2026-12-25T20:59:31.119Z', event: abandoned, phase: specify, by: 'Tester <tester@example.invalid>'}
pr_history:
  - phase: specify
    pr_number: 3
    branch: b
    created_at: '2026-12-25T20:59:30.935Z'
abandoned: true
