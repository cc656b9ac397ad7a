# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The folder that the tasks of one playbook share. The engine's package runfolder defines its files."""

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

JOURNAL = "journal"

# The path and the key, if a hawser command has made the folder or this fork previews one task. Forks inherit them.
_given: dict[str, Any] = {}


def adopt() -> None:
    """Takes over the folder of the hawser command that started this process, if one did."""
    if made := os.environ.pop("HAWSER_RUN_FOLDER", ""):
        pipe = os.open(os.path.join(made, "key"), os.O_RDONLY | os.O_NONBLOCK)
        _given.update(path=made, key=os.read(pipe, 1024), owned=True)
        os.close(pipe)


def is_owned() -> bool:
    return bool(_given.get("owned"))


def path(name: str = "") -> str:
    if _given:
        return os.path.join(_given["path"], name)
    own = os.path.join(internals.run_folder(), "hawser")
    os.makedirs(own, mode=0o700, exist_ok=True)
    return os.path.join(own, name)


def _key() -> bytes:
    # Each process makes its authkey at random when it starts, and its forks inherit it. It is never on disk.
    return _given.get("key") or hashlib.sha256(b"hawser" + multiprocessing.current_process().authkey).digest()


def key_of(name: str) -> bytes:
    return hmac.digest(_key(), name.encode(), "sha256")


def text(content: bytes) -> str:
    return base64.b64encode(content).decode()


def describe() -> dict[str, Any]:
    """Returns the folder as an engine on the controller opens it."""
    return {"path": path(), "key": text(_key()), "owned": is_owned()}


def add_preview() -> dict[str, Any]:
    """Makes and describes a folder for the preview of one task of a real run."""
    return {"path": tempfile.mkdtemp(prefix="task-", dir=path()), "key": text(os.urandom(32))}


def enter_preview(preview: dict[str, Any]) -> None:
    _given.update(path=preview["path"], key=base64.b64decode(preview["key"]), owned=False)


def remove_preview(preview: dict[str, Any]) -> None:
    shutil.rmtree(preview["path"], ignore_errors=True)


def lock(name: str) -> BinaryIO:
    """Opens a file once no other task has it. Closing it lets the next one in."""
    file = open(path(name), "a+b")  # noqa: SIM115
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def append_to_journal(lines: bytes) -> None:
    """Takes no lock, since one write to the end of a file is not mixed with another."""
    with open(path(JOURNAL), "ab", buffering=0) as file:
        if file.write(lines) != len(lines):
            raise OSError("the disk is full")


def mark_refusal() -> None:
    lock("refused").close()


def has_refusal() -> bool:
    return os.path.exists(path("refused"))


def mark_skipped() -> None:
    """Tells the later tasks of a preview that they may not find what this one would have made."""
    lock("skipped").close()


def has_skipped() -> bool:
    return os.path.exists(path("skipped"))


def mark_chance() -> None:
    """Says that a preview has met something that is otherwise in each run."""
    lock("chance").close()


def has_chance(preview: dict[str, Any] | None = None) -> bool:
    return os.path.exists(os.path.join(preview["path"] if preview else path(), "chance"))


def _stage_end(host: str) -> str:
    return "stage-end" + (hashlib.sha256(host.encode()).hexdigest()[:16] if host else "")


def mark_stage_end(host: str) -> None:
    for name in (_stage_end(host), _stage_end("")):
        lock(name).close()


def has_stage_end(host: str = "") -> bool:
    """Tells whether a task of a host, or of any, has ended the stage."""
    return os.path.exists(path(_stage_end(host)))


def await_owners_end() -> None:
    with open(path("owner"), "rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH)


def remove() -> None:
    """Waits for the engines that are finishing a write, which hold the journal's lock."""
    with contextlib.suppress(FileNotFoundError), lock(JOURNAL):
        shutil.rmtree(path(), ignore_errors=True)
