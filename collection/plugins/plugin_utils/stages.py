# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ends a run with stages before a task, so that no host fails and the handlers that have been notified still run."""

from __future__ import annotations

import collections
import os
from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from . import folder, internals, questions


def is_on() -> bool:
    return bool(boolean(os.environ.get("HAWSER_STAGED") or False))


class Stage:
    """Is made in Ansible's main process. end is the task before which the approved plan ends, if there is one."""

    def __init__(self, is_preview: bool, end: Mapping[str, Any] | None, current_step: Callable[[], Any]) -> None:
        self._is_preview = is_preview
        self._end = end
        self._current_step = current_step
        self._starts: collections.Counter[tuple[str, str]] = collections.Counter()
        self._is_ordinary: dict[str, bool] = {}  # By host.
        self._occurrence = 0
        self.is_beyond_plan = False
        internals.passing_over_tasks(self._passes_over)
        internals.after_tasks(self._conclude)

    def start_playbook(self, playbook: Any) -> None:
        """A later play may name hosts or files that only a later stage has."""
        plays = playbook.get_plays()
        playbook.get_plays = lambda: _Plays(plays)

    def start_task(self, task_id: str, place: str) -> None:
        self._occurrence = self._starts[task_id, place]
        self._starts[task_id, place] += 1
        if (end := self._end) and (end["id"], end["place"], end["occurrence"]) == (task_id, place, self._occurrence):
            self.is_beyond_plan = True

    def can_end_before(self, step: Any) -> bool:
        """A handler, or what follows a failure, cannot wait for a later stage."""
        return self._is_ordinary[step.task["host"]]

    def _passes_over(self, host: str, task: Any, is_ordinary: bool) -> bool:
        """Ansible's own meta tasks are those that run the handlers."""
        self._is_ordinary[host] = is_ordinary
        is_ansibles = task.implicit and task.action.endswith("meta")
        return is_ordinary and not is_ansibles and folder.has_stage_end()

    def end_before(self, step: Any, reason: str) -> None:
        step.note(endsStage=reason, occurrence=self._occurrence)
        step.ends_stage = True
        folder.mark_stage_end()

    def _conclude(self, task: Any, failure: internals.Failure | None) -> bool:
        """Runs in the fork, and tells whether the task is to count as skipped."""
        step = self._current_step()
        if step is None or not self.can_end_before(step):
            return False
        if self._is_preview and (reason := self._wanting(step, failure)):
            self.end_before(step, reason)
            if failure and not task.no_log:  # Ansible would have printed it too.
                internals.display_on_stderr(f"The stage ends before this task, which fails for now: {failure.message}")
        return bool(failure) and (step.ends_stage or self._is_preview and folder.has_stage_end())

    def _wanting(self, step: Any, failure: internals.Failure | None) -> str:
        """A task that only looks, and whose failure is ignored, is how a playbook asks whether something is there."""
        if failure and (step.is_guarded or not failure.is_ignored):
            return str(questions.ask("wanting", step=step.key)["reason"])
        if step.uses_in_values and folder.has_skipped():
            return str(questions.ask("guessing", step=step.key)["reason"])
        return ""


class _Plays(list[Any]):
    def __iter__(self) -> Any:
        return (play for play in super().__iter__() if not folder.has_stage_end())
