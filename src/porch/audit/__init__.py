"""Verifies a record against the content and the base branch."""
