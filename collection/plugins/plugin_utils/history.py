# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Keeps the locks of a run's history in between the tasks, and has the run's record completed at its end.

Each task's engine records its own writes. A lock that a task on the controller has taken is kept by the `hawser
playbook` command or, without that command, by one engine that lasts as long as the run. A lock that was taken on a
managed host is kept from there, through a copy of the task's worker.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import signal
import time
from collections.abc import Callable
from typing import Any

from ansible.utils.display import Display

from . import engine, internals, passwords, run_context, run_folder
from .background import BackgroundWork

SETTINGS_FILE = "history.json"
RENEW_INTERVAL_SECONDS = 10
FINISH_TIMEOUT_SECONDS = 120


def settings_from_cli() -> dict[str, Any] | None:
    """Returns the history that `hawser playbook apply` has named, if that command started Ansible."""
    if not run_folder.is_owned_by_cli() or not os.path.exists(run_folder.path(SETTINGS_FILE)):
        return None
    with open(run_folder.path(SETTINGS_FILE), encoding="utf-8") as file:
        settings: dict[str, Any] = json.load(file)
    return settings


class History:
    """The history of one run. It is created in Ansible's main process, and workers inherit it."""

    def __init__(self, settings: dict[str, Any], is_kept_by_cli: bool) -> None:
        """`settings` is Go's run.HistorySettings."""
        self._settings = settings
        self._background = BackgroundWork()
        self._keeper: engine.EngineProcess | None = None
        if not is_kept_by_cli:
            self._keeper = engine.EngineProcess("hawser", None)
            self._keeper.send_without_waiting(self._request("keep", {"folder": run_folder.describe()}))
        if not internals.is_check_run():
            internals.wrap_lookup("password", self._remember_passwords)

    def settings_for_call(self) -> dict[str, Any]:
        """Returns the settings for one module call, with a name that sorts the calls by their start."""
        return {**self._settings, "call": f"{time.time_ns():020}-{os.urandom(4).hex()}"}

    def _request(self, action: str, run: dict[str, Any], **details: Any) -> bytes:
        call = {"action": action, **details}
        return engine.encode_request("internal", "history", call=call, run={**run, "history": self._settings})

    def _ask(self, action: str, **details: Any) -> dict[str, Any]:
        run = {"folder": run_folder.describe(), "host_state": run_context.host_state_name("local")}
        return engine.run("history", self._request(action, run, **details))

    def _remember_passwords(self, terms: list[Any], lookup: Callable[[list[Any]], Any]) -> Any:
        """Runs the password lookup, so that a recorded run's report masks its results even if the run is killed."""
        drawn = passwords.look_up_and_record(terms, lookup)
        self._ask("remember secrets", secrets=passwords.long_ones(drawn))
        return drawn

    @staticmethod
    def lock_before_async(
        action: Any, name: str, request: dict[str, Any], run: dict[str, Any], task_vars: dict[str, Any]
    ) -> None:
        """Takes the lock for a task in the foreground, because nothing could keep a lock that its async job takes.

        If that fails, the job fails in the same way, and reports it.
        """
        only_locks = {key: run[key] for key in ("folder", "host_state", "directory")}
        only_locks |= {"approved": False, "history": {**run["history"], "only_locks": True}}
        limit, action.task.async_val = action.task.async_val, 0
        try:
            run_context.take_run_updates(action.call(name, {**request, "check": True}, only_locks, task_vars))
        finally:
            action.task.async_val = limit
        run["history"]["lock_timeout"] = 0  # The wait is over.

    def keep_lock_on_host(self, action: Any, task_vars: dict[str, Any], host_state: str, lock: dict[str, Any]) -> None:
        """Keeps a lock that a task has taken on its host, unless another task's worker already does."""
        with run_folder.open_locked("keeper-" + hashlib.sha256(lock["cluster"].encode()).hexdigest()) as marker:
            if marker.tell() > 0:
                return
            marker.write(b"kept")

        def keep() -> None:
            while not self._background.wait_for_end(RENEW_INTERVAL_SECONDS):
                # The host may be rebooting. Each write proves for itself that the run still has the lock.
                with contextlib.suppress(Exception):
                    if self._send_to_host(action, task_vars, host_state, "renew on host", lock=lock).get("lost"):
                        run_folder.mark_lock_missing()
            signal.alarm(FINISH_TIMEOUT_SECONDS)
            try:
                conclusion = self._ask("conclude", lock=lock)["conclusion"]
                result = self._send_to_host(
                    action, task_vars, host_state, "finish on host", lock=lock, conclusion=conclusion
                )
            except Exception as error:
                result = {"failed": True, "msg": f"cannot complete the history from its host: {error}"}
            self._background.send_message(json.dumps({key: result.get(key) for key in ("failed", "msg", "recorded")}))

        self._background.fork_worker(keep)

    def _send_to_host(
        self, action: Any, task_vars: dict[str, Any], host_state: str, what: str, **details: Any
    ) -> dict[str, Any]:
        from . import managed_host

        def send(run: dict[str, Any]) -> dict[str, Any]:
            return managed_host.run(
                action, "history", self._request(what, run, **details), task_vars, action.is_local()
            )

        action.reconnect()
        run = {"folder": run_folder.describe(), "host_state": host_state, "approved": False}
        return run_context.send_with_run_files(run, send, in_background=False, in_check_mode=False)

    def finish(self) -> None:
        """Completes the run's record in each cluster whose lock is kept from here, and releases those locks."""
        if self._keeper:
            self._keeper.terminate()
        lines = self._background.end(FINISH_TIMEOUT_SECONDS)
        results = [json.loads(line) for line in lines or ()]
        if lines is None:
            results.append({"failed": True, "msg": "a host has not completed the history in time"})
        if self._keeper:
            results.append(self._ask("finish"))
        recorded = [line for result in results for line in result.get("recorded") or ()]
        for line in dict.fromkeys(recorded or [result["unrecorded"] for result in results if "unrecorded" in result]):
            Display().display(line, stderr=True)
        for result in results:
            if result.get("failed"):
                Display().warning(f"hawser.k8s.plan: {result['msg']}; the run can still be undone")
