"""Judges a world from git and the file system alone."""
