"""Every action takes a caller, and refuses what that caller may not do."""

import importlib
import inspect
import pkgutil

import pytest

import porch.actions
from porch.actions.caller import Caller
from porch.errors import Refused

NOT_ACTIONS = ("caller", "results")
OPEN_TO_AGENTS = {"check.check"}


def every_action():
    found = {}
    for module_info in pkgutil.iter_modules(porch.actions.__path__):
        if module_info.name in NOT_ACTIONS:
            continue
        module = importlib.import_module(f"porch.actions.{module_info.name}")
        for name, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__ and not name.startswith("_"):
                found[f"{module_info.name}.{name}"] = function
    return found


ACTIONS = every_action()


@pytest.mark.parametrize("name", ACTIONS)
def test_an_action_takes_its_caller_first_and_returns_a_typed_result(name):
    signature = inspect.signature(ACTIONS[name])

    assert next(iter(signature.parameters.values())).annotation is Caller
    assert "dict" not in str(signature.return_annotation)
    assert signature.return_annotation is not str


@pytest.mark.parametrize("name", sorted(ACTIONS.keys() - OPEN_TO_AGENTS))
def test_an_agent_is_refused_before_the_action_looks_at_anything(name):
    with pytest.raises(Refused, match="is not for a builder"):
        ACTIONS[name](Caller("agent", "flag"), None)
