# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs a task of a plan's preview so that it writes files into the shadow folder, and reads them from there.

The shadow folder is a temporary copy of the paths that the preview changes. Later tasks can use the files in it, and
the real files stay untouched.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure, AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean

from . import file_modules, file_readers, file_sync, folder, internals
from .calls import EngineAction
from .shadow import Shadow, Unsafe
from .shadow_places import Places

Args = dict[str, Any]
Run = Callable[[Args], Args]

BUILTIN = "ansible.builtin."
WRITING_TASKS = {BUILTIN + name for name in ("template", *file_modules.WRITERS)} | {file_sync.MODULE}
READERS = {BUILTIN + name for name in ("stat", "slurp", "find")}


class FileTask:
    """Redirects the file access of one task, or of one item of a loop, into the shadow folder."""

    def __init__(self, places: Places, handler: Any, task_vars: Mapping[str, Any], step: Any) -> None:
        self._places = places
        self._handler = handler
        self._task_vars = task_vars
        self._step = step
        self._action = EngineAction.beside(handler)
        self._task = self._action.task
        self._writes = False  # This is true while the action runs with check mode turned off.
        self._in_module = False

    def _shadow(self, writes: bool) -> Shadow | None:
        try:
            place = self._places.of(self._action, self._task_vars, writes)
        except AnsibleConnectionFailure:
            raise
        except AnsibleError as error:
            raise Unsafe(str(error)) from error
        if place:
            self._step.note_shadow(place.dir)
        return place and Shadow(place, self._action)

    def _own_shadow(self) -> Shadow:
        shadow = self._shadow(True)
        assert shadow is not None  # A shadow folder is always chosen for a task that writes.
        return shadow

    def _controllers_shadow(self) -> Shadow:
        return Shadow(self._places.controller, folder=internals.loader_of(self._action).get_basedir())

    def write(self, module: str, run: Callable[[], Args]) -> Args:
        """Runs a task that writes files. If its writes cannot be redirected, it runs in check mode, even if it has
        `check_mode: false`.
        """
        task, given = self._task, dict(self._task.args)
        try:
            self._check(module)
            shadow = self._own_shadow()
            # The unarchive action tests `creates` with a shell command, so redirecting modules does not cover it.
            if module.endswith(".unarchive") and task.args.get("creates"):
                task.args["creates"] = shadow.path("locate", task.args["creates"])
        except Unsafe as error:
            return self._leave(str(error), run)
        task.async_val = 0
        result: Args = shadow.restore(self._run_for_real(run, given))
        return result

    def _run_for_real(self, run: Callable[[], Args], given: Args) -> Args:
        """Runs the task with check mode turned off, and falls back to check mode if it fails after a skipped task.

        The skipped task might have created a folder or a user that this task needs, so the real run may well
        succeed.
        """
        may_fall_back = self._task.check_mode and folder.has_skipped()
        self._writes = True
        self._step.note(shadowed=True, check=True)
        try:
            with self._action.check_mode(False):
                result = run()
        except AnsibleActionFail:
            if not may_fall_back:
                raise
            result = {"failed": True}
        finally:
            self._writes = False
        if not (result.get("failed") and may_fall_back):
            return result
        self._task.args = given
        return self._leave("it fails in the shadow, perhaps for want of what a skipped task brings", run)

    def fetch(self, run: Callable[[], Args]) -> Args:
        """Runs fetch. Its action writes on the controller without a module, so the final destination is computed
        here and passed with `flat: true`.
        """
        args, given, controllers = self._task.args, dict(self._task.args), self._controllers_shadow()
        try:
            if not isinstance(args.get("src"), str) or not isinstance(args.get("dest"), str):
                raise Unsafe("its src or dest is not a text")
            self._check("")
            shadow = self._own_shadow()
            source, dest = shadow.one("locate", args["src"]), args["dest"]
            if not boolean(args.get("flat") or False, strict=False):
                dest = f"{dest}/{self._task_vars['inventory_hostname']}/{source['given']}"
            elif dest.endswith("/"):
                dest += os.path.basename(source["given"])
            dest = controllers.path("file", internals.loader_of(self._action).path_dwim(os.path.normpath(dest)))
        except Unsafe as error:
            return self._leave(str(error), run)
        args.update(src=source["path"], dest=dest, flat=True)
        result: Args = controllers.restore(shadow.restore(self._run_for_real(run, given)))
        if result.get("changed"):
            self._step.note_files([file | {"onController": True} for file in controllers.written])
        return result

    def _leave(self, reason: str, run: Callable[[], Args]) -> Args:
        self._step.note_unpreviewed(reason, self._task, True)
        with self._action.check_mode(True):
            return run()

    def _check(self, module: str) -> None:
        args = self._task.args
        if self._task.async_val and not self._task.poll:
            raise Unsafe("it runs in the background")
        if boolean(args.get("raw") or False, strict=False):
            raise Unsafe("its option raw cannot be shadowed")
        if not internals.runs_modules_plainly(self._handler, ("copy",) if module.endswith(".template") else ()):
            raise Unsafe("a plugin has taken the place of Ansible's own")
        if module == file_sync.MODULE:
            file_sync.check_task(args)

    def read_variables(self, run: Callable[[], Args]) -> Args:
        """Runs include_vars. Its `dir` option is redirected here, because it does not use Ansible's usual file
        search.
        """
        shadow, args = self._controllers_shadow(), self._task.args
        if args.get("dir"):
            path = internals.variables_folder(self._task, str(args["dir"]))
            if (located := shadow.ask("read", path)[0]["path"]) != path:
                args["dir"] = located
        result = run()
        result.update(shadow.restore({key: value for key, value in result.items() if key != "ansible_facts"}))
        return result

    def run_module(self, action: Any, name: str, args: Args, run: Run) -> Args:
        """Runs one of the modules that the task's action calls, with its paths redirected."""
        if self._in_module or name.startswith("hawser.k8s."):
            return run(args)
        self._in_module = True
        module, args = internals.module_name(name, self._task.collections), dict(args)
        try:
            if module in READERS or args.get("_diff_peek"):
                return self._read(module.removeprefix(BUILTIN), args, run)
            if self._writes:
                return self._write(EngineAction.beside(action), module, args, run)
            return self._run_other(module, args, run)
        finally:
            self._in_module = False

    def stat(self, path: str, follow: bool) -> Args | None:
        """Answers an action's stat of its destination from the shadow folder. None means that Ansible must run stat."""
        with contextlib.suppress(Unsafe):
            if self._writes:
                stat: Args = self._own_shadow().one("stat" if follow else "stat link", path)["stat"]
                return {"checksum": "" if stat["exists"] else "1"} | stat
        return None

    def _read(self, module: str, args: Args, run: Run) -> Args:
        try:
            shadow = self._shadow(False)
            result: Args = shadow.restore(file_readers.read(module, shadow, args, run)) if shadow else run(args)
        except Unsafe as error:
            return {"failed": True, "msg": f"The preview cannot tell whether an earlier task has changed it: {error}"}
        return result

    def _run_other(self, module: str, args: Args, run: Run) -> Args:
        runs_command = module == BUILTIN + "command" and not self._task.check_mode
        commands = {name: args[name] for name in file_readers.COMMAND_OPTIONS if runs_command and args.get(name)}
        named = commands | {name: args[name] for name in args if file_readers.PATH_OPTION.fullmatch(name)}
        # With become, even a read can leave files that only that user can remove, so it counts as a write.
        leaves_files = not self._task.check_mode or bool(self._action.connection.become)
        with contextlib.suppress(Unsafe):
            if named and self._places.any_written() and (shadow := self._shadow(leaves_files)):
                words = [word for text in commands.values() for word in (text if isinstance(text, list) else [text])]
                if words and not args.get("chdir") and file_readers.misses_shadow(shadow, " ".join(map(str, words))):
                    self._step.note(missesShadow=True)
                file_readers.redirect_other(shadow, named)
                variables = {name: path for name, path in self._action.environment().items() if path.startswith("/")}
                paths = file_readers.moved(shadow, list(variables.values()))
                with self._action.more_environment({name: paths.get(path, path) for name, path in variables.items()}):
                    result: Args = shadow.restore(run(args | named))
                return result
        return run(args)

    def _write(self, action: EngineAction, module: str, args: Args, run: Run) -> Args:
        """Runs a module that writes, with its paths redirected into the shadow folder.

        `action` may differ from self._action and hold a copy of the task, for example when template calls copy.
        """
        shadow, environment = self._own_shadow(), self._action.environment()
        call = file_modules.Call(shadow, dict(args), dict(environment), run)
        shadows = [shadow, self._controllers_shadow()]
        try:
            self._prepare(action, module, call, shadows[1])
        except Unsafe as error:
            return self._check_only(action, args, run, str(error), shadow)
        validates = call.args.pop("validate", None)
        added = {name: value for name, value in call.environment.items() if environment.get(name) != value}
        with action.more_environment(added):
            result = run(call.args)
        if module.endswith(".tempfile") and result.get("path"):
            folder.mark_chance()
            shadow.ask("file", result["path"])
            shadow.written = [file | {"temporary": True} for file in shadow.written[-1:]]
        if result.get("changed"):
            self._step.note_files(shadow.written + [file | {"onController": True} for file in shadows[1].written])
            if validates:
                self._step.note_unpreviewed("its validate command was not run", self._task, True)
        for one in shadows:
            result = one.restore(result)
        return result

    def _prepare(self, action: EngineAction, module: str, call: file_modules.Call, controllers: Shadow) -> None:
        if module.startswith(BUILTIN) and module.removeprefix(BUILTIN) in file_modules.WRITERS:
            file_modules.prepare(module.removeprefix(BUILTIN), call)
            return
        if module != file_sync.MODULE:
            raise Unsafe(f"it runs the module {module}, which is not Ansible's own")
        # Unless both paths are on the same host, the synchronize action has replaced its connection with a local one.
        is_on_controller = action.connection is not self._action.connection

        def shadow_of(is_remote: bool) -> Shadow:
            if is_remote and not is_on_controller:
                raise Unsafe("it is delegated, so its other host cannot be reached")
            return controllers if is_on_controller and not is_remote else call.shadow

        file_sync.prepare(call, shadow_of)

    def _check_only(self, action: EngineAction, args: Args, run: Run, reason: str, shadow: Shadow) -> Args:
        """Runs a module that cannot be redirected in check mode, and records that the task was not previewed.

        Check mode looks at the real files, so even an "ok" is unreliable if the preview has already changed the
        path.
        """
        with action.check_mode(True), action.more_environment(file_modules.GIT_ONLY_LOOKS):
            result = run(args)
        paths = [os.fspath(args[name]) for name in ("path", "dest", "name") if isinstance(args.get(name), str)]
        is_stale = True
        with contextlib.suppress(Unsafe):
            is_stale = any(shadow.holds(answer["path"]) for answer in shadow.ask("locate link", *paths))
        if is_stale or any(result.get(key) for key in ("changed", "skipped", "failed")):
            self._step.note_unpreviewed(reason, self._task, True)
        return result
