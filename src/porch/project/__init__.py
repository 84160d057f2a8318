"""One project: where it is, its record, its private files and its guard."""
