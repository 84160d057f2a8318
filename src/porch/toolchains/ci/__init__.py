"""Reads the commands of a repository's CI workflows, to compare them with porch's."""
