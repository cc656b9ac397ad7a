# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Every use of Ansible's private API, kept in one file because that API can change in any release.

Each private name is needed on ansible-core 2.16 to 2.22, unless a comment gives other versions. If a name is
missing, the code falls back to a public API where one exists. Otherwise the task fails with advice to upgrade.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import multiprocessing
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import ConnectionBase
from ansible.utils.display import Display

from .catalog import MODULES, VERSION

AnyAction = TypeVar("AnyAction", bound="ActionAdapter")


def _require(owner: Any, name: str) -> Any:
    try:
        return getattr(importlib.import_module(owner) if isinstance(owner, str) else owner, name)
    except (AttributeError, ImportError):
        pass
    raise AnsibleError(
        f"This ansible-core has no {name}, which hawser.k8s {VERSION} needs for this task. "
        "Upgrade Hawser and run 'hawser collection install', or use ansible-core 2.16 to 2.22."
    )


def preload_plugins(**plugins: str) -> None:
    """Loads plugins early to save time later, for example with shell="sh". Failures are ignored."""
    with contextlib.suppress(AnsibleError, AttributeError, TypeError):
        for kind, name in plugins.items():
            _require("ansible.plugins.loader", f"{kind}_loader").get(name, class_only=True)


def ansible_temp_folder() -> str:
    """Returns Ansible's local temporary folder, which all workers share and Ansible removes when the playbook ends."""
    return str(_require("ansible.constants", "DEFAULT_LOCAL_TMP"))


def is_check_run() -> bool:
    """Returns whether ansible-playbook was given --check. Callbacks need this, as they cannot read
    ansible_check_mode.
    """
    return bool(_require("ansible.context", "CLIARGS").get("check"))


def has_persistent_fact_cache() -> bool:
    """Returns whether a fact cache keeps facts after the run has ended."""
    return not str(_require("ansible.constants", "CACHE_PLUGIN")).endswith("memory")


def _find_module(action: str, collections: list[str] | None) -> Any:
    find = _require(_require("ansible.plugins.loader", "module_loader"), "find_plugin_with_context")
    return find(action, collection_list=collections, ignore_deprecated=True)


def _module_from_spelling(action: str) -> str | None:
    """Returns the full name of a Hawser module from the way a task spells it, without asking Ansible's loader."""
    collection, _, name = action.rpartition(".")
    if name not in MODULES or collection not in ("", "hawser.k8s", "kubernetes.core"):
        return None
    return f"{collection or 'kubernetes.core'}.{name}"


def resolve_hawser_module(action: str, collections: list[str] | None = None) -> str | None:
    """Returns the full name of the module that an action resolves to if Hawser serves that module, and otherwise
    None.
    """
    try:
        found = _find_module(action, collections)
        return str(_require(found, "resolved_fqcn")) if _require(found, "action_plugin") == "hawser.k8s.run" else None
    except AnsibleError:  # If the loader's private API has changed, the module can still be recognised by its name.
        return _module_from_spelling(action)


def runs_real_kubernetes_core(action: str, collections: list[str] | None = None) -> bool:
    """Returns whether a task would run a module of the real kubernetes.core, and so bypass Hawser."""
    try:
        name = str(_require(_find_module(action, collections), "resolved_fqcn"))
    except AnsibleError:
        name = action
    return name.startswith("kubernetes.core.") and resolve_hawser_module(action, collections) is None


def forces_check_mode(task: Any) -> bool:
    """Returns whether a task, or a block or play around it, has a literal `check_mode: true`."""
    part, play = task, getattr(getattr(task, "_parent", None), "_play", None)
    while part is not None:
        written = getattr(part, "_ds", None)
        if isinstance(written, dict) and "check_mode" in written:
            return written["check_mode"] is True
        part, play = (part._parent, play) if getattr(part, "_parent", None) else (play, None)
    return False


def wrap_actions(around: Callable[[Any, Any, dict[str, Any], Callable[[], Any]], Any]) -> None:
    """Patches Ansible to call around(task, handler, task_vars, run) for each action, after templating its arguments."""
    executor = _require("ansible.executor.task_executor", "TaskExecutor")
    get_handler = _require(executor, "_get_action_handler_with_module_context")

    def get_wrapped_handler(*args: Any, **kwargs: Any) -> Any:
        handler, context = get_handler(*args, **kwargs)
        run = handler.run

        def run_around(*args: Any, **kwargs: Any) -> Any:
            return around(_require(handler, "_task"), handler, kwargs["task_vars"], lambda: run(*args, **kwargs))

        handler.run = run_around
        return handler, context

    executor._get_action_handler_with_module_context = get_wrapped_handler


class TaskFailure(NamedTuple):
    message: str
    is_ignored: bool


def _message_of_failure(item: Any) -> Any:
    if isinstance(item, dict):
        return item.get("failed") and item.get("msg")
    return getattr(item, "failed", None) and item.msg


def on_task_end(counts_as_skipped: Callable[[Any, TaskFailure | None], bool]) -> None:
    """Patches Ansible to call `counts_as_skipped` in the worker when a task ends, whatever its outcome.

    If that returns True, Ansible is told that the task was skipped.
    """
    executor = _require("ansible.executor.task_executor", "TaskExecutor")
    run = _require(executor, "run")

    def run_and_ask(self: Any) -> Any:
        result, task = run(self), current_task()
        is_dict = isinstance(result, dict)  # Up to ansible-core 2.20, a task's result is a dictionary.
        field = result.get if is_dict else lambda name: getattr(result, name, None)
        is_ignored = (task.ignore_errors if is_dict else result.ignore_errors) is True
        items = (result.get("results") if is_dict else result.loop_results) if field("failed") else None
        messages = [field("msg"), *(_message_of_failure(item) for item in (items if isinstance(items, list) else ()))]
        failure = TaskFailure(" ".join(str(message) for message in messages if message), is_ignored)
        if not counts_as_skipped(task, failure if field("failed") else None):
            return result
        skipped = {"skipped": True, "changed": False, "msg": "The stage ends before this task."}
        if is_dict:
            return skipped
        with type(result).create_and_record(skipped) as replacement:
            return replacement

    executor.run = run_and_ask


class HostPosition(NamedTuple):
    """Where a host is in its play: in a handler, after a failure, or with notified handlers still to run."""

    in_handler: bool
    after_failure: bool  # The host is in a `rescue` section, or in an `always` section that follows a failure.
    has_notified: bool


def _position(state: Any) -> HostPosition:
    inner = [
        _position(one) for one in (state.tasks_child_state, state.rescue_child_state, state.always_child_state) if one
    ]
    return HostPosition(
        state.run_state.name == "HANDLERS",
        bool(state.fail_state) or any(one.after_failure for one in inner),
        bool(state.handler_notifications),
    )


def skip_tasks_where(should_skip: Callable[[str, Any, HostPosition], bool]) -> None:
    """Patches Ansible's play iterator to leave out each task for which should_skip(host, task, position) is true."""
    iterator = _require("ansible.executor.play_iterator", "PlayIterator")
    next_task = _require(iterator, "get_next_task_for_host")

    def next_wanted_task(self: Any, host: Any, peek: bool = False) -> Any:
        state, task = next_task(self, host, peek=True)
        while task is not None and should_skip(host.name, task, _position(state)):
            self.set_state_for_host(host.name, state)
            state, task = next_task(self, host, peek=True)
        if not peek:
            self.set_state_for_host(host.name, state)
        return state, task

    iterator.get_next_task_for_host = next_wanted_task


def on_host_variables(change: Callable[[dict[str, Any]], None]) -> None:
    """Patches Ansible to let `change` edit each set of variables that it assembles for a host."""
    manager = _require("ansible.vars.manager", "VariableManager")
    get_vars = _require(manager, "get_vars")

    def get_changed_vars(*args: Any, **kwargs: Any) -> Any:
        change(variables := get_vars(*args, **kwargs))
        return variables

    manager.get_vars = get_changed_vars


def on_async_result(take: Callable[[dict[str, Any]], Any]) -> None:
    """Patches Ansible to pass each result of async_status to `take`, before no_log or masking can alter it."""
    execute = _require(ActionBase, "_execute_module")

    def execute_and_take(action: Any, *args: Any, **kwargs: Any) -> Any:
        result = execute(action, *args, **kwargs)
        if "async_status" in str(kwargs.get("module_name")):
            take(result)
        return result

    ActionBase._execute_module = execute_and_take


def require_interception_api() -> None:
    """Raises AnsibleError if this ansible-core lacks a private name that is needed to intercept files and commands.

    It is called before anything is patched, so that Ansible is never left half patched.
    """
    for name in ("_execute_module", "_execute_remote_stat", "_low_level_execute_command"):
        _require(ActionBase, name)
    _require(_require("ansible.parsing.dataloader", "DataLoader"), "path_dwim_relative_stack")
    _require(_require("ansible.plugins.strategy", "StrategyBase"), "_load_included_file")
    _jinja_plugin_class()
    for loader in ("module_loader", "action_loader", "lookup_loader"):
        _require(_require("ansible.plugins.loader", loader), "find_plugin_with_context")


def resolve_module_name(action: str, collections: list[str] | None) -> str:
    """Returns the fully qualified name of the module that an action resolves to, such as ansible.builtin.copy."""
    return _module_name(str(action), tuple(collections or ()))


@functools.cache
def _module_name(action: str, collections: tuple[str, ...]) -> str:
    return str(_find_module(action, list(collections) or None).resolved_fqcn or action)


def _is_in_ansible_core(path: str | None) -> bool:
    return bool(path and path.startswith(os.path.dirname(os.path.dirname(inspect.getfile(ActionBase))) + os.sep))


def can_intercept_modules(handler: Any, inner_actions: tuple[str, ...] | None) -> bool:
    """Returns whether wrap_modules sees every module that an action runs. Under Mitogen, for example, it does not.

    If `inner_actions` is given, the action and those named actions must also be Ansible's own, not a project's
    override.
    """
    if type(handler)._execute_module is not ActionBase._execute_module:
        return False
    if inner_actions is None or type(handler).__module__.startswith("ansible_collections.ansible.posix."):
        return True
    loader = _require("ansible.plugins.loader", "action_loader")
    paths = [loader.find_plugin(f"ansible.legacy.{name}") for name in inner_actions]
    return all(map(_is_in_ansible_core, [type(handler).run.__code__.co_filename, *paths]))


def wrap_modules(around: Callable[[Any, str, dict[str, Any], Callable[[dict[str, Any]], Any]], Any]) -> None:
    """Patches Ansible to call around(action, name, args, run) for each module, just before it is sent to its host."""
    execute = ActionBase._execute_module

    def execute_around(action: Any, module_name: Any = None, module_args: Any = None, *args: Any, **kwargs: Any) -> Any:
        def run(arguments: dict[str, Any]) -> Any:
            return execute(action, module_name=module_name, module_args=dict(arguments), *args, **kwargs)  # noqa: B026

        task = action._task
        return around(action, module_name or task.action, task.args if module_args is None else module_args, run)

    ActionBase._execute_module = execute_around


def override_remote_stat(answer: Callable[[str, bool], dict[str, Any] | None]) -> None:
    """Patches Ansible to ask answer(path, follow) when an action stats a remote path. On None, stat runs as usual."""
    stat = ActionBase._execute_remote_stat

    def answer_or_stat(action: Any, path: str, all_vars: Any, follow: bool, *args: Any, **kwargs: Any) -> Any:
        return answer(path, follow) or stat(action, path, all_vars, follow, *args, **kwargs)

    ActionBase._execute_remote_stat = answer_or_stat


@contextlib.contextmanager
def intercept_marked_commands(handler: Any, mark: str, start: Callable[[str, Any], dict[str, Any]]) -> Iterator[None]:
    """Within the context, calls start(command, stdin) in place of each of an action's commands that contains `mark`."""
    execute = handler._low_level_execute_command

    def execute_or_start(command: str, sudoable: bool = True, in_data: Any = None, *args: Any, **kwargs: Any) -> Any:
        return start(command, in_data) if mark in command else execute(command, sudoable, in_data, *args, **kwargs)

    handler._low_level_execute_command = execute_or_start
    try:
        yield
    finally:
        del handler._low_level_execute_command


def wrap_file_search(around: Callable[[Callable[[], str]], str]) -> None:
    """Patches Ansible to call `around` for the search by which actions and lookups find a role's or playbook's file."""
    loader = _require("ansible.parsing.dataloader", "DataLoader")
    search = loader.path_dwim_relative_stack
    loader.path_dwim_relative_stack = lambda *args, **kwargs: around(lambda: search(*args, **kwargs))


@contextlib.contextmanager
def redirect_resolved_paths(move: Callable[[str], str]) -> Iterator[None]:
    """Within the context, passes each path that a plugin resolves with DataLoader.path_dwim through `move`."""
    loader = _require("ansible.parsing.dataloader", "DataLoader")
    make_absolute = loader.path_dwim
    loader.path_dwim = lambda self, given: move(make_absolute(self, given))
    try:
        yield
    finally:
        loader.path_dwim = make_absolute


def wrap_lookup(name: str, around: Callable[[list[Any], Callable[[list[Any]], Any]], Any]) -> None:
    """Patches one of Ansible's lookups to call around(terms, run).

    Ansible loads a separate class for the short, the ansible.builtin and the ansible.legacy name, so each is
    patched.
    """
    loader = _require("ansible.plugins.loader", "lookup_loader")

    def wrap(run: Any) -> Any:
        return lambda lookup, terms, *args, **kwargs: around(terms, lambda given: run(lookup, given, *args, **kwargs))

    for lookup in {loader.get(start + name, class_only=True) for start in ("", "ansible.builtin.", "ansible.legacy.")}:
        lookup.run = wrap(lookup.run)


def _jinja_plugin_class() -> Any:
    # This is true up to ansible-core 2.18.
    is_old = not hasattr(importlib.import_module("ansible.template"), "trust_as_template")
    module = "ansible.template" if is_old else "ansible._internal._templating._jinja_plugins"
    return _require(module, "JinjaPluginIntercept")


def wrap_tests_and_filters(wrap: Callable[[str, Any], Any]) -> None:
    """Patches Ansible to let wrap(name, plugin) replace each Jinja test and filter that a template uses."""
    plugins = _jinja_plugin_class()
    get = plugins.__getitem__
    plugins.__getitem__ = lambda self, name: wrap(str(name), get(self, name))


def redirect_included_files(locate: Callable[[str], str]) -> None:
    """Patches include_tasks to read its file from the path that `locate` returns."""
    strategy = _require("ansible.plugins.strategy", "StrategyBase")
    load = strategy._load_included_file

    def load_located(self: Any, included_file: Any, *args: Any, **kwargs: Any) -> Any:
        given = included_file._filename
        included_file._filename = locate(given)
        try:
            return load(self, included_file, *args, **kwargs)
        finally:
            included_file._filename = given

    strategy._load_included_file = load_located


def include_vars_folder(task: Any, given: str) -> str:
    """Resolves the `dir` option of include_vars to a folder, in the way that Ansible does."""
    if role := getattr(task, "_role", None):
        return str(os.path.join(role._role_path, "" if given.split("/")[0] == "vars" else "vars", given))
    return str(os.path.join(os.path.dirname(task.get_path().rpartition(":")[0]), given))


def on_uncompiled_templates(record: Callable[[Any], None]) -> None:
    """Patches Ansible to pass `record` the templates that may never reach Jinja.

    Up to ansible-core 2.18, Ansible evaluates "{{ name }}" by itself if the variable is a number or a boolean.
    """
    template = importlib.import_module("ansible.template")
    if not hasattr(template, "trust_as_template"):
        render = template.Templar.template

        def record_and_render(templar: Any, variable: Any, *args: Any, **kwargs: Any) -> Any:
            if isinstance(variable, str) and variable.startswith("{{"):
                record(variable)
            return render(templar, variable, *args, **kwargs)

        template.Templar.template = record_and_render


def _blocks_in(parts: list[Any]) -> Iterator[Any]:
    for part in parts:
        if hasattr(part, "rescue"):
            yield part
            yield from _blocks_in([*part.block, *part.rescue, *part.always])


def flatten_tasks(parts: list[Any]) -> list[Any]:
    """Returns all tasks in a list of tasks and blocks, including those in nested blocks, `rescue` and `always`."""
    return [
        task
        for part in parts
        for task in (flatten_tasks([*part.block, *part.rescue, *part.always]) if hasattr(part, "rescue") else [part])
    ]


def on_each_block(record: Callable[[Any], None]) -> None:
    """Patches Ansible to pass `record` each block that the run may enter, also in roles and included files."""
    block = _require("ansible.playbook.block", "Block")
    keep_tagged = _require(block, "filter_tagged_tasks")

    def keep_tagged_and_record(*args: Any, **kwargs: Any) -> Any:
        kept = keep_tagged(*args, **kwargs)
        for one in _blocks_in([kept]):
            record(one)
        return kept

    block.filter_tagged_tasks = keep_tagged_and_record


def parent_includes(task: Any) -> Iterator[Any]:
    """Yields the include tasks through which a task was loaded, from the innermost to the outermost."""
    while (task := getattr(task, "_parent", None)) is not None:
        if not hasattr(task, "rescue"):
            yield task


def current_task() -> Any:
    """Returns the task that this worker process runs, or None in Ansible's main process."""
    return getattr(multiprocessing.current_process(), "_task", None)


def current_playbook_folder() -> str | None:
    """Returns the playbook's folder, in which this worker's engine runs, or None in Ansible's main process."""
    loader = getattr(multiprocessing.current_process(), "_loader", None)
    return str(loader.get_basedir()) if loader else None


def has_loop_or_retries(task: Any) -> bool:
    """Returns whether a task may run its action more than once, because of a loop or retries."""
    return bool(task.loop or task.loop_with or task.until or task.retries)


def predict_local_module() -> tuple[str, str] | None:
    """Returns the Hawser module that a new worker will probably run on the controller, and its folder, or None."""
    worker: Any = multiprocessing.current_process()
    try:
        task, folder = worker._task, worker._loader.get_basedir()
        name, ours = task.action.rpartition(".")[2], _module_from_spelling(task.action)
        connection = worker._task_vars.get("ansible_connection", task.connection)
        local = task.delegate_to == "localhost" if task.delegate_to else connection == "local"
        return (name, folder) if ours and local and not task.become and not task.async_val else None
    except AttributeError:
        return None


def display_on_stderr(line: str) -> None:
    """Has Ansible's main process print a line, because printing from a worker corrupts ansible-runner's events."""
    if send := getattr(getattr(Display(), "_final_q", None), "send_display", None):
        send("display", line, stderr=True)
    else:
        Display().display(line, stderr=True)


def explicit_arguments(task: Any) -> list[Any]:
    """Returns the arguments that are written in the task itself, as dictionaries or as templates of dictionaries."""
    try:
        parser = _require("ansible.parsing.mod_args", "ModuleArgsParser")
        written = dict(parser(task_ds=_require(task, "get_ds")(), collection_list=task.collections).parse()[1])
    except AnsibleError:
        # Without the parser, an option that both the task and an action group set is treated as the group's.
        return []
    return [written.pop("_variable_params", None), written.pop("_raw_params", None), written]


def data_loader(plugin: Any) -> Any:
    return _require(plugin, "_loader")


def read_decrypted(loader: Any, path: str) -> bytes:
    """Returns a file's content, decrypted if Ansible Vault has encrypted it."""
    if hasattr(loader, "_get_file_contents"):
        return bytes(loader._get_file_contents(path)[0])
    # The public API is only a fallback, because it writes the decrypted content to a temporary file.
    decrypted = loader.get_real_file(path)
    try:
        with open(decrypted, "rb") as file:
            return file.read()
    finally:
        loader.cleanup_tmp_file(decrypted)


def playbook_path(playbook: Any) -> str:
    """Returns a playbook's path as given on the command line, or "" if it is unknown. Only the report shows it."""
    return str(getattr(playbook, "_file_name", ""))


def task_result_field(outcome: Any, name: str) -> Any:
    """Returns the `result`, `task` or `host` of the task result that a callback receives.

    Up to ansible-core 2.18, these attributes start with an underscore.
    """
    return getattr(outcome, name) if hasattr(outcome, name) else _require(outcome, f"_{name}")


class ActionAdapter(ActionBase):
    """An action plugin base class that offers Ansible's private attributes and methods under stable names."""

    _supports_async = True

    @classmethod
    def for_same_task(cls: type[AnyAction], handler: Any) -> AnyAction:
        """Returns an instance of this class that shares the task and the connection of another action plugin."""
        names = ("_task", "_connection", "_play_context", "_loader", "_templar", "_shared_loader_obj")
        return cls(*(_require(handler, name) for name in names))

    @property
    def task(self) -> Any:
        return _require(self, "_task")

    @property
    def connection(self) -> Any:
        return _require(self, "_connection")

    @property
    def templar(self) -> Any:
        return _require(self, "_templar")

    def module_name(self) -> str:
        if module := resolve_hawser_module(self.task.action, self.task.collections):
            return module
        raise AnsibleError(
            f"hawser.k8s {VERSION} cannot tell which of its modules {self.task.action} stands for. "
            "Write the module's own name in the task, such as kubernetes.core.k8s_info."
        )

    def is_local(self) -> bool:
        # Network connections set _remote_is_local. If Ansible drops that name, the engine is started through the
        # connection, which is slower but still works.
        return self.connection.transport == "local" or getattr(self.connection, "_remote_is_local", False)

    def can_pipe_stdin(self) -> bool:
        """Returns whether data can be sent to a command's standard input, which is not possible through a terminal."""
        connection = self.connection
        # _is_tty_requested exists from ansible-core 2.19.
        if not connection.has_pipelining or getattr(connection, "_is_tty_requested", bool)():
            return False
        if not connection.become:
            return True
        # With become, the user may have turned pipelining off because sudo requires a terminal. su always requires one.
        if connection.become.require_tty or not hasattr(self, "_is_pipelining_enabled"):
            return False
        return bool(self._is_pipelining_enabled("new"))

    def run_command(self, command: str, stdin: bytes | None = None, become: bool = True) -> dict[str, Any]:
        return dict(_require(self, "_low_level_execute_command")(command, sudoable=become, in_data=stdin))

    def reconnect(self) -> None:
        """Makes a forked child open its own SSH session, because paramiko and libssh cannot share the parent's.

        Other connections start a new process for each command, and need nothing.
        """
        if self.connection.transport.endswith(("paramiko", "libssh")):
            self.connection._connected = False
            for cache in ("SSH_CONNECTION_CACHE", "SFTP_CONNECTION_CACHE"):
                type(self.connection)._connect.__globals__.get(cache, {}).clear()

    @contextlib.contextmanager
    def override_check_mode(self, is_on: bool) -> Iterator[None]:
        """Turns check mode on or off for the task within the context. The variable ansible_check_mode does not
        change.

        The play context is set too, because some actions in ansible-core 2.16 read it.
        """
        task, context = self.task, _require(self, "_play_context")
        before = task.check_mode, context.check_mode
        task.check_mode = context.check_mode = is_on
        try:
            yield
        finally:
            task.check_mode, context.check_mode = before

    def default_shell(self) -> str:
        return str(_require(self, "_play_context").executable or "/bin/sh")

    def run_module(self, name: str, args: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        wrap_async = self.task.async_val and not self.connection.has_native_async
        execute = _require(self, "_execute_module")
        return dict(execute(module_name=name, module_args=args, task_vars=task_vars, wrap_async=wrap_async))

    def upload(self, source: str, name: str) -> str:
        """Copies a file to the task's temporary folder on the managed host, and returns its path there."""
        shell = _require(self.connection, "_shell")
        folder = shell.tmpdir or _require(self, "_make_tmp_path")()
        path = str(shell.join_path(folder, name))
        _require(self, "_transfer_file")(source, path)
        _require(self, "_fixup_perms2")((folder, path), execute=False)
        return path

    def render(self, source: str, overrides: dict[str, Any], newline: str, **settings: Any) -> Any:
        """Renders Jinja source as Ansible's template module does, with the given delimiters and newline sequence."""
        template = importlib.import_module("ansible.template")
        if hasattr(template, "trust_as_template"):  # ansible-core 2.19 and later have a public API for this.
            overrides = {**overrides, "newline_sequence": newline}
            templar = self.templar.copy_with_new_env(**settings)
            return templar.template(template.trust_as_template(source), escape_backslashes=False, overrides=overrides)
        # AnsibleEnvironment renders to a string even if jinja2_native is on.
        environment = _require(template, "AnsibleEnvironment")
        templar = self.templar.copy_with_new_env(environment, newline_sequence=newline, **settings)
        return _require(templar, "do_template")(source, escape_backslashes=False, overrides=overrides)


class StatelessConnection(ConnectionBase):
    """A base class for connection plugins that keep nothing open between commands."""

    @property
    def play_context(self) -> Any:
        return _require(self, "_play_context")

    def _connect(self) -> StatelessConnection:
        self._connected = True
        return self

    def close(self) -> None:
        self._connected = False
