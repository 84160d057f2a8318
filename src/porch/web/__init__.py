"""The gate page, `porch serve`. Like the CLI, it only parses, calls and renders."""
