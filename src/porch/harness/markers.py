"""The variables that each built-in CLI sets in its shell, which a nested agent must not inherit.

They stand apart from the harnesses, since every check needs them and should not load all five.
"""

CODEX_LAUNCH_ID = "PORCH_CODEX_LAUNCH"

MARKERS: dict[str, tuple[str, ...]] = {
    "claude": (
        "CLAUDECODE",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_CHILD_NOTES_DIR",
        "CLAUDE_CODE_EXECPATH",
        # With these two, a process can send messages to the outer conversation.
        "CLAUDE_CODE_MESSAGING_SOCKET",
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
        "CLAUDE_CODE_SESSION_ATTENDED",
        "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
        "CLAUDE_EFFORT",
        "CLAUDE_PID",
        "AI_AGENT",
    ),
    "codex": (
        "CODEX_THREAD_ID",
        "CODEX_SESSION_ID",
        "CODEX_TOOL_CALL_ID",
        "CODEX_APPLY_PATCH_PRESERVE_LINE_ENDINGS",
        "CODEX_MANAGED_BY_NPM",
        "CODEX_MANAGED_PACKAGE_ROOT",
        "CODEX_CI",
        "CODEX_VERSION",
        "CODEX_SANDBOX",
        "CODEX_SANDBOX_NETWORK_DISABLED",
        CODEX_LAUNCH_ID,
    ),
    "gemini": ("GEMINI_CLI", "GEMINI_CLI_IN_SHELL"),
    "opencode": ("OPENCODE", "OPENCODE_PID", "OPENCODE_PRINT_LOGS", "OPENCODE_LOG_LEVEL", "AGENT"),
    "grok": ("GROK_AGENT", "GROK_SESSION_ID", "GROK_FOLDER_TRUST"),
}
