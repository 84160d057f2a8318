"""Checks: finding the commands, making a checkout runnable, running them, and judging the evidence."""
