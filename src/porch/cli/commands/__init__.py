"""One module a command, named as it is typed. `main.py` loads only the one that is used."""
