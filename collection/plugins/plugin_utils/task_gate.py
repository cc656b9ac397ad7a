# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Fails a task before it starts if it could change something and the approved plan does not have it for its host."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from . import internals, run_context


class TaskGate:
    """Decides which tasks an approved plan allows to start on each host."""

    def __init__(self, rules: Mapping[str, Any], task_id_of: Callable[[Any], str]) -> None:
        """`rules` comes from the engine. For each host, it has the IDs of the tasks that the plan allows, and
        whether the plan's report lists each task as not previewed.
        """
        self._admitted: dict[str, dict[str, bool]] = rules["admitted"] or {}
        self._commands: dict[str, dict[str, str]] = rules["commands"] or {}
        self._task_id_of = task_id_of
        self._harmless_action = re.compile(f"{rules['inert']}|{rules['reading']}")

    def allows(self, step_task: Mapping[str, str]) -> bool:
        """Returns whether the plan has a task for its host. `step_task` is Step.task, with the task's ID and host."""
        return step_task["id"] in self._admitted.get(step_task["host"], {})

    def cannot_change_anything(self, task: Any) -> bool:
        return bool(self._harmless_action.search(task.action) or task.check_mode)

    def is_missing_from_plan(self, step_task: Mapping[str, str], is_guarded: bool, task: Any) -> bool:
        """Returns whether the plan has the task's host, but its preview did not reach the task."""
        is_unreached = not self.allows(step_task) if is_guarded else bool(self.refusal_message(step_task, False, task))
        return step_task["host"] in self._admitted and is_unreached

    def refusal_message(self, step_task: Mapping[str, str], is_guarded: bool, task: Any) -> str:
        """Returns the message with which the task must fail, or "" if it may start."""
        host = step_task["host"]
        if self.cannot_change_anything(task) or self.allows(step_task):
            return ""
        if host not in self._admitted:
            return f"The plan does not have the host {host}, so this task was not started; make a new plan."
        # A Hawser module may start, because the engine checks each of its writes against the plan, and may allow a
        # write that only restores an object.
        if is_guarded or self._is_included(host, task) or run_context.has_changed_when_false(task):
            return ""
        return f"The preview did not reach this task on {host}, so it was not started; make a new plan."

    def _is_included(self, host: str, task: Any) -> bool:
        """Returns whether the task comes from an include that the plan's report lists as not previewed."""
        return any(self._admitted.get(host, {}).get(self._task_id_of(one)) for one in internals.parent_includes(task))

    def _command_mode(self, step_task: Mapping[str, str]) -> str:
        """Returns how the plan says a command must run (Go's plan.CommandGuardMode), or "" if it was not previewed."""
        modes = (self._commands.get(host, {}).get(step_task["id"]) for host in (step_task["host"], ""))
        return next(filter(None, modes), "")

    def must_guard_command(self, step_task: Mapping[str, str], task: Any) -> bool:
        """Returns whether a command's writes must be checked against the plan.

        A command that the report lists as not guarded was approved as such, and runs without that check.
        """
        if mode := self._command_mode(step_task):
            return mode != "unguarded"
        is_listed = self._admitted.get(step_task["host"], {}).get(step_task["id"])
        return not is_listed and not self._is_included(step_task["host"], task)

    def was_fully_previewed(self, step_task: Mapping[str, str]) -> bool:
        return self._command_mode(step_task) == "guarded"
