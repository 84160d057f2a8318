"""Auditing a project from a fresh clone."""


def audit_clone(bench, *more, branch="builder/pir-1", status, detached=False):
    """As CI does it: only the branch is checked out, with no private directory or identity."""
    bench.commit(root=bench.root / ".builders/pir-1")
    clone = bench.top / f"clone-{len(list(bench.top.glob('clone-*')))}"
    bench.git("clone", "-q", "-b", branch, bench.root, clone)
    if detached:
        bench.git("checkout", "-q", "--detach", cwd=clone)
    report = bench.porch(
        "audit", "--json", *more, cwd=clone, env={"HOME": str(clone)}, status=status
    ).json()
    assert bench.git("status", "--porcelain", cwd=clone) == ""
    return report["projects"][0]
