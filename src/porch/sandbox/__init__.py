"""Confines builders, reviewers, and all that runs code which they could have written.

`sandbox` decides what a command may see and write, and describes that as a `base.SandboxSpec`.
A provider (`bwrap`, `container`) turns the description into a command line.
"""
