"""The variables that each built-in CLI sets in its shell, which a nested agent must not inherit.

They stand apart from the harnesses, since every check needs them and should not load all five.
"""

CODEX_LAUNCH_ID = "PORCH_CODEX_LAUNCH"

MARKERS: dict[str, tuple[str, ...]] = {
    "claude": (
        "CLAUDECODE",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_PID",
        "AI_AGENT",
    ),
    "codex": (
        "CODEX_THREAD_ID",
        "CODEX_SESSION_ID",
        "CODEX_CI",
        "CODEX_VERSION",
        "CODEX_SANDBOX",
        "CODEX_SANDBOX_NETWORK_DISABLED",
        CODEX_LAUNCH_ID,
    ),
    "gemini": ("GEMINI_CLI", "GEMINI_CLI_IN_SHELL"),
    "opencode": ("OPENCODE", "OPENCODE_PID", "AGENT"),
    "grok": ("GROK_AGENT", "GROK_SESSION_ID", "GROK_FOLDER_TRUST"),
}
