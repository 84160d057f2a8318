"""The life of a project, with no I/O.

`machine.apply` is the only code that changes a project's position, and `steps.next_step` says
what is due. Both read a `Position` (the record alone) or a `Situation` (the record and the files).
"""
