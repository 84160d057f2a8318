"""The environment variables that an agent, or code that it may have written, is started with."""

import os
from collections.abc import Mapping

from porch import process
from porch.harness import providers

SERVERS_VARIABLE = "PORCH_MCP_FILE"
"""Names the file that lists the MCP servers of a custom or ACP harness."""

# With any of these, an agent could push, merge or approve without porch.
_CREDENTIALS = (
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GITEA_TOKEN",
    "FORGEJO_TOKEN",
    "SSH_AUTH_SOCK",
    # These lead to the terminal of the person, or of the architect, that started porch.
    "TMUX",
    "TMUX_PANE",
    "PORCH_EVIDENCE_KEY",
    "PORCH_POLICY_KEY",
    "TEMPORAL_API_KEY",
    "TEMPORAL_TLS_CLIENT_KEY_DATA",
    "TEMPORAL_CODEC_AUTH",
)
_TEMPORAL_HEADER_PREFIX = "TEMPORAL_GRPC_META_"


def unprivileged(**additions: str) -> dict[str, str]:
    """The environment for an unattended agent, or for code that one may have written."""
    # An outer agent's list of servers may hold their tokens.
    hidden = {*_CREDENTIALS, SERVERS_VARIABLE, *providers.markers()}
    for name in os.environ:
        if name.startswith(_TEMPORAL_HEADER_PREFIX):
            hidden.add(name)
    return _without(hidden, additions)


def for_architect(**additions: str) -> dict[str, str]:
    """The environment for an architect, who works beside the user and keeps their credentials."""
    return _without(providers.markers(), additions)


def _without(hidden: set[str], additions: Mapping[str, str]) -> dict[str, str]:
    variables = process.environment()
    for name in hidden:
        variables.pop(name, None)
    variables.update(additions)
    return variables
