"""All that a caller can see. Nothing here changes a record or prints."""
