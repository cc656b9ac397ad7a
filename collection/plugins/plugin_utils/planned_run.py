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

from . import folder, internals, second_preview, shared, stages
from .calls import EngineAction
from .chance import Chance
from .gate import Gate
from .interception import Interceptor
from .later_tasks import LaterTasks
from .recorder import Recorder
from .steps import Step, id_of, record

SHORTEST_PASSWORD = 12
UNDEFINED = re.compile(r"'(\w+)' is undefined")

Run = Callable[[], Any]


def _noting_passwords(terms: list[Any], lookup: Callable[[list[Any]], Any]) -> Any:
    """Runs the password lookup and records its results as secrets, so that the report masks them in every object.

    Short results are not recorded, because playbooks also use the lookup for random suffixes of names.
    """
    drawn = lookup(terms)
    record({"passwords": {str(password): True for password in drawn if len(password) >= SHORTEST_PASSWORD}})
    return drawn


class PlannedRun:
    """The state of a run that makes or applies a plan. It is created in Ansible's main process.

    `rules` is what the engine has read from the approved plan, and is empty while a plan is being made.
    """

    def __init__(self, recorder: Recorder, rules: Mapping[str, Any]) -> None:
        self._recorder = recorder
        self._plan_gate = Gate(rules, id_of) if rules.get("admitted") and not recorder.checking else None
        # This is the plan's gate, except while a task beyond the plan runs with a gate of its own.
        self.gate = self._plan_gate
        self.stage: stages.Stage | None = None
        self._later_tasks: LaterTasks | None = None
        self._interceptor: Interceptor | None = None
        self._drawn: set[tuple[Step | None, str]] = set()
        self._answers = second_preview.Answers()
        with recorder.or_incomplete():
            if recorder.is_supported:
                # A plan file of version 1 lists neither tasks nor the writes of commands, so commands cannot be checked
                # against it.
                self._intercept(not rules or bool(rules.get("admitted")), second_preview.clock_shift())
        if recorder.checking and not shared.plan_path():
            self._answers.watch()
        if stages.is_on():
            self.stage = stages.Stage(recorder.checking, rules.get("end"), recorder.own_step)
            self._later_tasks = LaterTasks(self.stage) if self.gate else None
        if self.stage and not recorder.checking:
            internals.on_blocks(recorder.note_rescues)
        if self.stage or recorder.checking and recorder.is_supported:
            internals.after_tasks(self._conclude)
            internals.around_lookup("password", _noting_passwords)

    def _intercept(self, uses_endpoints: bool, clock_shift: int) -> None:
        """Starts intercepting tasks: files and commands in a preview, and only commands in a real run."""
        internals.require_interception()
        chance = Chance(self._note_drawn, clock_shift) if self._recorder.checking else None
        self._interceptor = Interceptor(self.gate, chance, uses_endpoints, self._recorder.own_step)

    def _note_drawn(self, source: str) -> None:
        if (step := self._recorder.own_step(), source) not in self._drawn:
            self._drawn.add((step, source))
            record({source: True}, **({"step": step.key} if step else {}))
            folder.mark_chance()

    def _conclude(self, task: Any, failure: internals.Failure | None) -> bool:
        """Runs in the worker when a task ends, and returns whether the task must count as skipped.

        It also records a failure on a variable that no task has set, because a later stage could not fix such a
        failure.
        """
        undefined = UNDEFINED.search(failure.message) if failure else None
        if undefined and undefined[1] not in self._recorder.variables and (step := self._recorder.own_step()):
            step.note(lacksVariable=True)
        return bool(self.stage and self.stage.conclude(task, failure))

    def end_playbook(self) -> None:
        if self._recorder.checking:
            second_preview.make_if_needed(self._answers)

    def remove_shadows(self) -> None:
        if self._interceptor and self._interceptor.places:
            places, self._interceptor.places = self._interceptor.places, None
            places.remove()

    def hold_back(self, step: Step, task: Any, handler: Any, task_vars: dict[str, Any], run: Run) -> Any:
        """Returns a skipped or failed result for a task or loop item that may not start, and None if it may."""
        if self._later_tasks and not step.ends_stage:
            preview = functools.partial(self._preview_alone, step.task["host"], task, handler, task_vars, run)
            self._decide_if_later(self._later_tasks, step, task, preview)
        if step.ends_stage:
            task.until = [True] if task.until else task.until
            return {"skipped": True, "msg": "The stage ends before this task."}
        if self.gate and (refusal := self.gate.refusal(step.task, step.is_guarded, task)):
            step.note(refused=True)
            folder.mark_refusal()
            return {"failed": True, "msg": refusal}
        return None

    def run(self, handler: Any, task_vars: dict[str, Any], step: Step, run: Run) -> Any:
        if self._interceptor is None:
            return run()
        self._interceptor.gate = self.gate
        return self._interceptor.run(handler, task_vars, step, run)

    def _decide_if_later(self, later: LaterTasks, step: Step, task: Any, preview: Callable[[int], None]) -> None:
        """If the task lies beyond the plan and is approved now, replaces self.gate with a gate that admits it."""
        gate = self.gate = self._plan_gate
        if gate is None or gate.is_harmless(task):
            return
        is_planned = not gate.lacks(step.task, step.is_guarded, task)
        if later.concerns(step, is_planned) and (rules := later.decide(step, task, preview)):
            self.gate = Gate(rules, id_of)

    def _preview_alone(
        self, host: str, task: Any, handler: Any, task_vars: dict[str, Any], run: Run, clock_shift: int
    ) -> None:
        """Previews one task or loop item, by switching a forked copy of its worker from the real run to preview
        mode.
        """
        self._recorder.checking, self.gate, self._later_tasks = True, None, None
        task_vars["ansible_check_mode"] = True
        self._intercept(True, clock_shift)
        with EngineAction.beside(handler).check_mode(True):
            step = self._recorder.begin_step(task, host)
            try:
                result = self._recorder.run_action(task, handler, task_vars, run)
            except AnsibleError:
                result = {"failed": True}
        handler.cleanup(force=True)
        self.remove_shadows()
        changed = bool(result.get("changed")) and not shared.never_changes(task)
        step.note(failed=bool(result.get("failed")), changed=changed)
        self._recorder.note_status(ended=True, stopped=[])
