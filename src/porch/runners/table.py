"""The runners that porch knows."""

from porch.runners.base import Runner

RUNNERS: list[Runner] = []
