# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Keeps copies of a task's worker process running until the end of the run.

Only a worker has its task's connection and passwords, so work that must reach a managed host after the task has ended
is done in such a copy.
"""

from __future__ import annotations

import os
import select
import signal
import time
from collections.abc import Callable

from ansible.utils.display import Display


class BackgroundWork:
    """A group of background processes. It is created in Ansible's main process, and workers inherit it."""

    def __init__(self) -> None:
        # The background processes wait for the first pipe to close, which happens even if Ansible is killed. The second
        # pipe carries their messages, and closes when they have all exited.
        self.open_until_end, self._running = os.pipe()
        reader, self._working = os.pipe()
        self._messages = reader

    def fork_worker(self, work: Callable[[], None]) -> None:
        """Calls `work` in a detached copy of this worker."""
        if child := os.fork():
            os.waitpid(child, 0)
            return
        try:
            os.setsid()  # A new session keeps Ctrl-C from killing the background process.
            if os.fork() == 0:
                _release_inherited_files(keep={self.open_until_end, self._working})
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                # The background process must not print, because Ansible's display queue is closed.
                Display().verbosity = 0
                work()
        finally:
            # SIGKILL keeps the child from running the exit handlers and the remaining code of its parent.
            os.kill(os.getpid(), signal.SIGKILL)

    def wait_for_end(self, seconds: float | None = None) -> bool:
        """Waits in a background process, and returns whether the run has ended."""
        return bool(select.select([self.open_until_end], [], [], seconds)[0])

    def send_message(self, line: str) -> None:
        """Passes a line from a background process to Ansible's main process."""
        os.write(self._working, line.encode() + b"\n")

    def end(self, seconds: float) -> list[str] | None:
        """Tells the background processes that the run has ended, and returns their messages once they have exited.

        It returns None if that takes longer than `seconds`.
        """
        os.close(self._running)
        os.close(self._working)
        received, deadline = b"", time.monotonic() + seconds
        while select.select([self._messages], [], [], max(0, deadline - time.monotonic()))[0]:
            if not (more := os.read(self._messages, 4096)):
                return received.decode().splitlines()
            received += more
        return None


def _release_inherited_files(keep: set[int]) -> None:
    """Releases the inherited pipes and locks, for which other processes may be waiting.

    Each descriptor is pointed at /dev/null and not closed, because Python objects still refer to its number.
    """
    nothing = os.open(os.devnull, os.O_RDWR)
    for number in {int(name) for name in os.listdir("/dev/fd")} - keep:
        os.dup2(nothing, number)
