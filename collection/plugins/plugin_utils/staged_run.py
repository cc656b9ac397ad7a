# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ends the current stage of a staged run (--staged) before a task that cannot be previewed or approved yet.

The remaining tasks are skipped and not failed, so that notified handlers still run and no `rescue` section does.
"""

from __future__ import annotations

import collections
import os
from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from . import internals, journal_queries, run_folder
from .steps import IDENTIFIER, record_in_journal, source_location, stable_task_id


def is_enabled() -> bool:
    return bool(boolean(os.environ.get("HAWSER_STAGED") or False))


class Stage:
    """Tracks where the current stage ends. It is created in Ansible's main process.

    `end` identifies the task before which the approved plan ends, and is None if the plan covers the whole playbook.
    """

    def __init__(self, is_preview: bool, end: Mapping[str, Any] | None, current_step: Callable[[], Any]) -> None:
        self._is_preview = is_preview
        self._end = end
        self._current_step = current_step
        self._starts: collections.Counter[tuple[str, str]] = collections.Counter()
        self._positions: dict[str, internals.HostPosition] = {}  # Where each host is in its play, by host name.
        self._occurrence = 0
        self.is_beyond_plan = False
        self.play: Any = None
        self.changed_variables: set[str] = set()  # The names of the registered variables whose tasks reported a change.
        internals.skip_tasks_where(self._should_skip)

    def start_playbook(self, playbook: Any) -> None:
        """Drops the plays after the stage's end, because they may name hosts or files that do not exist yet."""
        plays = playbook.get_plays()
        playbook.get_plays = lambda: _PlaysUntilStageEnd(plays)

    def start_play(self, play: Any) -> None:
        """Forces the linear strategy, because with `free` the stage's end would depend on which host is fastest."""
        self.play = play
        if str(play.strategy).rpartition(".")[2] in ("free", "host_pinned"):
            play.strategy = "linear"

    def start_task(self, task: Any) -> None:
        task_id, place = stable_task_id(task), source_location(task)
        self._occurrence = self._starts[task_id, place]
        self._starts[task_id, place] += 1
        if (end := self._end) and (end["id"], end["place"], end["occurrence"]) == (task_id, place, self._occurrence):
            self.is_beyond_plan = True

    def can_be_deferred(self, step: Any) -> bool:
        """Returns False for a handler and for a task that follows a failure, which cannot be put off to a later
        stage.
        """
        position = self._positions[step.task["host"]]
        return not position.in_handler and not position.after_failure

    def _should_skip(self, host: str, task: Any, position: internals.HostPosition) -> bool:
        """Returns whether a task must be left out because the stage has ended.

        Handlers still run, and so do the implicit meta tasks with which Ansible flushes them. A host that is in a
        `rescue` section finishes it, unless that host ended the stage itself.
        """
        self._positions[host] = position
        is_implicit_meta = task.implicit and task.action.endswith("meta")
        has_ended = run_folder.has_stage_end(host if position.after_failure else "")
        if is_skipped := has_ended and not position.in_handler and not is_implicit_meta:
            self._warn_of_lost_change(task)
        return is_skipped

    def _warn_of_lost_change(self, task: Any) -> None:
        """Warns about a left-out task with a condition such as `when: result is changed`.

        The next stage finds the change already made, so such a task may never run.
        """
        condition = str(task.when)
        if (
            self._is_preview
            and "changed" in condition
            and self.changed_variables.intersection(IDENTIFIER.findall(condition))
        ):
            warning = (
                f'the task "{task.get_name()}" lies beyond this stage and runs only after a change that this stage '
                "makes, so a later stage may pass it over; apply --staged without a plan does not"
            )
            record_in_journal({"warnings": {warning: True}})

    def end_before(self, step: Any, reason: str) -> None:
        """Ends the stage for all hosts, with the given step as the first that does not run."""
        step.record(
            endsStage=reason, occurrence=self._occurrence, handler=self._positions[step.task["host"]].in_handler
        )
        step.ends_stage = True
        run_folder.mark_stage_end(step.task["host"])

    def on_task_end(self, task: Any, failure: internals.TaskFailure | None) -> bool:
        """Ends the stage at a finished task if necessary, and returns whether its failure must be reported as a
        skip.
        """
        step = self._current_step()
        if step is None:
            return False
        if step.ends_stage:
            return bool(failure)
        if self._is_preview and self.can_be_deferred(step) and (reason := self._missing_value_reason(step, failure)):
            self.end_before(step, reason)
        elif failure and self._would_lose_handlers(step, failure):
            step.record(failed=True)
            self.end_before(step, "it has failed")
        if failure and step.ends_stage:  # Ansible will report the task as skipped, so its error must be printed here.
            message = "its message is hidden by no_log" if task.no_log else failure.message
            internals.display_on_stderr(f"The stage ends at this task, which fails: {message}")
        is_other_hosts_end = self._is_preview and self.can_be_deferred(step) and run_folder.has_stage_end()
        return bool(failure) and (step.ends_stage or is_other_hosts_end)

    def _would_lose_handlers(self, step: Any, failure: internals.TaskFailure) -> bool:
        """Returns whether a failure beyond the plan would keep Ansible from running handlers that are already
        notified.

        Ansible runs no handlers on a failed host, but the approved tasks rely on theirs.
        """
        position = self._positions[step.task["host"]]
        is_final = not failure.is_ignored and not step.has_rescue and not position.in_handler
        return self.is_beyond_plan and position.has_notified and is_final

    def _missing_value_reason(self, step: Any, failure: internals.TaskFailure | None) -> str:
        """Returns why a task needs a value that only the real run can produce, or "".

        A failure that the playbook ignores or rescues does not count, because playbooks use such tasks to test
        whether something exists.
        """
        if not failure:
            is_suspect = step.variables_used_in_values and run_folder.has_skipped_task()
            return str(journal_queries.query_journal("guessing", step=step.key)["reason"]) if is_suspect else ""
        is_probe = not step.is_guarded and (failure.is_ignored or step.has_rescue and not step.rescue_fails)
        if is_probe:
            return ""
        return str(journal_queries.query_journal("wanting", step=step.key)["reason"])


class _PlaysUntilStageEnd(list[Any]):
    def __iter__(self) -> Any:
        return (play for play in super().__iter__() if not run_folder.has_stage_end())
