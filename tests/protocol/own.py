"""A repository's own protocol, for tests to write."""

BRANCHING = """\
phases:
- id: triage
  instructions: x
  signals:
    TRIVIAL: {when: it is trivial, to: build}
- id: design
  instructions: x
  checks: {drawn: test -e design.txt}
  gate: design-approval
- id: build
  instructions: x
  signals:
    REDESIGN: {when: the design fails, to: design, limit: 1}
  gate: final
"""


def write_protocol(bench, text, **prompts):
    for name, prompt in prompts.items():
        bench.write(f".codev/protocols/own/prompts/{name}.md", prompt)
    bench.write(".codev/protocols/own/protocol.yaml", f"name: own\n{text}\n")
