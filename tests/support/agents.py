"""Sets up the pinned agent CLIs in a fresh home, with a dummy key, talking to a `ModelServer`.

    env = environment(["claude", "codex"], tmp_path / "home", model.url)
    subprocess.run([*namespace.prefix, sys.executable, "-m", "porch", ...], env=env)

`environment` is complete: pass nothing else from the test's own. Its PATH holds the named CLIs and
the system's ordinary tools, and no other agent even if one is installed beside those tools.
`install` sets up one CLI and returns only its variables and its bin directory. Always run under
`namespace.prefix`.
"""

import base64
import json
import os
import re
import subprocess
from pathlib import Path

from tests.support.components import TOOLS, pinned, system

NAMES = ("claude", "codex", "gemini", "opencode", "grok")
KEY = "dummy"


def environment(names, home, url, trusted=()):
    """`trusted` are directories in which an interactive CLI starts without asking."""
    variables, path = {}, []
    for name in names:
        own, folder = install(name, home, url, trusted)
        variables |= own
        path.append(folder)
    path.append(_ordinary_tools(home))
    basics = {
        "HOME": str(home),
        "PATH": os.pathsep.join(map(str, path)),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
    }
    return basics | variables


def install(name, home, url, trusted=()):
    """Writes the CLI's settings under `home`. Returns its variables and a folder for the PATH."""
    executable = pinned(f"agents/node_modules/.bin/{name}")
    folder = home / f"bin-{name}"
    folder.mkdir(parents=True)
    (folder / name).symlink_to(_unpacked_grok() if name == "grok" else executable)
    (folder / "node").symlink_to(system("node"))
    return _CONFIGURE[name](home, url, [str(path) for path in trusted]), folder


def use_vendor(name, variables, home, url):
    """Change an installed CLI to its maker's own provider and usual login, still at `url`."""
    _USE_VENDOR[name](variables, home, url)


def let_call_home(variables, home):
    """Undo the switches that keep the installed CLIs from their updates and telemetry."""
    for name in list(variables):
        if re.search("DISABLE|TELEMETRY|offline", name):
            del variables[name]
    for path in home.glob(".*/config.toml"):
        lines = path.read_text().splitlines(keepends=True)
        switches = ("check_for_update", "analytics", "features", "cli.auto_update")
        path.write_text("".join(line for line in lines if not line.startswith(switches)))
    for path in home.glob(".gemini/settings.json"):
        _write(path, {"security": json.loads(path.read_text())["security"]})


def _ordinary_tools(home):
    system_folder = Path(system("git")).parent
    if not any((system_folder / name).exists() for name in NAMES):
        return system_folder
    folder = home / "bin-system"
    folder.mkdir(parents=True)
    for tool in system_folder.iterdir():
        if tool.name not in NAMES:
            (folder / tool.name).symlink_to(tool)
    return folder


def _unpacked_grok():
    """Grok's npm launcher unpacks 159 MB into every fresh home, so tests share one copy."""
    binary = TOOLS / "agents/grok-unpacked"
    (packed,) = pinned("agents/node_modules/@xai-official").glob("grok-*/bin/grok.br")
    if not binary.exists() or binary.stat().st_mtime < packed.stat().st_mtime:
        partial = binary.with_suffix(f".{os.getpid()}")
        unpack = "process.stdin.pipe(require('zlib').createBrotliDecompress()).pipe(process.stdout)"
        with packed.open("rb") as source, partial.open("wb") as target:
            subprocess.run([system("node"), "-e", unpack], stdin=source, stdout=target, check=True)
        partial.chmod(0o755)
        partial.replace(binary)
    return binary


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def _claude(home, url, trusted):
    state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY]}}
    state["projects"] = {path: {"hasTrustDialogAccepted": True} for path in trusted}
    _write(home / ".claude.json", state)
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def _codex(home, url, trusted):
    lines = [
        'model_provider = "scripted"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "features.plugins = false",
        f'model_providers.scripted = {{name = "scripted", base_url = "{url}/v1", '
        'env_key = "SCRIPTED_KEY", request_max_retries = 0}',
        *(f'projects.{json.dumps(path)}.trust_level = "trusted"' for path in trusted),
    ]
    _write(home / ".codex/config.toml", "\n".join(lines) + "\n")
    return {"SCRIPTED_KEY": KEY}


def _gemini(home, url, trusted):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    _write(home / ".gemini/settings.json", settings)
    _write(home / ".gemini/trustedFolders.json", dict.fromkeys(trusted, "TRUST_FOLDER"))
    return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY, "GEMINI_CLI_NO_RELAUNCH": "true"}


def _opencode(home, url, trusted):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": {name: {"cost": {"input": 1, "output": 2}} for name in ("usual", "other-model")},
    }
    settings = {"model": "scripted/usual", "share": "disabled", "provider": {"scripted": provider}}
    _write(home / ".config/opencode/opencode.json", settings)
    switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    return {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches} | {
        "npm_config_offline": "true"
    }


def _grok(home, url, trusted):
    lines = [
        "cli.auto_update = false",
        "features = {telemetry = false, remote_fetch = false}",
        f'endpoints.models_base_url = "{url}/v1"',
        'models.default = "usual"',
        *(
            f'model.{name} = {{model = "{name}", base_url = "{url}/v1", env_key = "XAI_API_KEY"}}'
            for name in ("usual", "other-model")
        ),
    ]
    _write(home / ".grok/config.toml", "\n".join(lines) + "\n")
    folders = (
        f"folders.{json.dumps(path)} = {{trusted = true, decided_at = 0}}\n" for path in trusted
    )
    _write(home / ".grok/trusted_folders.toml", "".join(folders))
    return {"XAI_API_KEY": KEY, "GROK_TELEMETRY_ENABLED": "0", "GROK_DISABLE_AUTOUPDATER": "1"}


def _claude_subscription(variables, home, url):
    del variables["ANTHROPIC_API_KEY"]
    variables["CLAUDE_CODE_OAUTH_TOKEN"] = KEY


def _codex_with_chatgpt(variables, home, url):
    lines = [
        f'openai_base_url = "{url}/v1"',
        f'chatgpt_base_url = "{url}/backend-api"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "features = {plugins = false, apps = false, enable_request_compression = false}",
    ]
    _write(home / ".codex/config.toml", "\n".join(lines) + "\n")
    account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": KEY}
    token = _unsigned_token({"exp": 4_000_000_000, "https://api.openai.com/auth": account})
    tokens = {"id_token": token, "access_token": token, "refresh_token": KEY, "account_id": KEY}
    login = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2099-01-01T00:00:00Z"}
    _write(home / ".codex/auth.json", login)
    del variables["SCRIPTED_KEY"]


def _unsigned_token(claims):
    parts = [json.dumps({"alg": "none"}), json.dumps(claims), KEY]
    return ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)


def _opencode_on_openai(variables, home, url):
    provider = {"options": {"baseURL": f"{url}/v1"}}
    settings = {"model": "openai/gpt-5", "share": "disabled", "provider": {"openai": provider}}
    _write(home / ".config/opencode/opencode.json", settings)
    variables["OPENAI_API_KEY"] = KEY


_USE_VENDOR = {
    "claude": _claude_subscription,
    "codex": _codex_with_chatgpt,
    "opencode": _opencode_on_openai,
}
_CONFIGURE = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
    "grok": _grok,
}
