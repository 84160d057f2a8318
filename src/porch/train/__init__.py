"""The merge train: tests approved projects together, and lands them in order."""
