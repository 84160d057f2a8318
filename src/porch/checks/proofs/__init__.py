"""Finds out, by running them, whether a change's passing tests can be believed."""
