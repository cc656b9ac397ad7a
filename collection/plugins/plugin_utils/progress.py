# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Prints progress lines, such as what a task is waiting for, while the task is still running."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from ansible.utils.display import Display

from .engine import PROGRESS_PREFIX
from .internals import display_on_stderr

POLL_SECONDS = 3
Show = Callable[[str], None]


def printer_for(host: str) -> Show:
    """Returns a function that prints one of the engine's progress lines with the host's name."""

    def show(line: str) -> None:
        # Progress goes to standard error, because a program may be parsing standard output, and Ansible buffers
        # standard output in a pipe until the task ends.
        display_on_stderr(f"waiting: [{host}] {line.removeprefix(PROGRESS_PREFIX).strip()}")

    return show


@contextlib.contextmanager
def follow_remote_file(action: Any, show: Show) -> Iterator[str]:
    """Yields the path of a progress file on the managed host, and shows the file's new lines until the context ends.

    Ansible returns a remote command's output only when it has finished, so a forked child polls the file. That is
    safe only with the ssh and local connections, which start a new process for each command. With any other
    connection the path is "".
    """
    task = action.task
    may_wait = task.action.endswith(("helm", "_scale", "_drain")) or any("wait" in option for option in task.args)
    if task.no_log or task.async_val or not may_wait or action.connection.transport not in ("ssh", "local"):
        yield ""
        return
    path = f"/tmp/hawser-progress-{os.urandom(16).hex()}"
    readable, writable = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            _poll(action, path, writable)
        finally:
            # SIGKILL keeps the child from running the exit handlers and the remaining code of its parent.
            os.kill(os.getpid(), signal.SIGKILL)
    os.close(writable)

    def relay() -> None:
        with open(readable, encoding="utf-8") as lines:
            for line in lines:
                show(line)

    threading.Thread(target=relay, daemon=True).start()
    try:
        yield path
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _poll(action: Any, path: str, pipe: int) -> None:
    parent, shown = os.getppid(), 0
    # The child must not print, because being killed while printing would leave Ansible's display queue locked.
    Display().verbosity = 0
    time.sleep(POLL_SECONDS)
    while os.getppid() == parent:
        printed = action.run_command(f"cat {path}")["stdout"]
        lines = [line for line in printed.splitlines() if line.startswith(PROGRESS_PREFIX)]
        for line in lines[shown:]:
            os.write(pipe, line.encode() + b"\n")
        shown = max(shown, len(lines))
        time.sleep(POLL_SECONDS)
