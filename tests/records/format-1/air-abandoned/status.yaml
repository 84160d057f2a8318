id: '1'
title: answer-42
protocol: air
phase: implement
plan_phases: []
current_plan_phase: null
gates:
  pr:
    status: pending
iteration: 1
build_complete: false
history: []
started_at: '2026-12-25T20:59:01.349Z'
updated_at: '2026-12-25T20:59:01.534Z'
format: 1
step: build
branch: main
base: main
start: '217705b73bfb302414c21dcd1e97aba3399d254d'
log:
  - {at: '2026-12-25T20:59:01.349Z', event: started, phase: implement, text: air}
  - {at: '2026-12-25T20:59:01.349Z', event: entered, phase: implement}
  - {at: '2026-12-25T20:59:01.436Z', event: pull-request, phase: implement, text: '#3'}
  - {at: '2026-12-25T20:59:01.534Z', event: abandoned, phase: implement, by: 'Tester <tester@example.invalid>'}
pr_history:
  - phase: implement
    pr_number: 3
    branch: b
    created_at: '2026-12-25T20:59:01.434Z'
abandoned: true
