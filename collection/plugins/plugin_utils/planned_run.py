# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Sets up what a playbook run needs to make or apply a plan.

That is the check of each task against the plan, the interception of file tasks and commands, the detection of random
values, and stages.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleError

from . import internals, passwords, run_context, run_folder, second_preview, staged_run
from .engine_action import EngineAction
from .interception import Interceptor
from .later_tasks import LaterTaskApprover
from .nondeterminism import NondeterminismWatcher
from .recorder import Recorder
from .steps import Step, record_in_journal, stable_task_id
from .task_gate import TaskGate

UNDEFINED_VARIABLE = re.compile(r"'(\w+)' is undefined")

Run = Callable[[], Any]


class PlannedRun:
    """The state of a run that makes or applies a plan. It is created in Ansible's main process.

    `rules` is what the engine has read from the approved plan, and is empty while a plan is being made.
    """

    def __init__(self, recorder: Recorder, rules: Mapping[str, Any]) -> None:
        self._recorder = recorder
        self._plan_gate = TaskGate(rules, stable_task_id) if rules.get("admitted") and not recorder.is_preview else None
        # This is the plan's gate, except while a task beyond the plan runs with a gate of its own.
        self.gate = self._plan_gate
        self.stage: staged_run.Stage | None = None
        self._later_tasks: LaterTaskApprover | None = None
        self._interceptor: Interceptor | None = None
        self._recorded_sources: set[tuple[Step | None, str]] = set()
        self._answers = second_preview.PromptAnswers()
        with recorder.tolerate_unsupported_ansible():
            if recorder.is_ansible_supported:
                # A plan file of version 1 lists neither tasks nor the writes of commands, so commands cannot be checked
                # against it.
                self._intercept(not rules or bool(rules.get("admitted")), second_preview.clock_shift())
        if recorder.is_preview and not run_context.plan_path():
            self._answers.watch()
        if staged_run.is_enabled():
            self.stage = staged_run.Stage(recorder.is_preview, rules.get("end"), recorder.worker_step)
            self._later_tasks = LaterTaskApprover(self.stage) if self.gate else None
        if self.stage and not recorder.is_preview:
            internals.on_each_block(recorder.remember_rescues)
        if self.stage or recorder.is_preview and recorder.is_ansible_supported:
            internals.on_task_end(self._on_task_end)
            internals.wrap_lookup("password", passwords.look_up_and_record)

    def _intercept(self, uses_endpoints: bool, clock_shift: int) -> None:
        """Starts intercepting tasks: files and commands in a preview, and only commands in a real run."""
        internals.require_interception_api()
        watcher = NondeterminismWatcher(self._record_nondeterminism, clock_shift) if self._recorder.is_preview else None
        self._interceptor = Interceptor(self.gate, watcher, uses_endpoints, self._recorder.worker_step)

    def _record_nondeterminism(self, source: str) -> None:
        if (step := self._recorder.worker_step(), source) not in self._recorded_sources:
            self._recorded_sources.add((step, source))
            record_in_journal({source: True}, **({"step": step.key} if step else {}))
            run_folder.mark_nondeterministic()

    def _on_task_end(self, task: Any, failure: internals.TaskFailure | None) -> bool:
        """Runs in the worker when a task ends, and returns whether the task must count as skipped.

        It also records a failure on a variable that no task has set, because a later stage could not fix such a
        failure.
        """
        undefined = UNDEFINED_VARIABLE.search(failure.message) if failure else None
        if undefined and undefined[1] not in self._recorder.variables and (step := self._recorder.worker_step()):
            step.record(lacksVariable=True)
        return bool(self.stage and self.stage.on_task_end(task, failure))

    def end_playbook(self) -> None:
        if self._recorder.is_preview:
            second_preview.run_if_needed(self._answers)

    def remove_shadows(self) -> None:
        if self._interceptor and self._interceptor.shadow_folders:
            places, self._interceptor.shadow_folders = self._interceptor.shadow_folders, None
            places.remove()

    def blocked_result(self, step: Step, task: Any, handler: Any, task_vars: dict[str, Any], run: Run) -> Any:
        """Returns a skipped or failed result for a task or loop item that may not start, and None if it may."""
        if self._later_tasks and not step.ends_stage:
            preview = functools.partial(self._preview_single_task, step.task["host"], task, handler, task_vars, run)
            self._decide_if_later(self._later_tasks, step, task, preview)
        if step.ends_stage:
            task.until = [True] if task.until else task.until
            return {"skipped": True, "msg": "The stage ends before this task."}
        if self.gate and (refusal := self.gate.refusal_message(step.task, step.is_guarded, task)):
            step.record(refused=True)
            run_folder.mark_plan_refusal()
            return {"failed": True, "msg": refusal}
        return None

    def run(self, handler: Any, task_vars: dict[str, Any], step: Step, run: Run) -> Any:
        """Runs a task's action, through the Interceptor if this ansible-core supports that."""
        if self._interceptor is None:
            return run()
        self._interceptor.gate = self.gate
        return self._interceptor.run(handler, task_vars, step, run)

    def _decide_if_later(self, later: LaterTaskApprover, step: Step, task: Any, preview: Callable[[int], None]) -> None:
        """If the task lies beyond the plan and is approved now, replaces self.gate with a gate that admits it."""
        gate = self.gate = self._plan_gate
        if gate is None or gate.cannot_change_anything(task):
            return
        is_planned = not gate.is_missing_from_plan(step.task, step.is_guarded, task)
        if later.needs_approval(step, is_planned) and (rules := later.decide(step, task, preview)):
            self.gate = TaskGate(rules, stable_task_id)

    def _preview_single_task(
        self, host: str, task: Any, handler: Any, task_vars: dict[str, Any], run: Run, clock_shift: int
    ) -> None:
        """Previews one task or loop item, by switching a forked copy of its worker from the real run to preview
        mode.
        """
        self._recorder.is_preview, self.gate, self._later_tasks = True, None, None
        task_vars["ansible_check_mode"] = True
        self._intercept(True, clock_shift)
        with EngineAction.for_same_task(handler).override_check_mode(True):
            step = self._recorder.begin_step(task, host)
            try:
                result = self._recorder.run_action(task, handler, task_vars, run)
            except AnsibleError:
                result = {"failed": True}
        handler.cleanup(force=True)
        self.remove_shadows()
        changed = bool(result.get("changed")) and not run_context.has_changed_when_false(task)
        step.record(failed=bool(result.get("failed")), changed=changed)
        self._recorder.record_status(ended=True, stopped=[])
