# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""All that the collection uses of Ansible's private API, which can change in any release.

Each name is needed on ansible-core 2.16 to 2.22, unless other versions are given beside it. Where a
name is missing, a public way is taken if there is one; otherwise the task fails and says what to do.
"""

from __future__ import annotations

import contextlib
import importlib
import multiprocessing
from collections.abc import Callable, Iterator
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import ConnectionBase
from ansible.utils.display import Display

from .catalog import MODULES, VERSION


def _need(owner: Any, name: str) -> Any:
    try:
        return getattr(importlib.import_module(owner) if isinstance(owner, str) else owner, name)
    except (AttributeError, ImportError):
        pass
    raise AnsibleError(
        f"This ansible-core has no {name}, which hawser.k8s {VERSION} needs for this task. "
        "Upgrade Hawser and run 'hawser collection install', or use ansible-core 2.16 to 2.22."
    )


def preload(**plugins: str) -> None:
    """Loads a plugin of each kind that is given. Without it, Ansible loads them when it needs them."""
    with contextlib.suppress(AnsibleError, AttributeError, TypeError):
        for kind, name in plugins.items():
            _need("ansible.plugins.loader", f"{kind}_loader").get(name, class_only=True)


def run_folder() -> str:
    """Returns a folder that every fork shares, and that goes when the playbook ends."""
    return str(_need("ansible.constants", "DEFAULT_LOCAL_TMP"))


def run_is_check() -> bool:
    """Tells a callback, which has no variables, whether the run is --check."""
    return bool(_need("ansible.context", "CLIARGS").get("check"))


def _find_module(action: str, collections: list[str] | None) -> Any:
    find = _need(_need("ansible.plugins.loader", "module_loader"), "find_plugin_with_context")
    return find(action, collection_list=collections, ignore_deprecated=True)


def _by_own_name(action: str) -> str | None:
    """Returns the full name of one of our modules, going only by how a task spells it."""
    collection, _, name = action.rpartition(".")
    if name not in MODULES or collection not in ("", "hawser.k8s", "kubernetes.core"):
        return None
    return f"{collection or 'kubernetes.core'}.{name}"


def routed_module(action: str, collections: list[str] | None = None) -> str | None:
    """Follows redirects to a module that Hawser serves, and returns its full name."""
    try:
        found = _find_module(action, collections)
        return str(_need(found, "resolved_fqcn")) if _need(found, "action_plugin") == "hawser.k8s.run" else None
    except AnsibleError:  # Without the loader, a module can still be told by its own name.
        return _by_own_name(action)


def reaches_real_module(action: str, collections: list[str] | None = None) -> bool:
    """Tells whether a task would run a module of the real kubernetes.core."""
    try:
        name = str(_need(_find_module(action, collections), "resolved_fqcn"))
    except AnsibleError:
        name = action
    return name.startswith("kubernetes.core.") and routed_module(action, collections) is None


def always_checks(task: Any) -> bool:
    """Tells whether a task, or a block or play round it, says `check_mode: true`, as far as can be told."""
    part, play = task, getattr(getattr(task, "_parent", None), "_play", None)
    while part is not None:
        written = getattr(part, "_ds", None)
        if isinstance(written, dict) and "check_mode" in written:
            return written["check_mode"] is True
        part, play = (part._parent, play) if getattr(part, "_parent", None) else (play, None)
    return False


def around_actions(around: Callable[[Any, Callable[[], Any]], Any]) -> None:
    """Has each action run through around, with its task, after the task's condition and arguments are rendered."""
    executor = _need("ansible.executor.task_executor", "TaskExecutor")
    get_handler = _need(executor, "_get_action_handler_with_module_context")

    def get_wrapped_handler(*args: Any, **kwargs: Any) -> Any:
        handler, context = get_handler(*args, **kwargs)
        run = handler.run
        handler.run = lambda *args, **kwargs: around(_need(handler, "_task"), lambda: run(*args, **kwargs))
        return handler, context

    executor._get_action_handler_with_module_context = get_wrapped_handler


def after_async_status(take: Callable[[dict[str, Any]], Any]) -> None:
    """Gives take each result of an async job as it comes from the host, before no_log or masking can alter it."""
    execute = _need(ActionBase, "_execute_module")

    def execute_and_take(action: Any, *args: Any, **kwargs: Any) -> Any:
        result = execute(action, *args, **kwargs)
        if "async_status" in str(kwargs.get("module_name")):
            take(result)
        return result

    ActionBase._execute_module = execute_and_take


def on_uncompiled_templates(note: Callable[[Any], None]) -> None:
    """Up to 2.18, Ansible answers a template that is one variable with a number or a boolean without Jinja."""
    template = importlib.import_module("ansible.template")
    if not hasattr(template, "trust_as_template"):
        render = template.Templar.template

        def note_and_render(templar: Any, variable: Any, *args: Any, **kwargs: Any) -> Any:
            if isinstance(variable, str) and variable.startswith("{{"):
                note(variable)
            return render(templar, variable, *args, **kwargs)

        template.Templar.template = note_and_render


def _blocks_in(parts: list[Any]) -> Iterator[Any]:
    for part in parts:
        if hasattr(part, "rescue"):
            yield part
            yield from _blocks_in([*part.block, *part.rescue, *part.always])


def tasks_in(parts: list[Any]) -> list[Any]:
    """Returns the tasks of a list of tasks and blocks, at any depth."""
    return [
        task
        for part in parts
        for task in (tasks_in([*part.block, *part.rescue, *part.always]) if hasattr(part, "rescue") else [part])
    ]


def on_blocks(note: Callable[[Any], None]) -> None:
    """Gives note each block that the run may enter, also those of roles and included files."""
    block = _need("ansible.playbook.block", "Block")
    keep_tagged = _need(block, "filter_tagged_tasks")

    def keep_tagged_and_note(*args: Any, **kwargs: Any) -> Any:
        kept = keep_tagged(*args, **kwargs)
        for one in _blocks_in([kept]):
            note(one)
        return kept

    block.filter_tagged_tasks = keep_tagged_and_note


def includes_of(task: Any) -> Iterator[Any]:
    """Yields the tasks that have included a task, the nearest first."""
    while (task := getattr(task, "_parent", None)) is not None:
        if not hasattr(task, "rescue"):
            yield task


def running_task() -> Any:
    """Returns the task in whose fork a lookup runs, or None."""
    return getattr(multiprocessing.current_process(), "_task", None)


def repeats(task: Any) -> bool:
    """Tells whether a task may run its action more than once."""
    return bool(task.loop or task.loop_with or task.until or task.retries)


def expected_module() -> tuple[str, str] | None:
    """Guesses, in a new fork, which of our modules it will run on the controller, and in which folder."""
    worker: Any = multiprocessing.current_process()
    try:
        task, folder = worker._task, worker._loader.get_basedir()
        name, ours = task.action.rpartition(".")[2], _by_own_name(task.action)
        connection = worker._task_vars.get("ansible_connection", task.connection)
        local = task.delegate_to == "localhost" if task.delegate_to else connection == "local"
        return (name, folder) if ours and local and not task.become and not task.async_val else None
    except AttributeError:
        return None


def display_on_stderr(line: str) -> None:
    """Has the main process print a line. In a fork, ansible-runner's Display garbles the job's events."""
    if send := getattr(getattr(Display(), "_final_q", None), "send_display", None):
        send("display", line, stderr=True)
    else:
        Display().display(line, stderr=True)


def written_arguments(task: Any) -> list[Any]:
    """Returns the mappings, and templates of mappings, that the task itself gives as arguments."""
    try:
        parser = _need("ansible.parsing.mod_args", "ModuleArgsParser")
        written = dict(parser(task_ds=_need(task, "get_ds")(), collection_list=task.collections).parse()[1])
    except AnsibleError:
        return []  # Then an option that a group also gives is taken for the group's.
    return [written.pop("_variable_params", None), written.pop("_raw_params", None), written]


def loader_of(plugin: Any) -> Any:
    return _need(plugin, "_loader")


def read_file(loader: Any, path: str) -> bytes:
    """Returns a file's content, decrypted if it is in a vault."""
    if hasattr(loader, "_get_file_contents"):
        return bytes(loader._get_file_contents(path)[0])
    decrypted = loader.get_real_file(path)  # The public way, which takes a temporary file.
    try:
        with open(decrypted, "rb") as file:
            return file.read()
    finally:
        loader.cleanup_tmp_file(decrypted)


def outcome_part(outcome: Any, name: str) -> Any:
    """Returns the result, task or host of what a callback is given. They are private up to 2.18."""
    return getattr(outcome, name) if hasattr(outcome, name) else _need(outcome, f"_{name}")


class Action(ActionBase):
    _supports_async = True

    @property
    def task(self) -> Any:
        return _need(self, "_task")

    @property
    def connection(self) -> Any:
        return _need(self, "_connection")

    @property
    def templar(self) -> Any:
        return _need(self, "_templar")

    def module_name(self) -> str:
        if module := routed_module(self.task.action, self.task.collections):
            return module
        raise AnsibleError(
            f"hawser.k8s {VERSION} cannot tell which of its modules {self.task.action} stands for. "
            "Write the module's own name in the task, such as kubernetes.core.k8s_info."
        )

    def is_local(self) -> bool:
        # Network connections set _remote_is_local. Without it, the engine is started through the connection.
        return self.connection.transport == "local" or getattr(self.connection, "_remote_is_local", False)

    def can_pipe(self) -> bool:
        """Tells whether a command's standard input can be reached. Only a terminal is in the way."""
        connection = self.connection
        if not connection.has_pipelining or getattr(connection, "_is_tty_requested", bool)():  # From 2.19.
            return False
        if not connection.become:
            return True
        # Pipelining may be off because sudo demands a terminal; su always does.
        if connection.become.require_tty or not hasattr(self, "_is_pipelining_enabled"):
            return False
        return bool(self._is_pipelining_enabled("new"))

    def run_command(self, command: str, stdin: bytes | None = None) -> dict[str, Any]:
        return dict(_need(self, "_low_level_execute_command")(command, in_data=stdin))

    def run_module(self, name: str, args: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        wrap_async = self.task.async_val and not self.connection.has_native_async
        execute = _need(self, "_execute_module")
        return dict(execute(module_name=name, module_args=args, task_vars=task_vars, wrap_async=wrap_async))

    def upload(self, source: str, name: str) -> str:
        """Copies a file to the task's temporary folder on the host, and returns its path there."""
        shell = _need(self.connection, "_shell")
        folder = shell.tmpdir or _need(self, "_make_tmp_path")()
        path = str(shell.join_path(folder, name))
        _need(self, "_transfer_file")(source, path)
        _need(self, "_fixup_perms2")((folder, path), execute=False)
        return path

    def render(self, source: str, overrides: dict[str, Any], newline: str, **settings: Any) -> Any:
        template = importlib.import_module("ansible.template")
        if hasattr(template, "trust_as_template"):  # The public way, from 2.19.
            overrides = {**overrides, "newline_sequence": newline}
            templar = self.templar.copy_with_new_env(**settings)
            return templar.template(template.trust_as_template(source), escape_backslashes=False, overrides=overrides)
        environment = _need(template, "AnsibleEnvironment")  # It gives text, also with jinja2_native.
        templar = self.templar.copy_with_new_env(environment, newline_sequence=newline, **settings)
        return _need(templar, "do_template")(source, escape_backslashes=False, overrides=overrides)


class StatelessConnection(ConnectionBase):
    @property
    def play_context(self) -> Any:
        return _need(self, "_play_context")

    def _connect(self) -> StatelessConnection:
        self._connected = True
        return self

    def close(self) -> None:
        self._connected = False
