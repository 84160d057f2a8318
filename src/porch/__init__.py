"""A workflow engine for coding agents, whose record can be trusted."""

__version__ = "0.1.0"
