"""One piece of work at a time, on a thread of its own, so that the service's loop never waits."""

import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from porch.errors import PorchError


class Background:
    def __init__(self, when_done: Callable[[], None]) -> None:
        self._when_done = when_done
        self._idle = threading.Event()
        self._idle.set()

    @property
    def is_busy(self) -> bool:
        return not self._idle.is_set()

    def start(self, work: Callable[[], None]) -> None:
        self._idle.clear()
        threading.Thread(target=self._do, args=(work,)).start()

    def wait(self) -> None:
        self._idle.wait()

    def _do(self, work: Callable[[], None]) -> None:
        try:
            with suppress(KeyboardInterrupt):
                work()
        finally:
            self._idle.set()
            self._when_done()


@contextmanager
def handling_errors(handle: Callable[[PorchError], None]) -> Iterator[None]:
    """Nothing that goes wrong in the block ends the service, a fault of porch's own included."""
    try:
        yield
    except PorchError as error:
        handle(error)
    except OSError as error:
        handle(PorchError(f"{error}."))
    except Exception:
        handle(PorchError(f"porch failed:\n{traceback.format_exc()}"))
