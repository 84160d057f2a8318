"""Protocols: their language, where they are found, and how settings adjust them."""
