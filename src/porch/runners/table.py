"""The runners that porch knows."""

from porch.runners import python
from porch.runners.base import Runner

RUNNERS: list[Runner] = [python]
