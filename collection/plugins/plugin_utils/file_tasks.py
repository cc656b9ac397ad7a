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

from . import file_modules, file_readers, internals, run_folder, synchronize
from .engine_action import EngineAction
from .shadow import CannotShadowError, Shadow
from .shadow_folders import ShadowFolders

Args = dict[str, Any]
Run = Callable[[Args], Args]

BUILTIN = "ansible.builtin."
WRITING_TASKS = {BUILTIN + name for name in ("template", *file_modules.WRITING_MODULES)} | {synchronize.MODULE}
READING_MODULES = {BUILTIN + name for name in ("stat", "slurp", "find")}


class ShadowedTask:
    """Redirects the file access of one task, or of one item of a loop, into the shadow folder."""

    def __init__(self, shadow_folders: ShadowFolders, handler: Any, task_vars: Mapping[str, Any], step: Any) -> None:
        self._shadow_folders = shadow_folders
        self._handler = handler
        self._task_vars = task_vars
        self._step = step
        self._action = EngineAction.for_same_task(handler)
        self._task = self._action.task
        self._writes = False  # This is true while the action runs with check mode turned off.
        self._in_module = False

    def _shadow(self, writes: bool) -> Shadow | None:
        try:
            shadow_folder = self._shadow_folders.folder_for(self._action, self._task_vars, writes)
        except AnsibleConnectionFailure:
            raise
        except AnsibleError as error:
            raise CannotShadowError(str(error)) from error
        if shadow_folder:
            self._step.record_shadow(shadow_folder.dir)
        return shadow_folder and Shadow(shadow_folder, self._action)

    def _own_shadow(self) -> Shadow:
        shadow = self._shadow(True)
        assert shadow is not None  # A shadow folder is always chosen for a task that writes.
        return shadow

    def _controllers_shadow(self) -> Shadow:
        return Shadow(self._shadow_folders.controller, folder=internals.data_loader(self._action).get_basedir())

    def run_writing_task(self, module: str, run: Callable[[], Args]) -> Args:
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
        except CannotShadowError as error:
            return self._fall_back_to_check_mode(str(error), run)
        task.async_val = 0
        result: Args = shadow.restore_real_paths(self._run_for_real(run, given))
        return result

    def _run_for_real(self, run: Callable[[], Args], given: Args) -> Args:
        """Runs the task with check mode turned off, and falls back to check mode if it fails after a skipped task.

        The skipped task might have created a folder or a user that this task needs, so the real run may well
        succeed.
        """
        may_fall_back = self._task.check_mode and run_folder.has_skipped_task()
        self._writes = True
        self._step.record(shadowed=True, check=True)
        try:
            with self._action.override_check_mode(False):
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
        return self._fall_back_to_check_mode(
            "it fails in the shadow, perhaps for want of what a skipped task brings", run
        )

    def run_fetch(self, run: Callable[[], Args]) -> Args:
        """Runs fetch. Its action writes on the controller without a module, so the final destination is computed
        here and passed with `flat: true`.
        """
        args, given, controllers = self._task.args, dict(self._task.args), self._controllers_shadow()
        try:
            if not isinstance(args.get("src"), str) or not isinstance(args.get("dest"), str):
                raise CannotShadowError("its src or dest is not a text")
            self._check("")
            shadow = self._own_shadow()
            source, dest = shadow.resolve_one("locate", args["src"]), args["dest"]
            if not boolean(args.get("flat") or False, strict=False):
                dest = f"{dest}/{self._task_vars['inventory_hostname']}/{source['given']}"
            elif dest.endswith("/"):
                dest += os.path.basename(source["given"])
            dest = controllers.path("file", internals.data_loader(self._action).path_dwim(os.path.normpath(dest)))
        except CannotShadowError as error:
            return self._fall_back_to_check_mode(str(error), run)
        args.update(src=source["path"], dest=dest, flat=True)
        result: Args = controllers.restore_real_paths(shadow.restore_real_paths(self._run_for_real(run, given)))
        if result.get("changed"):
            self._step.add_written_files([file | {"onController": True} for file in controllers.written])
        return result

    def _fall_back_to_check_mode(self, reason: str, run: Callable[[], Args]) -> Args:
        self._step.record_unpreviewed(reason, self._task, True)
        with self._action.override_check_mode(True):
            return run()

    def _check(self, module: str) -> None:
        args = self._task.args
        if self._task.async_val and not self._task.poll:
            raise CannotShadowError("it runs in the background")
        if boolean(args.get("raw") or False, strict=False):
            raise CannotShadowError("its option raw cannot be shadowed")
        if not internals.can_intercept_modules(self._handler, ("copy",) if module.endswith(".template") else ()):
            raise CannotShadowError("a plugin has taken the place of Ansible's own")
        if module == synchronize.MODULE:
            synchronize.require_redirectable(args)

    def include_vars(self, run: Callable[[], Args]) -> Args:
        """Runs include_vars. Its `dir` option is redirected here, because it does not use Ansible's usual file
        search.
        """
        shadow, args = self._controllers_shadow(), self._task.args
        if args.get("dir"):
            path = internals.include_vars_folder(self._task, str(args["dir"]))
            if (located := shadow.resolve("read", path)[0]["path"]) != path:
                args["dir"] = located
        result = run()
        result.update(
            shadow.restore_real_paths({key: value for key, value in result.items() if key != "ansible_facts"})
        )
        return result

    def run_module(self, action: Any, name: str, args: Args, run: Run) -> Args:
        """Runs one of the modules that the task's action calls, with its paths redirected."""
        if self._in_module or name.startswith("hawser.k8s."):
            return run(args)
        self._in_module = True
        module, args = internals.resolve_module_name(name, self._task.collections), dict(args)
        try:
            if module in READING_MODULES or args.get("_diff_peek"):
                return self._read(module.removeprefix(BUILTIN), args, run)
            if self._writes:
                return self._write(EngineAction.for_same_task(action), module, args, run)
            return self._run_other(module, args, run)
        finally:
            self._in_module = False

    def stat(self, path: str, follow: bool) -> Args | None:
        """Answers an action's stat of its destination from the shadow folder. None means that Ansible must run stat."""
        with contextlib.suppress(CannotShadowError):
            if self._writes:
                stat: Args = self._own_shadow().resolve_one("stat" if follow else "stat link", path)["stat"]
                return {"checksum": "" if stat["exists"] else "1"} | stat
        return None

    def _read(self, module: str, args: Args, run: Run) -> Args:
        try:
            shadow = self._shadow(False)
            result: Args = (
                shadow.restore_real_paths(file_readers.run_reading_module(module, shadow, args, run))
                if shadow
                else run(args)
            )
        except CannotShadowError as error:
            return {"failed": True, "msg": f"The preview cannot tell whether an earlier task has changed it: {error}"}
        return result

    def _run_other(self, module: str, args: Args, run: Run) -> Args:
        runs_command = module == BUILTIN + "command" and not self._task.check_mode
        commands = {name: args[name] for name in file_readers.COMMAND_OPTIONS if runs_command and args.get(name)}
        named = commands | {name: args[name] for name in args if file_readers.PATH_OPTION.fullmatch(name)}
        # With become, even a read can leave files that only that user can remove, so it counts as a write.
        leaves_files = not self._task.check_mode or bool(self._action.connection.become)
        with contextlib.suppress(CannotShadowError):
            if named and self._shadow_folders.has_any_shadow() and (shadow := self._shadow(leaves_files)):
                words = [word for text in commands.values() for word in (text if isinstance(text, list) else [text])]
                if (
                    words
                    and not args.get("chdir")
                    and file_readers.has_unredirectable_path(shadow, " ".join(map(str, words)))
                ):
                    self._step.record(missesShadow=True)
                file_readers.redirect_path_arguments(shadow, named)
                variables = {name: path for name, path in self._action.environment().items() if path.startswith("/")}
                paths = file_readers.shadowed_paths(shadow, list(variables.values()))
                with self._action.extra_environment({name: paths.get(path, path) for name, path in variables.items()}):
                    result: Args = shadow.restore_real_paths(run(args | named))
                return result
        return run(args)

    def _write(self, action: EngineAction, module: str, args: Args, run: Run) -> Args:
        """Runs a module that writes, with its paths redirected into the shadow folder.

        `action` may differ from self._action and hold a copy of the task, for example when template calls copy.
        """
        shadow, environment = self._own_shadow(), self._action.environment()
        call = file_modules.ModuleCall(shadow, dict(args), dict(environment), run)
        shadows = [shadow, self._controllers_shadow()]
        try:
            self._prepare(action, module, call, shadows[1])
        except CannotShadowError as error:
            return self._run_in_check_mode(action, args, run, str(error), shadow)
        validates = call.args.pop("validate", None)
        added = {name: value for name, value in call.environment.items() if environment.get(name) != value}
        with action.extra_environment(added):
            result = run(call.args)
        if module.endswith(".tempfile") and result.get("path"):
            run_folder.mark_nondeterministic()
            shadow.resolve("file", result["path"])
            shadow.written = [file | {"temporary": True} for file in shadow.written[-1:]]
        if result.get("changed"):
            self._step.add_written_files(
                shadow.written + [file | {"onController": True} for file in shadows[1].written]
            )
            if validates:
                self._step.record_unpreviewed("its validate command was not run", self._task, True)
        for one in shadows:
            result = one.restore_real_paths(result)
        return result

    def _prepare(self, action: EngineAction, module: str, call: file_modules.ModuleCall, controllers: Shadow) -> None:
        if module.startswith(BUILTIN) and module.removeprefix(BUILTIN) in file_modules.WRITING_MODULES:
            file_modules.redirect_arguments(module.removeprefix(BUILTIN), call)
            return
        if module != synchronize.MODULE:
            raise CannotShadowError(f"it runs the module {module}, which is not Ansible's own")
        # Unless both paths are on the same host, the synchronize action has replaced its connection with a local one.
        is_on_controller = action.connection is not self._action.connection

        def shadow_of(is_remote: bool) -> Shadow:
            if is_remote and not is_on_controller:
                raise CannotShadowError("it is delegated, so its other host cannot be reached")
            return controllers if is_on_controller and not is_remote else call.shadow

        synchronize.redirect_arguments(call, shadow_of)

    def _run_in_check_mode(self, action: EngineAction, args: Args, run: Run, reason: str, shadow: Shadow) -> Args:
        """Falls back to check mode for a module whose paths cannot be shadowed, and marks the task as not previewed.

        Check mode looks at the real files, so even an "ok" is unreliable if the preview has already changed the
        path.
        """
        with action.override_check_mode(True), action.extra_environment(file_modules.GIT_READ_ONLY_ENVIRONMENT):
            result = run(args)
        paths = [os.fspath(args[name]) for name in ("path", "dest", "name") if isinstance(args.get(name), str)]
        is_stale = True
        with contextlib.suppress(CannotShadowError):
            is_stale = any(shadow.contains(answer["path"]) for answer in shadow.resolve("locate link", *paths))
        if is_stale or any(result.get(key) for key in ("changed", "skipped", "failed")):
            self._step.record_unpreviewed(reason, self._task, True)
        return result
