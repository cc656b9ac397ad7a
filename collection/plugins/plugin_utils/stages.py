# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ends a run with stages before a task, so that no host fails and the handlers that have been notified still run."""

from __future__ import annotations

import collections
import os
from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from . import folder, internals, questions
from .steps import NAME, id_of, place_of, record


def is_on() -> bool:
    return bool(boolean(os.environ.get("HAWSER_STAGED") or False))


class Stage:
    """Is made in Ansible's main process. end is the task before which the approved plan ends, if there is one."""

    def __init__(self, is_preview: bool, end: Mapping[str, Any] | None, current_step: Callable[[], Any]) -> None:
        self._is_preview = is_preview
        self._end = end
        self._current_step = current_step
        self._starts: collections.Counter[tuple[str, str]] = collections.Counter()
        self._positions: dict[str, internals.Position] = {}  # By host.
        self._occurrence = 0
        self.is_beyond_plan = False
        self.play: Any = None
        self.changed: set[str] = set()  # The registered results that report a change.
        internals.passing_over_tasks(self._passes_over)

    def start_playbook(self, playbook: Any) -> None:
        """A later play may name hosts or files that only a later stage has."""
        plays = playbook.get_plays()
        playbook.get_plays = lambda: _Plays(plays)

    def start_play(self, play: Any) -> None:
        """If hosts ran free, the end of a stage would depend on which of them is fastest."""
        self.play = play
        if str(play.strategy).rpartition(".")[2] in ("free", "host_pinned"):
            play.strategy = "linear"

    def start_task(self, task: Any) -> None:
        task_id, place = id_of(task), place_of(task)
        self._occurrence = self._starts[task_id, place]
        self._starts[task_id, place] += 1
        if (end := self._end) and (end["id"], end["place"], end["occurrence"]) == (task_id, place, self._occurrence):
            self.is_beyond_plan = True

    def is_ordinary(self, step: Any) -> bool:
        """Is false for a handler and for what follows a failure, which cannot wait for a later stage."""
        position = self._positions[step.task["host"]]
        return not position.in_handler and not position.after_failure

    def _passes_over(self, host: str, task: Any, position: internals.Position) -> bool:
        """Ansible's own meta tasks are those that run the handlers. Another host's rescue goes on to its end."""
        self._positions[host] = position
        is_ansibles = task.implicit and task.action.endswith("meta")
        has_ended = folder.has_stage_end(host if position.after_failure else "")
        if passes_over := has_ended and not position.in_handler and not is_ansibles:
            self._warn_of_lost_change(task)
        return passes_over

    def _warn_of_lost_change(self, task: Any) -> None:
        """The next stage finds this one's changes made, so a task that waits for `result is changed` may never run."""
        condition = str(task.when)
        if self._is_preview and "changed" in condition and self.changed.intersection(NAME.findall(condition)):
            warning = (
                f'the task "{task.get_name()}" lies beyond this stage and runs only after a change that this stage '
                "makes, so a later stage may pass it over; apply --staged without a plan does not"
            )
            record({"warnings": {warning: True}})

    def end_before(self, step: Any, reason: str) -> None:
        step.note(endsStage=reason, occurrence=self._occurrence, handler=self._positions[step.task["host"]].in_handler)
        step.ends_stage = True
        folder.mark_stage_end(step.task["host"])

    def conclude(self, task: Any, failure: internals.Failure | None) -> bool:
        """Runs in the fork, and tells whether the task is to count as skipped."""
        step = self._current_step()
        if step is None:
            return False
        if step.ends_stage:
            return bool(failure)
        if self._is_preview and self.is_ordinary(step) and (reason := self._wanting(step, failure)):
            self.end_before(step, reason)
        elif failure and self._would_lose_handlers(step, failure):
            step.note(failed=True)
            self.end_before(step, "it has failed")
        if failure and step.ends_stage:  # Ansible would have printed it too.
            message = "its message is hidden by no_log" if task.no_log else failure.message
            internals.display_on_stderr(f"The stage ends at this task, which fails: {message}")
        is_other_hosts_end = self._is_preview and self.is_ordinary(step) and folder.has_stage_end()
        return bool(failure) and (step.ends_stage or is_other_hosts_end)

    def _would_lose_handlers(self, step: Any, failure: internals.Failure) -> bool:
        """Ansible runs no handler on a host that has failed, but those of the approved part must run."""
        position = self._positions[step.task["host"]]
        is_final = not failure.is_ignored and not step.has_rescue and not position.in_handler
        return self.is_beyond_plan and position.has_notified and is_final

    def _wanting(self, step: Any, failure: internals.Failure | None) -> str:
        """A playbook asks whether something is there with a task that only looks, and gets over its failure."""
        if not failure:
            is_suspect = step.uses_in_values and folder.has_skipped()
            return str(questions.ask("guessing", step=step.key)["reason"]) if is_suspect else ""
        is_probe = not step.is_guarded and (failure.is_ignored or step.has_rescue and not step.rescue_fails)
        if is_probe:
            return ""
        return str(questions.ask("wanting", step=step.key)["reason"])


class _Plays(list[Any]):
    def __iter__(self) -> Any:
        return (play for play in super().__iter__() if not folder.has_stage_end())
