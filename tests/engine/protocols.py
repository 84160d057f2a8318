"""The protocols that the engine's tests run: the shipped ones, and some with rarer features."""

from porch.config.model import Config
from porch.protocol.lint import mistakes
from porch.protocol.loader import Library
from porch.protocol.model import Protocol
from porch.protocol.settings import configured


def shipped(name):
    return configured(Library(None).load(name), Config())


def own(*phases, name="own"):
    """Make a protocol of these phases, which must be one that porch would load."""
    protocol = Protocol.model_validate({"name": name, "phases": phases})
    assert list(mistakes(protocol)) == []
    return configured(protocol, Config())


PIR = shipped("pir")
AIR = shipped("air")
BUGFIX = shipped("bugfix")
SPIR = shipped("spir")
ASPIR = shipped("aspir")

# Signals that skip ahead, go back, and take a detour off the main path.
BRANCHING = own(
    {"id": "triage", "signals": {"TRIVIAL": {"when": "it is", "to": "fix", "limit": 1}}},
    {"id": "design", "document": "design.md"},
    {
        "id": "fix",
        "checks": {"tests": None},
        "signals": {
            "REDESIGN": {"when": "it must", "to": "design", "limit": 2},
            "MEASURE": {"when": "it is slow", "to": "profile", "limit": 1},
            "TOO_COMPLEX": {"when": "it is", "protocol": "pir"},
        },
        "review": {"rounds": 2},
        "gate": "ship",
        "next": "verified",
    },
    {"id": "profile", "next": "fix"},
    name="branching",
)

# The last phase repeats for the plan, and has a gate of its own.
STEPWISE = own(
    {"id": "plan", "document": "plan.md", "gate": "plan-approval"},
    {
        "id": "build",
        "per_plan_phase": True,
        "checks": {"tests": None},
        "review": {"rounds": 1},
        "gate": "ship",
    },
    name="stepwise",
)

# Two phases follow the merge. One check is optional, and one need not keep passing.
STAGED = own(
    {
        "id": "work",
        "checks": {
            "tests": None,
            "lint": {"command": "lint", "optional": True},
            "smoke": {"command": "smoke", "keep": False},
        },
    },
    {"id": "deliver", "checks": {"pr_exists": None}, "gate": "pr"},
    {"id": "staging", "after_merge": True, "gate": "staged"},
    {"id": "live", "after_merge": True, "gate": "released"},
    name="staged",
)

# A person is asked only when a review needs one.
UNGATED = own(
    {"id": "spec", "document": "spec.md", "review": {"rounds": 1}},
    {"id": "work", "checks": {"tests": None}, "review": {"rounds": 2}},
    name="ungated",
)
