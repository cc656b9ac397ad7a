# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The run folder, a temporary folder in which the tasks of one playbook run share state.

The Go package internal/process/runfolder defines the files in it.
"""

from __future__ import annotations

import base64
import contextlib
import fcntl
import hashlib
import hmac
import multiprocessing
import os
import shutil
import tempfile
from typing import Any, BinaryIO

from . import internals
from .process_state import STATE, GivenRunFolder

JOURNAL = "journal"


def adopt_from_cli() -> None:
    """Uses the run folder of the `hawser playbook` command, if that command started Ansible."""
    if made := os.environ.pop("HAWSER_RUN_FOLDER", ""):
        pipe = os.open(os.path.join(made, "key"), os.O_RDONLY | os.O_NONBLOCK)
        STATE.given_run_folder = GivenRunFolder(made, os.read(pipe, 1024), is_owned_by_cli=True)
        os.close(pipe)


def is_owned_by_cli() -> bool:
    """Returns whether `hawser playbook` created the run folder, and so will read it when Ansible has ended."""
    return bool(STATE.given_run_folder and STATE.given_run_folder.is_owned_by_cli)


def path(name: str = "") -> str:
    """Returns the path of a file in the run folder, or of the folder itself."""
    if STATE.given_run_folder:
        return os.path.join(STATE.given_run_folder.path, name)
    own = os.path.join(internals.ansible_temp_folder(), "hawser")
    os.makedirs(own, mode=0o700, exist_ok=True)
    return os.path.join(own, name)


def _key() -> bytes:
    if STATE.given_run_folder and STATE.given_run_folder.key:
        return STATE.given_run_folder.key
    # multiprocessing gives Ansible's main process a random authkey, which its workers inherit. A key derived from it is
    # shared by all tasks and is never written to disk.
    return hashlib.sha256(b"hawser" + multiprocessing.current_process().authkey).digest()


def encryption_key_for(name: str) -> bytes:
    """Derives the key of one file, so that a managed host can be given that key and not the key of the whole run."""
    return hmac.digest(_key(), name.encode(), "sha256")


def to_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def describe() -> dict[str, Any]:
    """Returns the run folder's path and key in the form that a request to an engine on the controller needs."""
    return {"path": path(), "key": to_base64(_key()), "owned": is_owned_by_cli()}


def create_task_preview() -> dict[str, Any]:
    """Creates a separate run folder for previewing one task in the middle of a real run, and returns its path and
    key.
    """
    return {"path": tempfile.mkdtemp(prefix="task-", dir=path()), "key": to_base64(os.urandom(32))}


def enter_task_preview(preview: dict[str, Any]) -> None:
    """Makes this process use a run folder from create_task_preview in place of the real run's."""
    STATE.given_run_folder = GivenRunFolder(preview["path"], base64.b64decode(preview["key"]), is_owned_by_cli=False)


def remove_task_preview(preview: dict[str, Any]) -> None:
    shutil.rmtree(preview["path"], ignore_errors=True)


def open_locked(name: str) -> BinaryIO:
    """Opens a file of the run folder under an exclusive lock, which is held until the file is closed."""
    file = open(path(name), "a+b")  # noqa: SIM115
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def append_to_journal(lines: bytes) -> None:
    """Appends to the journal without a lock, because the kernel does not interleave single writes in append mode."""
    with open(path(JOURNAL), "ab", buffering=0) as file:
        if file.write(lines) != len(lines):
            raise OSError("the disk is full")


def mark_plan_refusal() -> None:
    """Records that the approved plan has refused a task or a write, so that later tasks know of it."""
    open_locked("refused").close()


def has_plan_refusal() -> bool:
    return os.path.exists(path("refused"))


def mark_lock_missing() -> None:
    """Records that the run cannot get its history's lock or has lost it, so that no further task starts."""
    open_locked("lock-missing").close()


def is_lock_missing() -> bool:
    return os.path.exists(path("lock-missing"))


def mark_task_skipped() -> None:
    """Records that the preview has skipped a task, so later tasks may not find what that task would have created."""
    open_locked("skipped").close()


def has_skipped_task() -> bool:
    return os.path.exists(path("skipped"))


def mark_nondeterministic() -> None:
    """Records that the preview has used a value that differs in each run, such as a random number or the time."""
    open_locked("chance").close()


def is_nondeterministic(preview: dict[str, Any] | None = None) -> bool:
    return os.path.exists(os.path.join(preview["path"] if preview else path(), "chance"))


def _stage_end_file(host: str) -> str:
    return "stage-end" + (hashlib.sha256(host.encode()).hexdigest()[:16] if host else "")


def mark_stage_end(host: str) -> None:
    for name in (_stage_end_file(host), _stage_end_file("")):
        open_locked(name).close()


def has_stage_end(host: str = "") -> bool:
    """Returns whether a task of the given host has ended the current stage. With no host, any host counts."""
    return os.path.exists(path(_stage_end_file(host)))


def wait_for_cli_exit() -> None:
    """Blocks until the `hawser playbook` command ends, which releases its lock on the file `owner`."""
    with open(path("owner"), "rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH)


def remove() -> None:
    """Removes the run folder, after waiting for engines that hold the journal's lock while they finish a write."""
    with contextlib.suppress(FileNotFoundError), open_locked(JOURNAL):
        shutil.rmtree(path(), ignore_errors=True)
