"""The page of `porch serve` and `porch up`. Like the CLI, it only parses, calls and renders."""
