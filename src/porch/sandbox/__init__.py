"""Confines builders, reviewers, and all that runs code which they could have written."""
