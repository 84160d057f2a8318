"""Carries out what the engine says is due. `loop.py` is the whole of a run."""
