"""A thread that works while there is work, and can be paused between two rounds."""

import threading
from collections.abc import Callable


class Background:
    """Calls `work` again and again while `has_work()`. Its error is raised in the caller."""

    def __init__(self, work: Callable[[], None], has_work: Callable[[], bool]) -> None:
        self._work, self._has_work = work, has_work
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._pausing = False
        self._error: BaseException | None = None

    def wake(self) -> None:
        """Starts the thread if need be, and makes it look for work."""
        self.raise_error()
        with self._changed:
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="collector", daemon=True)
                self._thread.start()
            self._changed.notify_all()

    def wait_until(self, done: Callable[[], bool]) -> None:
        with self._changed:
            while self._error is None and not done():
                self._changed.wait(timeout=0.1)  # `done` may also watch something outside
        self.raise_error()

    def pause(self) -> None:
        """Returns once the thread has ended. An error of its own is kept for later."""
        if self._thread is None:
            return
        with self._changed:
            self._pausing = True
            self._changed.notify_all()
        self._thread.join()
        self._thread, self._pausing = None, False

    def raise_error(self) -> None:
        if self._error is not None:
            self.pause()
            error, self._error = self._error, None
            raise error

    def _run(self) -> None:
        while self._error is None:
            with self._changed:
                self._changed.wait_for(lambda: self._pausing or self._has_work())
                if self._pausing:
                    return
            try:
                self._work()
            except BaseException as error:
                self._error = error
            with self._changed:
                self._changed.notify_all()
