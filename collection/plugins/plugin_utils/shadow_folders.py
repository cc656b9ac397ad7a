# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Chooses where each user's shadow folder is on each host, and removes those folders when the preview ends.

A shadow folder holds the files that a preview writes, and lies in its host's temporary folder. Its name identifies
the controller and the run, so that a later run can remove the folders that a killed run has left behind.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from . import host_scripts, run_folder
from .background import BackgroundWork

PREFIX = "hawser-shadow-"
SHADOW_LIST_FILE = "shadows"  # This file in the run folder has a line for each host and user that has a shadow folder.
REMOVAL_TIMEOUT_SECONDS = 60  # How many seconds to wait for shadow folders to be removed.


class ShadowFolder(NamedTuple):
    """The path of one user's shadow folder on one host, and that user's ID."""

    dir: str
    owner: int
    # Another user on the same host also has a shadow folder, so this folder may lack some of the preview's files.
    is_partial: bool = False

    def describe(self) -> dict[str, Any]:
        return {"dir": self.dir, "owner": self.owner}


def _controller_id() -> str:
    """Returns an ID for this machine, boot and PID namespace. Runs with the same ID can check each other's PIDs."""
    namespace = ""
    with contextlib.suppress(OSError), open("/proc/sys/kernel/random/boot_id", encoding="ascii") as boot:
        namespace = boot.read() + os.readlink("/proc/self/ns/pid")
    return hashlib.sha256(f"{os.uname().nodename} {namespace}".encode()).hexdigest()[:8]


def _has_ended(name: str) -> bool:
    """Returns whether a shadow folder belongs to a run on this controller whose process no longer exists."""
    controller, _, rest = name.removeprefix(PREFIX).partition("-")
    try:
        os.kill(int(rest.partition("-")[0]), 0)
    except ProcessLookupError:
        return controller == _controller_id()
    except (OSError, ValueError, OverflowError):
        pass
    return False


def _abandoned(temporary: str, names: Iterable[str], old: Iterable[str], owner: int) -> list[str]:
    """Returns the user's shadow folders that no run needs any more.

    There is no way to check on another controller's run, so its folder counts as abandoned once it is a day old.
    """
    own = [name for name in names if name.startswith(PREFIX) and name.partition(".")[0].endswith(f"-{owner}")]
    return [f"{temporary}/{name}" for name in own if name in old or _has_ended(name)]


def _parse_shadow_list(printed: str) -> tuple[int, str, list[str], list[str]]:
    """Parses the output of host_scripts.list_shadows into the user's ID, the temporary folder, the names of all shadow
    folders in it, and the names of those that are more than a day old.
    """
    lines = [line.strip() for line in printed.rpartition(host_scripts.SHADOW_LIST_MARKER)[2].strip().splitlines()]
    if len(lines) < 2 or not lines[0].isdigit() or not lines[1].startswith("/"):
        raise AnsibleError("its host has no POSIX shell, or no temporary folder")
    return int(lines[0]), lines[1], lines[2:], [line[2:] for line in lines[2:] if line.startswith("./")]


def _run_here(command: str) -> str:
    return subprocess.run(command, shell=True, capture_output=True, text=True, check=False).stdout


def remove_abandoned_on_controller() -> None:
    """Removes the shadow folders that killed runs have left on the controller."""
    with os.scandir(tempfile.gettempdir()) as entries:
        if not any(entry.name.startswith(PREFIX) for entry in entries):
            return
    user, temporary, names, old = _parse_shadow_list(_run_here(host_scripts.list_shadows(tempfile.gettempdir())))
    _run_here(host_scripts.remove_shadows(_abandoned(temporary, names, old, user)))


class ShadowFolders:
    """The shadow folders of one preview. It is created in Ansible's main process, and workers inherit it."""

    def __init__(self) -> None:
        self._name = f"{PREFIX}{_controller_id()}-{os.getpid()}-{os.urandom(8).hex()}"
        self.controller = self._folder_in(os.path.realpath(tempfile.gettempdir()), os.geteuid())
        self._background = BackgroundWork()
        self._remover = subprocess.Popen(
            f"cat; {host_scripts.remove_shadows([self.controller.dir])}",
            shell=True,
            stdin=self._background.open_until_end,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def _folder_in(self, temporary: str, owner: int) -> ShadowFolder:
        return ShadowFolder(f"{temporary.rstrip('/')}/{self._name}-{owner}", owner)

    def has_any_shadow(self) -> bool:
        return os.path.isdir(self.controller.dir) or os.path.exists(run_folder.path(SHADOW_LIST_FILE))

    def folder_for(self, action: Any, task_vars: Mapping[str, Any], writes: bool) -> ShadowFolder | None:
        """Returns the shadow folder for a task's host and user.

        For a task that only reads on a managed host, it returns None until some task has written a file.
        """
        if action is None or action.runs_engine_as_child():
            return self._mark_if_partial(self.controller, "")
        if not writes and not self.has_any_shadow():
            return None
        machine = "" if action.is_local() else action.target_host(task_vars)
        account = hashlib.sha256(action.account_name(task_vars).encode()).hexdigest()[:16]
        with run_folder.open_locked(SHADOW_LIST_FILE + account) as file:
            file.seek(0)
            known = [json.loads(line) for line in file]
            shadow_folder = ShadowFolder(*known[0]["place"]) if known else self._find(action)
            if starts := writes and not any(line["removed"] for line in known):
                with run_folder.open_locked(SHADOW_LIST_FILE) as shadow_list:
                    shadow_list.write(json.dumps([machine, shadow_folder.owner]).encode() + b"\n")
                self._remove_later(action, shadow_folder)
            if starts or not known:
                file.write(json.dumps({"place": shadow_folder, "removed": starts}).encode() + b"\n")
        return self._mark_if_partial(shadow_folder, machine)

    def _mark_if_partial(self, shadow_folder: ShadowFolder, machine: str) -> ShadowFolder:
        writers = [["", self.controller.owner]] if os.path.isdir(self.controller.dir) else []
        if os.path.exists(run_folder.path(SHADOW_LIST_FILE)):
            with run_folder.open_locked(SHADOW_LIST_FILE) as shadow_list:
                shadow_list.seek(0)
                writers += [json.loads(line) for line in shadow_list]
        is_partial = any(where == machine and owner != shadow_folder.owner for where, owner in writers)
        return ShadowFolder(shadow_folder.dir, shadow_folder.owner, is_partial)

    def _find(self, action: Any) -> ShadowFolder:
        """Chooses the shadow folder on a task's host, and removes abandoned folders there.

        With become, root shares the folder of the login user. Any other user gets a separate folder.
        """
        owner, temporary, names, old = _parse_shadow_list(
            action.run_command(host_scripts.list_shadows(""), become=False)["stdout"]
        )
        if action.connection.become:
            other = _parse_shadow_list(action.run_command(host_scripts.list_shadows("/tmp"))["stdout"])
            if other[0] not in (0, owner):
                owner, temporary, names, old = other
        if abandoned := _abandoned(temporary, names, old, owner):
            action.run_command(host_scripts.remove_shadows(abandoned))
        return self._folder_in(temporary, owner)

    def _remove_later(self, action: Any, shadow_folder: ShadowFolder) -> None:
        """Removes a host's shadow folder when the run ends."""

        def remove() -> None:
            self._background.wait_for_end()
            signal.alarm(REMOVAL_TIMEOUT_SECONDS)
            action.reconnect()
            action.run_command(host_scripts.remove_shadows([shadow_folder.dir]))

        self._background.fork_worker(remove)

    def remove(self) -> None:
        """Tells the cleanup processes to remove every shadow folder, and waits for them."""
        if self._background.end(REMOVAL_TIMEOUT_SECONDS) is None:
            Display().warning(f"A host may still have the preview's folder {self._name}; the next run removes it.")
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._remover.wait(REMOVAL_TIMEOUT_SECONDS)
