"""Learns from test runners which tests and lines ran, with no change to the project."""
