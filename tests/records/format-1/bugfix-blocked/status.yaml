id: '1'
title: answer-42
protocol: bugfix
phase: pr
plan_phases: []
current_plan_phase: null
gates:
  pr:
    status: pending
iteration: 1
build_complete: false
history: []
started_at: '2026-12-25T20:59:02.976Z'
updated_at: '2026-12-25T20:59:06.142Z'
format: 1
step: build
subject: Answer 42
branch: builder/bugfix-1
base: main
log:
  - {at: '2026-12-25T20:59:02.976Z', event: started, phase: investigate, text: bugfix}
  - {at: '2026-12-25T20:59:02.976Z', event: entered, phase: investigate}
  - {at: '2026-12-25T20:59:03.173Z', event: turn, phase: investigate, by: script}
  - {at: '2026-12-25T20:59:03.299Z', event: built, phase: investigate, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf'}
  - {at: '2026-12-25T20:59:03.445Z', event: entered, phase: fix}
  - {at: '2026-12-25T20:59:03.605Z', event: turn, phase: fix, by: script}
  - {at: '2026-12-25T20:59:04.325Z', event: built, phase: fix, digest: 'sha256:4795065bc4c1e748a8d9db725170d656bf1befe82c1e4dabe7fe685429d1a5eb'}
  - {at: '2026-12-25T20:59:04.566Z', event: entered, phase: pr}
  - {at: '2026-12-25T20:59:04.662Z', event: turn, phase: pr, by: script}
  - {at: '2026-12-25T20:59:04.788Z', event: built, phase: pr, digest: 'sha256:90ca039df1cf00e8e0c716d363eb50302bf38e81292784bfcec76da5dd0c0938'}
  - {at: '2026-12-25T20:59:05.010Z', event: reviewed, phase: pr, digest: 'sha256:90ca039df1cf00e8e0c716d363eb50302bf38e81292784bfcec76da5dd0c0938', text: script REQUEST_CHANGES}
  - {at: '2026-12-25T20:59:05.135Z', event: turn, phase: pr, by: script}
  - {at: '2026-12-25T20:59:05.242Z', event: built, phase: pr, digest: 'sha256:7a0197f84ad0245d753a497843f1397f8e56f247fa750ca2d1be3d1d79d779c2'}
  - {at: '2026-12-25T20:59:05.550Z', event: asked, phase: pr, gate: pr, digest: 'sha256:7a0197f84ad0245d753a497843f1397f8e56f247fa750ca2d1be3d1d79d779c2'}
  - {at: '2026-12-25T20:59:05.863Z', event: rejected, phase: pr, gate: pr, digest: 'sha256:7a0197f84ad0245d753a497843f1397f8e56f247fa750ca2d1be3d1d79d779c2', by: 'Tester <tester@example.invalid>', text: "Say more.\nPlease."}
  - {at: '2026-12-25T20:59:06.141Z', event: turn, phase: pr, by: script}
  - {at: '2026-12-25T20:59:06.142Z', event: blocked, phase: pr, text: 'which?'}
turns: 5
usage:
  investigate:
    turns: 1
    turns_without_tokens: 1
    turns_without_cost: 1
  fix:
    turns: 1
    turns_without_tokens: 1
    turns_without_cost: 1
  pr:
    turns: 4
    turns_without_tokens: 4
    turns_without_cost: 4
checks:
  investigate:
    document_exists:
      outcome: passed
      digest: 'sha256:527a7bbfd34b7a7c06f02936426569de15f2b0a4378fb535c2f05b56f49e73e7'
      rule: r28da6647d34
      at: '2026-12-25T20:59:03.247Z'
  fix:
    real_change:
      outcome: passed
      digest: 'sha256:b1cce99c00803476b59b3c7fa654de7005fe2327702bdaeaa9e449af5d74edff'
      rule: r28da6647d34
      at: '2026-12-25T20:59:03.725Z'
    build:
      outcome: not applicable
      digest: 'sha256:32a3c074aae2747db74cacf9f3c922b64273e6064b98dc576285dfb773d58bc9'
      rule: r28da6647d34
      at: '2026-12-25T20:59:05.197Z'
      detail: this repository has no build command
    tests:
      outcome: passed
      digest: 'sha256:32a3c074aae2747db74cacf9f3c922b64273e6064b98dc576285dfb773d58bc9'
      rule: r7347bb10031
      at: '2026-12-25T20:59:03.764Z'
      command: sh run-tests.sh
      seconds: 0.0
    regression_test:
      outcome: passed
      digest: 'sha256:32a3c074aae2747db74cacf9f3c922b64273e6064b98dc576285dfb773d58bc9'
      rule: r28da6647d34
      at: '2026-12-25T20:59:03.890Z'
      detail: 'with tests/test_answer.sh, the tests fail on the base code and pass with the fix'
  pr:
    document_exists:
      outcome: passed
      digest: 'sha256:eb725ffb4833861f2ed8ba7d2478f50d079e847ae4236b23968b612cb8fe6769'
      rule: r28da6647d34
      at: '2026-12-25T20:59:05.196Z'
    pr_exists:
      outcome: passed
      digest: none
      rule: r28da6647d34
      at: '2026-12-25T20:59:05.493Z'
      detail: the branch builder/bugfix-1
reviews:
  - phase: pr
    iteration: 1
    digest: 'sha256:90ca039df1cf00e8e0c716d363eb50302bf38e81292784bfcec76da5dd0c0938'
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
    answered: 'sha256:7a0197f84ad0245d753a497843f1397f8e56f247fa750ca2d1be3d1d79d779c2'
pr_ready_for_human: false
must_change: 'sha256:eb725ffb4833861f2ed8ba7d2478f50d079e847ae4236b23968b612cb8fe6769'
blocked: 'which?'
