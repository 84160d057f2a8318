"""Libraries that are slow to import, and modules that a table names, loaded on first use.

Every other import stands at the top of its file, so that no cycle can hide in a function.
Write `lazy.httpx.post(...)`: a command that never reaches that line does not pay for httpx.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import difflib as difflib
    import html as html
    import socket as socket
    import tempfile as tempfile
    import tomllib as tomllib
    import xml.etree.ElementTree as element_tree

    import bracex as bracex
    import genai_prices as genai_prices
    import git as git
    import httpx as httpx
    import junitparser as junitparser
    import kingfisher_sdk as kingfisher_sdk
    import markdown_it as markdown_it
    import psutil as psutil
    import rich.console as rich_console
    import rich.live as rich_live
    import rich.syntax as rich_syntax
    import rich.text as rich_text
    import transitions as transitions
    import wcmatch.glob as wcmatch_glob

    __all__ = [
        "element_tree",
        "rich_console",
        "rich_live",
        "rich_syntax",
        "rich_text",
        "wcmatch_glob",
    ]
else:
    _SUBMODULES = {
        "element_tree": "xml.etree.ElementTree",
        "rich_console": "rich.console",
        "rich_live": "rich.live",
        "rich_syntax": "rich.syntax",
        "rich_text": "rich.text",
        "wcmatch_glob": "wcmatch.glob",
    }

    def __getattr__(name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return importlib.import_module(_SUBMODULES.get(name, name))


def load(place: str) -> Any:
    """Import and return what a table names as `module:attribute`."""
    module, _, attribute = place.partition(":")
    return getattr(importlib.import_module(module), attribute)
