"""Runs providers inside a network namespace, each call in the environment that comes with it."""

import os
import pickle
import sys
import time
import traceback

from porch import process
from porch.config.model import ForgeSetting
from porch.errors import PorchError
from porch.forge.detect import hosted_forge


def main():
    while sys.stdin.buffer.peek():
        env, setting, remotes, patience, method, arguments = pickle.load(sys.stdin.buffer)
        os.environ.clear()
        os.environ.update(env)
        pauses = []

        def pause(seconds, pauses=pauses, patience=patience):
            pauses.append(seconds)
            time.sleep(seconds * patience)

        process.pause = pause
        try:
            forge = hosted_forge(ForgeSetting.model_validate(setting), remotes, "origin", {})
            result = getattr(forge, method)(*arguments)
        except PorchError as error:
            result = error
        except Exception:
            result = AssertionError(traceback.format_exc())
        pickle.dump((result, pauses), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
