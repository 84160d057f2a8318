"""Mixes porch's commands and kills with everyday git acts, and judges what comes of them.

    .venv/bin/python -m benchmarks.simulation --steps 20000 --seed 1 --jobs 2

A run is made of many short worlds. Each has a repository, several projects and, as a rule, a remote
and a second clone. A step is one porch command, one act of a person, or one turn of the builder.
What is done in the middle of a command, such as a second merge, is part of that command's step.

    world.py       makes a world
    acts/          chooses what the user, the agent and the second clone do
    forking.py     runs one porch command, and kills or pauses it
    playing.py     carries out steps, and calls the judge between them
    judge/         the rules; it imports nothing of porch
    reducing.py    cuts a failing world down to the steps that matter

The seed fixes every choice. The clock is real, so commit ids differ from run to run.
"""
