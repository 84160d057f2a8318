"""Lists a key for evidence in a bench's repository."""

SIGNERS = ".codev/allowed_signers"


def line_for(key, options='namespaces="porch-evidence"', name="porch@example.invalid"):
    return f"{name} {options} {key.with_suffix('.pub').read_text()}"


def sign_evidence(bench, name="evidence-key", also=""):
    """List a new key, with the lines in `also`. Give porch its private half, and return that."""
    key = bench.make_key(name)
    bench.commit({SIGNERS: line_for(key) + also})
    bench.env["PORCH_EVIDENCE_KEY"] = str(key)
    return key
