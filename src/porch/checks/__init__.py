"""Checks: finding their commands, making a checkout runnable, and running them."""
