"""The command line: parse, call one action or view, render."""
