"""A workflow engine for coding agents, whose record can be trusted.

`__all__` and the plug-in interface in `porch.harness.base` are the Python API.
The rest is internal.
"""

import importlib

TYPE_CHECKING = False  # Importing `typing` would double the start-up time of a polled command.
if TYPE_CHECKING:
    from porch.api import PorchError, audit_project, pending_gates, project_status

__version__ = "0.1.0"
__all__ = ["PorchError", "__version__", "audit_project", "pending_gates", "project_status"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'porch' has no attribute {name!r}")
    return getattr(importlib.import_module("porch.api"), name)
