id: '1'
title: answer-42
protocol: spir
phase: review
plan_phases:
  - id: phase_1
    title: First
    status: complete
  - id: phase_2
    title: Second
    status: complete
current_plan_phase: null
gates:
  spec-approval:
    status: approved
    requested_at: '2026-12-25T20:59:09.543Z'
    digest: 'sha256:23bf4d163640f8f95ad094edbae358b50edda51e8ff19a0818c10a7b95769c45'
    approved_at: '2026-12-25T20:59:09.779Z'
    approved_by: 'Tester <tester@example.invalid>'
    channel: flag
  plan-approval:
    status: approved
    requested_at: '2026-12-25T20:59:10.662Z'
    digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf'
    approved_at: '2026-12-25T20:59:10.865Z'
    approved_by: 'Tester <tester@example.invalid>'
    channel: flag
  pr:
    status: pending
    requested_at: '2026-12-25T20:59:14.781Z'
    digest: 'sha256:a26683010d16c60a8938a2cc53fdd162366e636826032681dc8be3000d403b89'
  verify-approval:
    status: pending
iteration: 1
build_complete: true
history: []
started_at: '2026-12-25T20:59:08.211Z'
updated_at: '2026-12-25T20:59:14.781Z'
format: 1
step: gate
subject: Answer 42
branch: builder/spir-1
base: main
log:
  - {at: '2026-12-25T20:59:08.211Z', event: started, phase: specify, text: spir}
  - {at: '2026-12-25T20:59:08.211Z', event: entered, phase: specify}
  - {at: '2026-12-25T20:59:08.473Z', event: turn, phase: specify, by: script}
  - {at: '2026-12-25T20:59:08.600Z', event: built, phase: specify, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf'}
  - {at: '2026-12-25T20:59:08.845Z', event: reviewed, phase: specify, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf', text: script REQUEST_CHANGES}
  - {at: '2026-12-25T20:59:08.989Z', event: turn, phase: specify, by: script}
  - {at: '2026-12-25T20:59:09.178Z', event: built, phase: specify, digest: 'sha256:23bf4d163640f8f95ad094edbae358b50edda51e8ff19a0818c10a7b95769c45'}
  - {at: '2026-12-25T20:59:09.485Z', event: reviewed, phase: specify, digest: 'sha256:23bf4d163640f8f95ad094edbae358b50edda51e8ff19a0818c10a7b95769c45', text: script APPROVE}
  - {at: '2026-12-25T20:59:09.543Z', event: asked, phase: specify, gate: spec-approval, digest: 'sha256:23bf4d163640f8f95ad094edbae358b50edda51e8ff19a0818c10a7b95769c45'}
  - {at: '2026-12-25T20:59:09.779Z', event: approved, phase: specify, gate: spec-approval, digest: 'sha256:23bf4d163640f8f95ad094edbae358b50edda51e8ff19a0818c10a7b95769c45', by: 'Tester <tester@example.invalid>'}
  - {at: '2026-12-25T20:59:09.979Z', event: entered, phase: plan}
  - {at: '2026-12-25T20:59:10.156Z', event: turn, phase: plan, by: script}
  - {at: '2026-12-25T20:59:10.334Z', event: built, phase: plan, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf'}
  - {at: '2026-12-25T20:59:10.579Z', event: reviewed, phase: plan, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf', text: script APPROVE}
  - {at: '2026-12-25T20:59:10.662Z', event: asked, phase: plan, gate: plan-approval, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf'}
  - {at: '2026-12-25T20:59:10.865Z', event: approved, phase: plan, gate: plan-approval, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf', by: 'Tester <tester@example.invalid>'}
  - {at: '2026-12-25T20:59:11.064Z', event: entered, phase: implement, plan_phase: phase_1}
  - {at: '2026-12-25T20:59:11.226Z', event: turn, phase: implement, plan_phase: phase_1, by: script}
  - {at: '2026-12-25T20:59:11.469Z', event: built, phase: implement, plan_phase: phase_1, digest: 'sha256:f5c17aefec992c82345cac7967bbc0a189b2c3984aaac055a3de8837726fa387'}
  - {at: '2026-12-25T20:59:11.776Z', event: reviewed, phase: implement, plan_phase: phase_1, digest: 'sha256:f5c17aefec992c82345cac7967bbc0a189b2c3984aaac055a3de8837726fa387', text: script APPROVE}
  - {at: '2026-12-25T20:59:11.938Z', event: entered, phase: implement, plan_phase: phase_2}
  - {at: '2026-12-25T20:59:12.148Z', event: turn, phase: implement, plan_phase: phase_2, by: script}
  - {at: '2026-12-25T20:59:12.558Z', event: built, phase: implement, plan_phase: phase_2, digest: 'sha256:208145cba71d3df2b696f75156ce3188d3107718609ffebe67acface2b6fc319'}
  - {at: '2026-12-25T20:59:12.932Z', event: reviewed, phase: implement, plan_phase: phase_2, digest: 'sha256:208145cba71d3df2b696f75156ce3188d3107718609ffebe67acface2b6fc319', text: script APPROVE}
  - {at: '2026-12-25T20:59:13.141Z', event: entered, phase: review}
  - {at: '2026-12-25T20:59:13.330Z', event: turn, phase: review, by: script}
  - {at: '2026-12-25T20:59:13.690Z', event: built, phase: review, digest: 'sha256:a26683010d16c60a8938a2cc53fdd162366e636826032681dc8be3000d403b89'}
  - {at: '2026-12-25T20:59:14.249Z', event: reviewed, phase: review, digest: 'sha256:a26683010d16c60a8938a2cc53fdd162366e636826032681dc8be3000d403b89', text: script APPROVE}
  - {at: '2026-12-25T20:59:14.781Z', event: asked, phase: review, gate: pr, digest: 'sha256:a26683010d16c60a8938a2cc53fdd162366e636826032681dc8be3000d403b89'}
turns: 6
usage:
  specify:
    turns: 4
    turns_without_tokens: 4
    turns_without_cost: 4
    seconds: 0.1
  plan:
    turns: 2
    seconds: 0.1
    turns_without_tokens: 2
    turns_without_cost: 2
  implement:
    turns: 4
    turns_without_tokens: 4
    turns_without_cost: 4
  review:
    turns: 2
    seconds: 0.2
    turns_without_tokens: 2
    turns_without_cost: 2
checks:
  specify:
    spec_exists:
      outcome: passed
      digest: 'sha256:9a745db96824440eb5da97862c079a9b60b5a322a4639b609d9379aa04fefd53'
      rule: r28da6647d34
      at: '2026-12-25T20:59:09.090Z'
    spec_has_required_sections:
      outcome: passed
      digest: 'sha256:9a745db96824440eb5da97862c079a9b60b5a322a4639b609d9379aa04fefd53'
      rule: rbcea2efb4b8
      at: '2026-12-25T20:59:09.091Z'
  plan:
    plan_exists:
      outcome: passed
      digest: 'sha256:f732a312555cc007a53c5d4006622aa75606d249bcb761bdcd07b51ec38bd323'
      rule: r28da6647d34
      at: '2026-12-25T20:59:10.252Z'
    has_phases_json:
      outcome: passed
      digest: 'sha256:f732a312555cc007a53c5d4006622aa75606d249bcb761bdcd07b51ec38bd323'
      rule: r28da6647d34
      at: '2026-12-25T20:59:10.253Z'
    min_two_phases:
      outcome: passed
      digest: 'sha256:f732a312555cc007a53c5d4006622aa75606d249bcb761bdcd07b51ec38bd323'
      rule: r28da6647d34
      at: '2026-12-25T20:59:10.253Z'
  implement:
    real_change:
      outcome: passed
      digest: 'sha256:958a20ab1c82df4cb959c7ee0893ea8e5022c7497b1521c24a7e5839eabc4740'
      rule: r28da6647d34
      at: '2026-12-25T20:59:12.327Z'
    build:
      outcome: not applicable
      digest: 'sha256:df8f896c171115c3d554f4a4b02ebe36e9d5812cf3c450c93c0f41a4d634ae46'
      rule: r28da6647d34
      at: '2026-12-25T20:59:13.533Z'
      detail: this repository has no build command
    tests:
      outcome: passed
      digest: 'sha256:df8f896c171115c3d554f4a4b02ebe36e9d5812cf3c450c93c0f41a4d634ae46'
      rule: r7347bb10031
      at: '2026-12-25T20:59:12.388Z'
      command: sh run-tests.sh
      seconds: 0.0
  review:
    document_exists:
      outcome: passed
      digest: 'sha256:77f73ea9b499f208371bf514bd19d9e4229f686468a28d9534fecb9fecd663ca'
      rule: r28da6647d34
      at: '2026-12-25T20:59:13.514Z'
    review_has_arch_updates:
      outcome: passed
      digest: 'sha256:77f73ea9b499f208371bf514bd19d9e4229f686468a28d9534fecb9fecd663ca'
      rule: r9be600ee4eb
      at: '2026-12-25T20:59:13.515Z'
    review_has_lessons_updates:
      outcome: passed
      digest: 'sha256:77f73ea9b499f208371bf514bd19d9e4229f686468a28d9534fecb9fecd663ca'
      rule: r800876861b7
      at: '2026-12-25T20:59:13.515Z'
    hot_files_capped:
      outcome: passed
      digest: 'sha256:77f73ea9b499f208371bf514bd19d9e4229f686468a28d9534fecb9fecd663ca'
      rule: r28da6647d34
      at: '2026-12-25T20:59:13.532Z'
    pr_exists:
      outcome: passed
      digest: none
      rule: r28da6647d34
      at: '2026-12-25T20:59:14.561Z'
      detail: the branch builder/spir-1
reviews:
  - phase: specify
    iteration: 1
    digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf'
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
        file: codev/projects/1-answer-42/1-specify-iter1-script.txt
    answered: 'sha256:23bf4d163640f8f95ad094edbae358b50edda51e8ff19a0818c10a7b95769c45'
  - phase: specify
    iteration: 2
    digest: 'sha256:23bf4d163640f8f95ad094edbae358b50edda51e8ff19a0818c10a7b95769c45'
    opinions:
      - model: script
        verdict: APPROVE
        confidence: high
        file: codev/projects/1-answer-42/1-specify-iter2-script.txt
  - phase: plan
    iteration: 1
    digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf'
    opinions:
      - model: script
        verdict: APPROVE
        confidence: high
        file: codev/projects/1-answer-42/1-plan-iter1-script.txt
  - phase: implement
    plan_phase: phase_1
    iteration: 1
    digest: 'sha256:f5c17aefec992c82345cac7967bbc0a189b2c3984aaac055a3de8837726fa387'
    opinions:
      - model: script
        verdict: APPROVE
        confidence: high
        file: codev/projects/1-answer-42/1-phase_1-iter1-script.txt
  - phase: implement
    plan_phase: phase_2
    iteration: 1
    digest: 'sha256:208145cba71d3df2b696f75156ce3188d3107718609ffebe67acface2b6fc319'
    opinions:
      - model: script
        verdict: APPROVE
        confidence: high
        file: codev/projects/1-answer-42/1-phase_2-iter1-script.txt
  - phase: review
    iteration: 1
    digest: 'sha256:a26683010d16c60a8938a2cc53fdd162366e636826032681dc8be3000d403b89'
    opinions:
      - model: script
        verdict: APPROVE
        confidence: high
        file: codev/projects/1-answer-42/1-review-iter1-script.txt
pr_ready_for_human: true
