"""The runners that porch knows."""

from porch.runners import cargo, go, node, python
from porch.runners.base import Runner

RUNNERS: list[Runner] = [python, go, node, cargo]
