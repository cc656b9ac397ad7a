# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Tells the engine about the playbook run that a task belongs to, and stores what the engine adds to that run.

An engine on the controller opens the shared run folder itself. An engine on a managed host cannot, so the files that
it needs are sent with the request, and its additions come back with the result.
"""

from __future__ import annotations

import base64
import contextlib
import hashlib
import os
from collections.abc import Callable, Mapping
from typing import Any, BinaryIO

from ansible.errors import AnsibleError

from . import engine, internals, run_folder
from .process_state import STATE

Send = Callable[[dict[str, Any]], dict[str, Any]]

PLAN_FILES = [f"plan-{number}" for number in range(128)]


def plan_path() -> str:
    """Returns the path of the approved plan that this run applies or is compared with, or ""."""
    return os.environ.get("HAWSER_PLAN", "")


def makes_or_applies_plan() -> bool:
    return bool(plan_path() or os.environ.get("HAWSER_PLAN_OUT"))


def needs_complete_journal() -> bool:
    """Returns whether the run has a plan or a history, so that it must stop rather than go on unobserved."""
    return makes_or_applies_plan() or STATE.history is not None


def host_state_name(account: str) -> str:
    """Returns the name of the file in which the tasks of one user on one host share their state."""
    return "host-" + hashlib.sha256(account.encode()).hexdigest()[:16]


def has_changed_when_false(task: Any) -> bool:
    """Returns whether a task has a literal `changed_when: false`."""
    conditions = task.changed_when if isinstance(task.changed_when, list) else [task.changed_when]
    return any(str(condition).strip().lower() in ("false", "no") for condition in conditions)


def describe_run(
    task: Any, variables: Mapping[str, Any], host: str = "local", is_module: bool = False
) -> dict[str, Any]:
    """Returns the `run` part of a request, which tells the engine the run's mode, plan and shared folder."""
    checking, planned = bool(variables.get("ansible_check_mode")), makes_or_applies_plan()
    if planned and not STATE.is_plan_callback_enabled:
        raise AnsibleError("A plan needs its callback: add hawser.k8s.plan to ANSIBLE_CALLBACKS_ENABLED.")
    if os.environ.get("HAWSER_HISTORY") and is_module and not task.check_mode and not STATE.is_plan_callback_enabled:
        raise AnsibleError("HAWSER_HISTORY needs its callback: add hawser.k8s.plan to ANSIBLE_CALLBACKS_ENABLED.")
    run: dict[str, Any] = {
        "host_state": host_state_name(host),
        "directory": str(variables.get("playbook_dir", "")),
        "planning": checking and planned,
        "approved": bool(plan_path()),
    }
    if checking:
        run["read_only"] = os.environ.get("HAWSER_READ_ONLY", "")
    if checking and (planned or task is None or task.check_mode):
        run["preview"] = "all" if planned else os.environ.get("HAWSER_PREVIEW") or "writes"
        run["always_check"] = task is not None and internals.forces_check_mode(task)
    if is_module:
        run |= {"no_log": bool(task.no_log), "changed_when_false": has_changed_when_false(task)}
    if is_module and STATE.history:
        run["history"] = STATE.history.settings_for_call()
    if STATE.recorder:
        run |= STATE.recorder.begin_call(is_module)
    try:
        run["folder"] = run_folder.describe()
    except (AnsibleError, OSError):
        if planned or STATE.recorder:
            raise
    return run


def describe_shadow(action: Any, variables: Mapping[str, Any], writes: bool) -> dict[str, Any]:
    """Returns the part of a request that locates the preview's shadow folder for an action's host, or for the
    controller if `action` is None.
    """
    shadow_folder = STATE.locate_shadow(action, variables, writes) if STATE.locate_shadow else None
    may_miss_files = bool(STATE.locate_shadow) and (
        run_folder.has_skipped_task() or bool(shadow_folder and shadow_folder.is_partial)
    )
    return {"shadow": shadow_folder and shadow_folder.describe(), "after_skipped": may_miss_files}


def send_with_run_files(run: dict[str, Any], send: Send, in_background: bool, in_check_mode: bool) -> dict[str, Any]:
    """Sends a request, with the run folder's files, to an engine that cannot open that folder itself."""
    run = {**run, "is_async": in_background}
    if not run.get("folder"):
        return engine.unpack_run_updates(send(run))
    run = {**run, "folder": {"refused": run_folder.has_plan_refusal()}}
    carried = {name: _read(name) for name in PLAN_FILES} if run["approved"] else {}
    # Record the call first, so that if no result arrives, the journal still shows that the engine may have written.
    if STATE.recorder and "label" in run:
        call = {"remote": True, "step": run["step"], "task": run["task"], "check": in_check_mode}
        STATE.recorder.record_call(run["label"], call)
        carried[run_folder.JOURNAL] = {
            "key": run_folder.to_base64(run_folder.encryption_key_for(f"{run_folder.JOURNAL} {run['label']}"))
        }
    # Ansible stores an async request on the host's disk, so it must not contain the keys to files that hold secrets.
    if in_background:
        return engine.unpack_run_updates(
            send({**run, "host_state": "", "folder": {**run["folder"], "carried": carried}})
        )
    return _send_with_state_files(run, send, carried)


def _send_with_state_files(run: dict[str, Any], send: Send, carried: dict[str, Any]) -> dict[str, Any]:
    """Sends a request with the host's state and the previewed writes of the clusters that the host has used.

    If the engine answers that it needs another cluster's previewed writes, the request is sent again with them.
    """
    wanted = run_folder.path(run["host_state"] + ".wants")
    while True:
        with open(wanted, "a+", encoding="ascii") as file, contextlib.ExitStack() as locks:
            file.seek(0)
            held = {
                name: locks.enter_context(run_folder.open_locked(name)) for name in sorted(set(file.read().split()))
            }
            carried |= {name: _content(name, state) for name, state in held.items()}
            # This file is copied and not kept locked, so that other tasks for the host can run meanwhile.
            carried[run["host_state"]] = _read(run["host_state"])
            result = engine.unpack_run_updates(send({**run, "folder": {**run["folder"], "carried": carried}}))
            updates = result.get("hawser_run", {})
            _store_updates(updates, held, carried.__contains__)
            missing = updates.pop("missing", "")
            if missing in carried or not missing.removeprefix("preview-").isalnum():
                return result
            file.write(missing + "\n")


def _read(name: str) -> dict[str, str]:
    with run_folder.open_locked(name) as file:
        return _content(name, file)


def _content(name: str, file: BinaryIO) -> dict[str, str]:
    file.seek(0)
    return {
        "key": run_folder.to_base64(run_folder.encryption_key_for(name)),
        "content": run_folder.to_base64(file.read()),
    }


def _store_updates(updates: dict[str, Any], held: Mapping[str, BinaryIO], is_expected: Callable[[str], Any]) -> None:
    if updates.get("refused"):
        run_folder.mark_plan_refusal()
    if updates.get("stops_run"):
        run_folder.mark_lock_missing()
    if updates.get("drew"):
        run_folder.mark_nondeterministic()
    for name, addition in sorted(updates.pop("additions", {}).items()):
        if name == run_folder.JOURNAL:
            run_folder.append_to_journal(base64.b64decode(addition))
        elif is_expected(name):
            with contextlib.nullcontext(held[name]) if name in held else run_folder.open_locked(name) as file:
                file.write(base64.b64decode(addition))


def take_run_updates(result: dict[str, Any]) -> dict[str, Any]:
    """Removes the engine's private `hawser_run` key from a result, stores its additions, and returns its content."""
    updates: dict[str, Any] = engine.unpack_run_updates(result).pop("hawser_run", {})
    # An async job's additions to the plan arrive only now, with the result of async_status.
    _store_updates(updates, {}, PLAN_FILES.__contains__)
    return updates
