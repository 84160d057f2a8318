"""The life of a project, with no I/O.

`machine.apply` is the only code that changes a project's position. `steps.next_step` says what is due.
"""
