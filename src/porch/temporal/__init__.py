"""Talks to a Temporal server. It knows names and commit ids; everything else stays in git."""
