# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Intercepts the tasks of other collections when a plan is made or applied, or a run is recorded in a history.

File tasks are redirected into the preview's shadow folder. Commands such as kubectl are pointed at the engine's
local API proxy, called the endpoint, which previews their writes or checks them against the plan.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from . import commands, controller_files, file_tasks, internals, run_context, run_folder, third_party_modules, uri_tasks
from .engine_action import EngineAction
from .nondeterminism import NondeterminismWatcher
from .process_state import STATE
from .shadow_folders import ShadowFolders
from .task_gate import TaskGate

Result = dict[str, Any]
Run = Callable[[], Result]


class Interceptor:
    """Chooses how each task runs under a plan. It is created in Ansible's main process, and workers inherit it."""

    def __init__(
        self,
        gate: TaskGate | None,
        watcher: NondeterminismWatcher | None,
        uses_endpoints: bool,
        current_step: Callable[[], Any],
    ) -> None:
        """A preview passes `watcher`, a real run under a plan passes `gate`, and a run without a plan neither."""
        is_preview = watcher is not None
        self.gate = gate
        self._watcher = watcher
        self._is_preview = is_preview
        self._uses_endpoints = uses_endpoints
        self._file_task: file_tasks.ShadowedTask | None = None
        self._third_party_runner: Callable[..., Result] | None = None
        self.shadow_folders = ShadowFolders() if is_preview else None
        internals.wrap_modules(self._run_module)
        if self.shadow_folders:
            STATE.locate_shadow = self.shadow_folders.folder_for
            controller_files.ControllerFileRedirector(self.shadow_folders.controller, current_step)
            internals.override_remote_stat(lambda *args: self._file_task.stat(*args) if self._file_task else None)

    def run(self, handler: Any, task_vars: dict[str, Any], step: Any, run: Run) -> Result:
        """Runs a task's action. Ansible's worker process calls it for each loop item and each retry."""
        action = EngineAction.for_same_task(handler)
        task = action.task
        module = internals.resolve_module_name(task.action, task.collections)
        if self.shadow_folders:
            if not action.is_local():
                step.record(machine=action.target_host(task_vars))
            self._file_task = file_tasks.ShadowedTask(self.shadow_folders, handler, task_vars, step)
        is_checked_anyway = internals.forces_check_mode(task) if self._is_preview else task.check_mode
        if is_checked_anyway:
            return run()
        if self._file_task and module in file_tasks.WRITING_TASKS:
            return self._file_task.run_writing_task(module, run)
        if self._file_task and module == "ansible.builtin.fetch":
            return self._file_task.run_fetch(run)
        if self._file_task and module == "ansible.builtin.include_vars":
            return self._file_task.include_vars(run)
        is_skipped_uri = self._is_preview and module == uri_tasks.MODULE and task.check_mode
        if is_skipped_uri and uri_tasks.should_run_in_preview(task):
            with action.override_check_mode(False):
                # If the request fails, the task falls back to check mode, because the playbook may not have started the
                # service yet.
                if not (answer := run()).get("failed"):
                    return answer
        if module not in commands.MODULES | third_party_modules.MODULES or not self._uses_endpoint(module, step, task):
            return self._run_unintercepted(module, action, step, run)
        try:
            if not internals.can_intercept_modules(handler, ("command",) if module in commands.MODULES else None):
                raise commands.CannotInterceptError("a plugin has taken the place of Ansible's own", True)
            if module in commands.MODULES:
                result = commands.run(action, module, task_vars, step.handles_failure(task))
                return self._check_for_nondeterminism(task, result)
            return self._run_third_party_module(action, task_vars, run)
        except commands.CannotInterceptError as error:
            return self._fall_back_to_ansible(error, module, step, action, run)

    def _check_for_nondeterminism(self, task: Any, result: Result) -> Result:
        return self._watcher.adjust_command_result(commands.command_text(task), result) if self._watcher else result

    def _must_avoid_shifted_clock(self, task: Any) -> bool:
        """Returns whether a task must stay in check mode because the second preview's clock is far ahead.

        A task with `check_mode: false` could otherwise write a false date somewhere real.
        """
        return bool(self._watcher and self._watcher.is_clock_far_ahead) and not run_context.has_changed_when_false(task)

    def _run_unintercepted(self, module: str, action: EngineAction, step: Any, run: Run) -> Result:
        if not self._watcher:
            return self._run_unguarded(module, action, step, run)
        task = action.task
        self._watcher.disable_fact_caching(task)
        if module in commands.UNINTERCEPTED_MODULES and commands.contains_write_command(action, module):
            step.record(namesWrite=True)
        with action.override_check_mode(bool(task.check_mode) or self._must_avoid_shifted_clock(task)):
            result = run()
        if task.check_mode and not step.is_guarded and (result.get("changed") or result.get("skipped")):
            run_folder.mark_task_skipped()
        return result

    def _run_unguarded(self, module: str, action: EngineAction, step: Any, run: Run) -> Result:
        """Runs a task of a real run as plain Ansible would. A history names a write even if the task reports none."""
        is_command = module in commands.MODULES | commands.UNINTERCEPTED_MODULES
        if STATE.history and (
            (is_command and commands.contains_write_command(action, module))
            or (module == uri_tasks.MODULE and uri_tasks.sends_write(action.task))
        ):
            step.record(namesWrite=True)
        if not run_context.makes_or_applies_plan() and is_command:
            step.record(leftToAnsible=True)
        return run()

    def _uses_endpoint(self, module: str, step: Any, task: Any) -> bool:
        if not run_context.makes_or_applies_plan():
            return module in commands.MODULES
        return self._uses_endpoints and (
            self._is_preview or bool(self.gate and self.gate.must_guard_command(step.task, task))
        )

    def _run_third_party_module(self, action: EngineAction, task_vars: dict[str, Any], run: Run) -> Result:
        if action.task.async_val:
            raise commands.CannotInterceptError("it runs in the background", True)
        self._third_party_runner = functools.partial(third_party_modules.run, action, task_vars=task_vars)
        try:
            return run()
        finally:
            self._third_party_runner = None

    def _fall_back_to_ansible(
        self, error: commands.CannotInterceptError, module: str, step: Any, action: EngineAction, run: Run
    ) -> Result:
        """Runs a task that the engine cannot run as plain Ansible would, unless it could write outside the plan."""
        task = action.task
        if self._watcher is None:
            may_use_cluster = not isinstance(error, commands.NoClusterUsedError)
            if may_use_cluster and self.gate and self.gate.was_fully_previewed(step.task):
                step.record(refused=True)
                run_folder.mark_plan_refusal()
                return {"failed": True, "msg": f"The plan has this task guarded, and now {error}; make a new plan."}
            return self._run_unguarded(module, action, step, run)
        step.record(leftToAnsible=True)
        must_not_run = error.must_not_run or module in third_party_modules.MODULES
        if not must_not_run and not task.check_mode and not self._must_avoid_shifted_clock(task):
            return self._check_for_nondeterminism(task, run())
        step.record_unpreviewed(str(error), task, False)
        step.record(check=True, namesWrite=error.contains_write or module in third_party_modules.MODULES)
        if module in commands.MODULES and task.until:
            task.until = [True]  # The command is skipped, so its `until` condition could never become true.
        with action.override_check_mode(True):
            result = run()
        if not must_not_run and task.register:
            self._watcher.fake_skipped_output(commands.command_text(task), result)
        return result

    def _run_module(self, action: Any, name: str, args: Result, run: Callable[[Result], Result]) -> Result:
        if (other := self._third_party_runner) and internals.resolve_module_name(
            name, None
        ) in third_party_modules.MODULES:
            run = functools.partial(other, action, run_module=run)
        return self._file_task.run_module(action, name, args, run) if self._file_task else run(args)
