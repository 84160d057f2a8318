"""A project's files as evidence: their digests, documents, plan and signatures."""
