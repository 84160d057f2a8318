name: aspir
extends: spir
description: SPIR without the gates on its spec and its plan.

phases:
  - {id: specify, gate: null}
  - {id: plan, gate: null}
