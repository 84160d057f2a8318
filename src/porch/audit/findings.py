"""Adds to the gaps or the notes of an audit."""


def add_once(findings: list[str], finding: str) -> None:
    """The local base and the remote's usually show the same."""
    if finding not in findings:
        findings.append(finding)
