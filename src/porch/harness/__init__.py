"""Agent CLIs ("harnesses"): one provider each, behind `base.Harness`, and one launcher.

`registry` chooses a harness, `launcher` starts it, and `transcript` reads what it prints.
To add one, write a module like `grok.py` and give it a line in `providers.BUILT_IN`.
"""
