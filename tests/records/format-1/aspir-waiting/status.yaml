id: '1'
title: answer-42
protocol: aspir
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
  pr:
    status: pending
    requested_at: '2026-12-25T20:59:29.202Z'
    digest: 'sha256:a26683010d16c60a8938a2cc53fdd162366e636826032681dc8be3000d403b89'
  verify-approval:
    status: pending
iteration: 1
build_complete: true
history: []
started_at: '2026-12-25T20:59:21.395Z'
updated_at: '2026-12-25T20:59:29.202Z'
format: 1
step: gate
subject: Answer 42
branch: builder/aspir-1
base: main
log:
  - {at: '2026-12-25T20:59:21.395Z', event: started, phase: specify, text: aspir}
  - {at: '2026-12-25T20:59:21.395Z', event: entered, phase: specify}
  - {at: '2026-12-25T20:59:21.821Z', event: turn, phase: specify, by: script}
  - {at: '2026-12-25T20:59:22.086Z', event: built, phase: specify, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf'}
  - {at: '2026-12-25T20:59:22.509Z', event: reviewed, phase: specify, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf', text: script REQUEST_CHANGES}
  - {at: '2026-12-25T20:59:22.776Z', event: turn, phase: specify, by: script}
  - {at: '2026-12-25T20:59:22.973Z', event: built, phase: specify, digest: 'sha256:23bf4d163640f8f95ad094edbae358b50edda51e8ff19a0818c10a7b95769c45'}
  - {at: '2026-12-25T20:59:23.416Z', event: reviewed, phase: specify, digest: 'sha256:23bf4d163640f8f95ad094edbae358b50edda51e8ff19a0818c10a7b95769c45', text: script APPROVE}
  - {at: '2026-12-25T20:59:23.528Z', event: entered, phase: plan}
  - {at: '2026-12-25T20:59:23.737Z', event: turn, phase: plan, by: script}
  - {at: '2026-12-25T20:59:24.032Z', event: built, phase: plan, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf'}
  - {at: '2026-12-25T20:59:24.469Z', event: reviewed, phase: plan, digest: 'sha256:38283e0a44e5442249e8d0bef6e44ab8243dc010349b836861584a395708f4bf', text: script APPROVE}
  - {at: '2026-12-25T20:59:24.597Z', event: entered, phase: implement, plan_phase: phase_1}
  - {at: '2026-12-25T20:59:24.801Z', event: turn, phase: implement, plan_phase: phase_1, by: script}
  - {at: '2026-12-25T20:59:25.189Z', event: built, phase: implement, plan_phase: phase_1, digest: 'sha256:f5c17aefec992c82345cac7967bbc0a189b2c3984aaac055a3de8837726fa387'}
  - {at: '2026-12-25T20:59:25.720Z', event: reviewed, phase: implement, plan_phase: phase_1, digest: 'sha256:f5c17aefec992c82345cac7967bbc0a189b2c3984aaac055a3de8837726fa387', text: script APPROVE}
  - {at: '2026-12-25T20:59:25.881Z', event: entered, phase: implement, plan_phase: phase_2}
  - {at: '2026-12-25T20:59:26.205Z', event: turn, phase: implement, plan_phase: phase_2, by: script}
  - {at: '2026-12-25T20:59:26.591Z', event: built, phase: implement, plan_phase: phase_2, digest: 'sha256:208145cba71d3df2b696f75156ce3188d3107718609ffebe67acface2b6fc319'}
  - {at: '2026-12-25T20:59:27.157Z', event: reviewed, phase: implement, plan_phase: phase_2, digest: 'sha256:208145cba71d3df2b696f75156ce3188d3107718609ffebe67acface2b6fc319', text: script APPROVE}
  - {at: '2026-12-25T20:59:27.369Z', event: entered, phase: review}
  - {at: '2026-12-25T20:59:27.631Z', event: turn, phase: review, by: script}
  - {at: '2026-12-25T20:59:28.036Z', event: built, phase: review, digest: 'sha256:a26683010d16c60a8938a2cc53fdd162366e636826032681dc8be3000d403b89'}
  - {at: '2026-12-25T20:59:28.641Z', event: reviewed, phase: review, digest: 'sha256:a26683010d16c60a8938a2cc53fdd162366e636826032681dc8be3000d403b89', text: script APPROVE}
  - {at: '2026-12-25T20:59:29.202Z', event: asked, phase: review, gate: pr, digest: 'sha256:a26683010d16c60a8938a2cc53fdd162366e636826032681dc8be3000d403b89'}
turns: 6
usage:
  specify:
    turns: 4
    seconds: 0.4
    turns_without_tokens: 4
    turns_without_cost: 4
  plan:
    turns: 2
    seconds: 0.2
    turns_without_tokens: 2
    turns_without_cost: 2
  implement:
    turns: 4
    seconds: 0.4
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
      digest: 'sha256:acd25ab650487923114345ad5efd3d910cfa5153f3cb94469aacdf3fcf3da85f'
      rule: r28da6647d34
      at: '2026-12-25T20:59:22.891Z'
    spec_has_required_sections:
      outcome: passed
      digest: 'sha256:acd25ab650487923114345ad5efd3d910cfa5153f3cb94469aacdf3fcf3da85f'
      rule: rbcea2efb4b8
      at: '2026-12-25T20:59:22.891Z'
  plan:
    plan_exists:
      outcome: passed
      digest: 'sha256:5adce6f77b851acbc96761384aa0b2da7ade07f2fc49960aeb106b43758f63e3'
      rule: r28da6647d34
      at: '2026-12-25T20:59:23.926Z'
    has_phases_json:
      outcome: passed
      digest: 'sha256:5adce6f77b851acbc96761384aa0b2da7ade07f2fc49960aeb106b43758f63e3'
      rule: r28da6647d34
      at: '2026-12-25T20:59:23.926Z'
    min_two_phases:
      outcome: passed
      digest: 'sha256:5adce6f77b851acbc96761384aa0b2da7ade07f2fc49960aeb106b43758f63e3'
      rule: r28da6647d34
      at: '2026-12-25T20:59:23.927Z'
  implement:
    real_change:
      outcome: passed
      digest: 'sha256:0efc99b28e44227d2a5c4ee4c175e46ab3d0812a436ec387d05deae0f97a9555'
      rule: r28da6647d34
      at: '2026-12-25T20:59:26.362Z'
    build:
      outcome: not applicable
      digest: 'sha256:57062101050d25ef60b7d2590f7021634fa57c2c5bdf1ce22b200f2f65cfe0f1'
      rule: r28da6647d34
      at: '2026-12-25T20:59:27.886Z'
      detail: this repository has no build command
    tests:
      outcome: passed
      digest: 'sha256:57062101050d25ef60b7d2590f7021634fa57c2c5bdf1ce22b200f2f65cfe0f1'
      rule: r7347bb10031
      at: '2026-12-25T20:59:26.414Z'
      command: sh run-tests.sh
      seconds: 0.0
  review:
    document_exists:
      outcome: passed
      digest: 'sha256:993a73d0d44b8f3c484eff43c34c6312ad8ab300ca68a9c70adf46e60dc12f53'
      rule: r28da6647d34
      at: '2026-12-25T20:59:27.841Z'
    review_has_arch_updates:
      outcome: passed
      digest: 'sha256:993a73d0d44b8f3c484eff43c34c6312ad8ab300ca68a9c70adf46e60dc12f53'
      rule: r9be600ee4eb
      at: '2026-12-25T20:59:27.842Z'
    review_has_lessons_updates:
      outcome: passed
      digest: 'sha256:993a73d0d44b8f3c484eff43c34c6312ad8ab300ca68a9c70adf46e60dc12f53'
      rule: r800876861b7
      at: '2026-12-25T20:59:27.842Z'
    hot_files_capped:
      outcome: passed
      digest: 'sha256:993a73d0d44b8f3c484eff43c34c6312ad8ab300ca68a9c70adf46e60dc12f53'
      rule: r28da6647d34
      at: '2026-12-25T20:59:27.885Z'
    pr_exists:
      outcome: passed
      digest: none
      rule: r28da6647d34
      at: '2026-12-25T20:59:28.991Z'
      detail: the branch builder/aspir-1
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
