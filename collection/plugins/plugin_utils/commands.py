# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Has the engine run a task's command against an endpoint: in a plan's preview, and under the plan's guard."""

from __future__ import annotations

import contextlib
import os
import shlex
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from . import engine, folder, internals, shared
from .calls import EngineAction

Result = dict[str, Any]

SHELL = "ansible.builtin.shell"
MODULES = {"ansible.builtin.command", SHELL}
OTHER_RUNNERS = {"ansible.builtin.raw", "ansible.builtin.script", "ansible.builtin.expect"}
OPTIONS = ("chdir", "creates", "removes", "stdin", "stdin_add_newline", "strip_empty_ends", "expand_argument_vars")


class LeftToAnsible(Exception):
    """Says why the engine has not run a task."""

    def __init__(self, reason: str, must_not_run: bool = False, names_write: bool = False) -> None:
        super().__init__(reason)
        self.must_not_run = must_not_run  # In a preview, it is skipped even with check_mode: false.
        self.names_write = names_write


def _arguments(action: EngineAction, module: str) -> dict[str, Any]:
    given = {name: value for name, value in action.task.args.items() if value is not None}
    texts = [given.pop(name) for name in ("_raw_params", "cmd", "argv") if given.get(name) or given.pop(name, None)]
    shell = given.pop("executable", None) or action.default_shell()
    uses_shell = given.pop("_uses_shell", False) or module == SHELL
    if len(texts) != 1 or set(given) - set(OPTIONS):
        raise LeftToAnsible("its options are not known")
    if isinstance(texts[0], list) and not uses_shell:
        return given | {"argv": [str(word) for word in texts[0]]}
    if not isinstance(texts[0], str):
        raise LeftToAnsible("its command is not a text")
    try:
        return given | ({"script": texts[0], "shell": shell} if uses_shell else {"argv": shlex.split(texts[0])})
    except ValueError as error:
        raise LeftToAnsible("its quotes do not match") from error


def text_of(task: Any) -> str:
    command = task.args.get("_raw_params") or task.args.get("cmd") or task.args.get("argv") or ""
    return " ".join(map(str, command)) if isinstance(command, list) else str(command)


def names_write(action: EngineAction, module: str) -> bool:
    """Tells whether a task of one of the OTHER_RUNNERS holds a verb of kubectl, oc or helm that writes."""
    task, loader = action.task, internals.loader_of(action)
    text = text_of(task) or str(task.args.get("command") or "")
    if module.endswith(".script") and text.split():
        with contextlib.suppress(AnsibleError, OSError):  # The task itself reports a file that is missing.
            path = loader.path_dwim_relative_stack(task.get_search_path(), "files", text.split()[0])
            text += "\n" + internals.read_file(loader, path).decode(errors="replace")
    request = engine.encode("internal", "command", args={"script": text, "shell": "/bin/sh", "read_only": True})
    return bool(engine.run("command", request, loader.get_basedir()).get("names_write"))


def run(action: EngineAction, module: str, task_vars: dict[str, Any], handles_failure: bool) -> Result:
    task, args = action.task, _arguments(action, module)
    # It is first read on the controller, so a host gets no engine for a command that is not known.
    directory = internals.loader_of(action).get_basedir()
    is_preview = bool(task_vars.get("ansible_check_mode"))
    runs_for_real = is_preview and not task.check_mode
    state = {"folder": folder.describe(), "read_only": os.environ.get("HAWSER_READ_ONLY", "")} if runs_for_real else {}
    request = engine.encode("internal", "command", args=args | {"read_only": True}, run=state)
    read = engine.run("command", request, directory)
    names_write = bool(read.get("names_write"))
    # As with k8s_exec, check_mode: false holds for a command in a pod only beside changed_when: false.
    must_not_run = names_write or bool(read.get("may_write")) and not shared.never_changes(task)
    must_not_run |= bool(read.get("needs_new_pod") or read.get("needs_more_than_reads"))
    if read.get("failed") or read.get("left"):
        raise LeftToAnsible(read.get("left") or read["msg"], must_not_run, names_write)
    if not is_preview and not read["uses_cluster"]:
        raise LeftToAnsible("")
    args["may_skip"] = bool(task.check_mode) and (bool(task.until) or not handles_failure)
    try:
        return call(action, "command", args, task_vars, bool(read["writes_files"]))
    except LeftToAnsible as left:
        left.must_not_run |= must_not_run
        left.names_write = names_write
        raise


def call(action: EngineAction, name: str, args: dict[str, Any], task_vars: dict[str, Any], writes: bool) -> Result:
    """Calls one of the engine's plugins that start an endpoint."""
    task, layers, limit = action.task, action.task.environment, action.task.async_val
    request = {"args": args, "check": bool(task.check_mode), "environment": action.environment()}
    if task_vars.get("ansible_check_mode"):
        task.async_val = 0  # A job in the background could not reach the preview's memory.
    try:
        run = shared.describe(task, task_vars, action.account(task_vars), is_module=True)
        run |= shared.describe_shadow(action, task_vars, writes)
        result = action.call(name, request, run, task_vars, "internal")
    except AnsibleConnectionFailure:
        raise
    except AnsibleError as error:  # The engine has not started.
        result = {"left": str(error)}
    finally:
        task.environment = layers if not task.async_val else task.environment
    if shared.conclude(result).get("assumed") and task.until:
        task.until = [True]  # Nothing will change while a preview waits.
    if "left" in result:
        task.async_val, task.environment = limit, layers
        raise LeftToAnsible(result["left"], bool(result.get("discarded")))
    for stream in ("stdout", "stderr"):
        if isinstance(result.get(stream), str):
            result[f"{stream}_lines"] = result[stream].splitlines()
    if limit != task.async_val and not task.poll:
        return _as_job(action, result, limit, task_vars)
    return result


def _as_job(action: EngineAction, result: Result, limit: int, task_vars: dict[str, Any]) -> Result:
    """Starts a job that only gives a result, for the later task that asks for it."""
    action.task.async_val = limit
    arguments = {"command": "cat", "request": engine.to_json(result)}
    job: Result = action.run_module("hawser.k8s.internal.relay", arguments, task_vars)
    return job
