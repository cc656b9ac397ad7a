# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Has the engine run `command` and `shell` tasks, so that it sees what kubectl, oc and helm write.

The engine points those programs at its endpoint, a local proxy for the API server. In a preview the endpoint records
their writes without making them. In the real run it refuses writes that the approved plan does not have.
"""

from __future__ import annotations

import contextlib
import os
import shlex
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from . import engine, internals, run_context, run_folder
from .engine_action import EngineAction

Result = dict[str, Any]

SHELL = "ansible.builtin.shell"
MODULES = {"ansible.builtin.command", SHELL}
UNINTERCEPTED_MODULES = {"ansible.builtin.raw", "ansible.builtin.script", "ansible.builtin.expect"}
OPTIONS = ("chdir", "creates", "removes", "stdin", "stdin_add_newline", "strip_empty_ends", "expand_argument_vars")


class CannotInterceptError(Exception):
    """Raised when the engine cannot run a task, so that Ansible must handle it. The message gives the reason."""

    def __init__(self, reason: str, must_not_run: bool = False, contains_write: bool = False) -> None:
        super().__init__(reason)
        # If this is true, a preview skips the task even if it has `check_mode: false`.
        self.must_not_run = must_not_run
        self.contains_write = contains_write


class NoClusterUsedError(CannotInterceptError):
    """Raised in a real run for a command that never contacts a cluster. Ansible may run it without any check."""


def _arguments(action: EngineAction, module: str) -> dict[str, Any]:
    given = {name: value for name, value in action.task.args.items() if value is not None}
    texts = [given.pop(name) for name in ("_raw_params", "cmd", "argv") if given.get(name) or given.pop(name, None)]
    shell = given.pop("executable", None) or action.default_shell()
    uses_shell = given.pop("_uses_shell", False) or module == SHELL
    if len(texts) != 1 or set(given) - set(OPTIONS):
        raise CannotInterceptError("its options are not known")
    if isinstance(texts[0], list) and not uses_shell:
        return given | {"argv": [str(word) for word in texts[0]]}
    if not isinstance(texts[0], str):
        raise CannotInterceptError("its command is not a text")
    try:
        return given | ({"script": texts[0], "shell": shell} if uses_shell else {"argv": shlex.split(texts[0])})
    except ValueError as error:
        raise CannotInterceptError("its quotes do not match") from error


def command_text(task: Any) -> str:
    command = task.args.get("_raw_params") or task.args.get("cmd") or task.args.get("argv") or ""
    return " ".join(map(str, command)) if isinstance(command, list) else str(command)


def contains_write_command(action: EngineAction, module: str) -> bool:
    """Returns whether a raw, script or expect task contains a kubectl, oc or helm command that writes."""
    task, loader = action.task, internals.data_loader(action)
    text = command_text(task) or str(task.args.get("command") or "")
    if module.endswith(".script") and text.split():
        # If the script is missing, the task itself will report that.
        with contextlib.suppress(AnsibleError, OSError):
            path = loader.path_dwim_relative_stack(task.get_search_path(), "files", text.split()[0])
            text += "\n" + internals.read_decrypted(loader, path).decode(errors="replace")
    request = engine.encode_request("internal", "command", args={"script": text, "shell": "/bin/sh", "read_only": True})
    return bool(engine.run("command", request, loader.get_basedir()).get("names_write"))


def run(action: EngineAction, module: str, task_vars: dict[str, Any], handles_failure: bool) -> Result:
    """Runs a command or shell task in the engine, or raises CannotInterceptError."""
    task, args = action.task, _arguments(action, module)
    # The command is parsed on the controller first, so that no engine is installed on a managed host for a command that
    # the engine cannot run.
    directory = internals.data_loader(action).get_basedir()
    is_preview = bool(task_vars.get("ansible_check_mode"))
    runs_for_real = is_preview and not task.check_mode
    state = (
        {"folder": run_folder.describe(), "read_only": os.environ.get("HAWSER_READ_ONLY", "")} if runs_for_real else {}
    )
    request = engine.encode_request("internal", "command", args=args | {"read_only": True}, run=state)
    read = engine.run("command", request, directory)
    contains_write = bool(read.get("names_write"))
    # A command that runs in a pod could change anything. As with k8s_exec, a preview runs it only if the task has both
    # `check_mode: false` and `changed_when: false`.
    must_not_run = contains_write or bool(read.get("may_write")) and not run_context.has_changed_when_false(task)
    must_not_run |= bool(read.get("needs_new_pod") or read.get("needs_more_than_reads"))
    if read.get("failed") or read.get("left"):
        raise CannotInterceptError(read.get("left") or read["msg"], must_not_run, contains_write)
    if not is_preview and not read["uses_cluster"]:
        raise NoClusterUsedError("it does not use a cluster")
    if not run_context.makes_or_applies_plan() and (not read["writes"] or task.async_val):
        raise CannotInterceptError("a history needs only writes, and nothing could keep an async job's lock")
    args["may_skip"] = bool(task.check_mode) and (bool(task.until) or not handles_failure)
    try:
        return call_engine(action, "command", args, task_vars, bool(read["writes_files"]))
    except CannotInterceptError as error:
        error.must_not_run |= must_not_run
        error.contains_write = contains_write
        raise


def call_engine(
    action: EngineAction, name: str, args: dict[str, Any], task_vars: dict[str, Any], writes: bool
) -> Result:
    """Calls the engine's internal plugin `command` or `module`, which runs a program against the local API proxy."""
    task, layers, limit = action.task, action.task.environment, action.task.async_val
    request = {"args": args, "check": bool(task.check_mode), "environment": action.environment()}
    if task_vars.get("ansible_check_mode"):
        # Run in the foreground, because an async job cannot read or add to the writes that the preview remembers.
        task.async_val = 0
    try:
        run = run_context.describe_run(task, task_vars, action.account_name(task_vars), is_module=True)
        run |= run_context.describe_shadow(action, task_vars, writes)
        result = action.call(name, request, run, task_vars, "internal")
    except AnsibleConnectionFailure:
        raise
    except AnsibleError as error:  # The engine could not be started, so the command has not run.
        result = {"left": str(error)}
    finally:
        task.environment = layers if not task.async_val else task.environment
    if run_context.take_run_updates(result).get("assumed") and task.until:
        # The cluster does not change during a preview, so retrying until it does would only time out.
        task.until = [True]
    if "left" in result:
        task.async_val, task.environment = limit, layers
        raise CannotInterceptError(result["left"], bool(result.get("discarded")))
    for stream in ("stdout", "stderr"):
        if isinstance(result.get(stream), str):
            result[f"{stream}_lines"] = result[stream].splitlines()
    if limit != task.async_val and not task.poll:
        return _return_as_async_job(action, result, limit, task_vars)
    return result


def _return_as_async_job(action: EngineAction, result: Result, limit: int, task_vars: dict[str, Any]) -> Result:
    """Starts an async job that only prints a finished result, because a later async_status task needs a job ID."""
    action.task.async_val = limit
    arguments = {"command": "cat", "request": engine.to_json(result)}
    job: Result = action.run_module("hawser.k8s.internal.relay", arguments, task_vars)
    return job
