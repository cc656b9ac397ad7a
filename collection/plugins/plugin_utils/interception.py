# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Intercepts the tasks of other collections when a plan is made or applied.

File tasks are redirected into the preview's shadow folder. Commands such as kubectl are pointed at the engine's
local API proxy, called the endpoint, which previews their writes or checks them against the plan.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from . import commands, controller_files, file_tasks, folder, internals, other_modules, shared, uri
from .calls import EngineAction
from .chance import Chance
from .gate import Gate
from .process_state import STATE
from .shadow_places import Places

Result = dict[str, Any]
Run = Callable[[], Result]


class Interceptor:
    """Chooses how each task runs under a plan. It is created in Ansible's main process, and workers inherit it."""

    def __init__(
        self, gate: Gate | None, chance: Chance | None, uses_endpoints: bool, current_step: Callable[[], Any]
    ) -> None:
        """A preview passes `watcher`, and a real run passes `gate`."""
        is_preview = chance is not None
        self.gate = gate
        self._chance = chance
        self._is_preview = is_preview
        self._uses_endpoints = uses_endpoints
        self._file_task: file_tasks.FileTask | None = None
        self._other_module: Callable[..., Result] | None = None
        self.places = Places() if is_preview else None
        internals.around_modules(self._run_module)
        if self.places:
            STATE.locate_shadow = self.places.of
            controller_files.ControllerFiles(self.places.controller, current_step)
            internals.instead_of_stat(lambda *args: self._file_task.stat(*args) if self._file_task else None)

    def run(self, handler: Any, task_vars: dict[str, Any], step: Any, run: Run) -> Result:
        """Runs a task's action. Ansible's worker process calls it for each loop item and each retry."""
        action = EngineAction.beside(handler)
        task = action.task
        module = internals.module_name(task.action, task.collections)
        if self.places:
            if not action.is_local():
                step.note(machine=action.machine(task_vars))
            self._file_task = file_tasks.FileTask(self.places, handler, task_vars, step)
        is_checked_anyway = internals.always_checks(task) if self._is_preview else task.check_mode
        if is_checked_anyway:
            return run()
        if self._file_task and module in file_tasks.WRITING_TASKS:
            return self._file_task.write(module, run)
        if self._file_task and module == "ansible.builtin.fetch":
            return self._file_task.fetch(run)
        if self._file_task and module == "ansible.builtin.include_vars":
            return self._file_task.read_variables(run)
        if self._is_preview and module == uri.MODULE and task.check_mode and uri.only_fetches(task):
            with action.check_mode(False):
                # If the request fails, the task falls back to check mode, because the playbook may not have started the
                # service yet.
                if not (answer := run()).get("failed"):
                    return answer
        if module not in commands.MODULES | other_modules.MODULES or not self._uses_endpoint(step, task):
            return self._run_as_it_is(module, action, step, run)
        try:
            if not internals.runs_modules_plainly(handler, ("command",) if module in commands.MODULES else None):
                raise commands.LeftToAnsible("a plugin has taken the place of Ansible's own", True)
            if module in commands.MODULES:
                return self._noting_chance(task, commands.run(action, module, task_vars, step.handles_failure(task)))
            return self._run_other(action, task_vars, run)
        except commands.LeftToAnsible as left:
            return self._leave(left, module, step, action, run)

    def _noting_chance(self, task: Any, result: Result) -> Result:
        return self._chance.after_command(commands.text_of(task), result) if self._chance else result

    def _believes_wrong_date(self, task: Any) -> bool:
        """Returns whether a task must stay in check mode because the second preview's clock is far ahead.

        A task with `check_mode: false` could otherwise write a false date somewhere real.
        """
        return bool(self._chance and self._chance.is_far_ahead) and not shared.never_changes(task)

    def _run_as_it_is(self, module: str, action: EngineAction, step: Any, run: Run) -> Result:
        if not self._chance:
            return run()
        task = action.task
        self._chance.keep_out_of_cache(task)
        if module in commands.OTHER_RUNNERS and commands.names_write(action, module):
            step.note(namesWrite=True)
        with action.check_mode(bool(task.check_mode) or self._believes_wrong_date(task)):
            result = run()
        if task.check_mode and not step.is_guarded and (result.get("changed") or result.get("skipped")):
            folder.mark_skipped()
        return result

    def _uses_endpoint(self, step: Any, task: Any) -> bool:
        return self._uses_endpoints and (self._is_preview or bool(self.gate and self.gate.guards(step.task, task)))

    def _run_other(self, action: EngineAction, task_vars: dict[str, Any], run: Run) -> Result:
        if action.task.async_val:
            raise commands.LeftToAnsible("it runs in the background", True)
        self._other_module = functools.partial(other_modules.run, action, task_vars=task_vars)
        try:
            return run()
        finally:
            self._other_module = None

    def _leave(self, left: commands.LeftToAnsible, module: str, step: Any, action: EngineAction, run: Run) -> Result:
        """Runs a task that the engine cannot run as plain Ansible would, unless it could write outside the plan."""
        task = action.task
        if self._chance is None:
            if not isinstance(left, commands.NoClusterUsedError) and self.gate and self.gate.previewed_whole(step.task):
                step.note(refused=True)
                folder.mark_refusal()
                return {"failed": True, "msg": f"The plan has this task guarded, and now {left}; make a new plan."}
            return run()
        step.note(leftToAnsible=True)
        must_not_run = left.must_not_run or module in other_modules.MODULES
        if not must_not_run and not task.check_mode and not self._believes_wrong_date(task):
            return self._noting_chance(task, run())
        step.note_unpreviewed(str(left), task, False)
        step.note(check=True, namesWrite=left.names_write or module in other_modules.MODULES)
        if module in commands.MODULES and task.until:
            task.until = [True]  # The command is skipped, so its `until` condition could never become true.
        with action.check_mode(True):
            result = run()
        if not must_not_run and task.register:
            self._chance.stand_in(commands.text_of(task), result)
        return result

    def _run_module(self, action: Any, name: str, args: Result, run: Callable[[Result], Result]) -> Result:
        if (other := self._other_module) and internals.module_name(name, None) in other_modules.MODULES:
            run = functools.partial(other, action, run_module=run)
        return self._file_task.run_module(action, name, args, run) if self._file_task else run(args)
