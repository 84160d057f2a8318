"""All that a caller can do. Each action takes the caller, and returns a typed result."""
