"""Builders and reviewers at work on a project: their prompts, turns and replies."""
