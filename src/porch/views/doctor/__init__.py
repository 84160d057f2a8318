"""Looks at everything that a run needs, and changes nothing."""
