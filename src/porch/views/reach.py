"""What the agents can reach, in words, for a person who is about to leave them alone."""

from porch.config.sandbox import SandboxSetting
from porch.project.workspace import Workspace

_KINDS = {"bwrap": "under bubblewrap", "container": "in containers"}


def sentences(workspace: Workspace) -> list[str]:
    setting = workspace.config.sandbox
    if setting.kind == "none":
        return [
            "Agents run as you, with no sandbox. They can reach your files, your logins, "
            "and any host. To confine them, set sandbox.kind and sandbox.allowHosts."
        ]
    found = [_files(setting), _network(setting)]
    if setting.env:
        found.append(f"They get these variables of yours: {', '.join(setting.env)}.")
    if workspace.config.mcp:
        names = ", ".join(workspace.config.mcp)
        found.append(f"They can read the settings, and any secrets, of these MCP servers: {names}.")
    if setting.sidecars:
        sidecars = [f"{name} (port {one.port})" for name, one in setting.sidecars.items()]
        found.append(f"Beside them run: {', '.join(sidecars)}.")
    return found


def _files(setting: SandboxSetting) -> str:
    text = f"Agents run {_KINDS[setting.kind]}. They see their worktree and their CLI's login"
    if setting.read:
        text += f", and can read {', '.join(setting.read)}"
    return f"{text}."


def _network(setting: SandboxSetting) -> str:
    if setting.allow_hosts is None:
        text = "They can reach any host"
        shares_loopback = setting.kind == "bwrap" or setting.network == "host"
        if shares_loopback and not setting.has_own_network:
            text += ", and every service on this machine"
    elif setting.allow_hosts:
        text = f"They can reach only these hosts: {', '.join(setting.allow_hosts)}"
    else:
        text = "They can reach no host"
    if setting.deny_hosts:
        text += f"; never {', '.join(setting.deny_hosts)}"
    if setting.allow_hosts is None:
        return f"{text}. To limit that, set sandbox.allowHosts."
    return f"{text}."
