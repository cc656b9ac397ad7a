# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Decides whether a task may run when a staged apply goes beyond the tasks that the approved plan covers.

Each such task is previewed alone just before it would start, and its changes are then approved or refused.
"""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Callable
from typing import Any

from . import engine, internals, journal_queries, run_context, run_folder
from .staged_run import Stage
from .steps import record_in_journal

# What to do at a task that would change something. Only `hawser playbook` can choose ASK or GO_ON.
STOP, ASK, GO_ON = "stop", "ask", "go on"
DELETING_WORD = re.compile(r"\b(absent|delete|uninstall|prune|drain|k8s_drain)\b")
# A task's second preview moves the clock forward by this much, so that the day, hour, minute and second all change.
CLOCK_SHIFT_SECONDS = 25 * 3600 + 61


class LaterTaskApprover:
    """Approves or refuses the tasks beyond the plan.

    It is created in Ansible's main process and keeps the terminal open, because a worker may not have one.
    """

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._choice = os.environ.get("HAWSER_LATER_TASKS", STOP) if run_folder.is_owned_by_cli() else STOP
        record_in_journal({"underPlanAlone": self._choice == STOP})
        if self._choice == ASK:
            self._terminal_input = os.dup(0)
            self._terminal_output = os.dup(2 if os.isatty(2) else 0)

    def needs_approval(self, step: Any, is_planned: bool) -> bool:
        """Returns whether a task must be previewed and approved before it starts.

        If nobody can approve more changes, a handler or a rescue task starts anyway, and the plan limits its writes.
        """
        if self._stage.can_be_deferred(step):
            return self._stage.is_beyond_plan or not is_planned
        return self._stage.is_beyond_plan and self._choice != STOP

    def decide(self, step: Any, task: Any, preview: Callable[[int], None]) -> dict[str, Any] | None:
        """Previews a task and returns the rules for a TaskGate that admits it, or ends the stage and returns None."""
        previews = [_preview_in_child(preview, 0)]
        try:
            if run_folder.is_nondeterministic(previews[0]):
                previews.append(_preview_in_child(preview, CLOCK_SHIFT_SECONDS))
            verdict = journal_queries.query_journal("judge", previews=previews)
            objection = self._objection_to_handlers(task, verdict)
            if "gate" in verdict and not objection:
                return dict(verdict["gate"])
            with run_folder.open_locked("question"):  # The lock keeps parallel hosts from prompting at the same time.
                if not (objection := objection or self._objection(step, verdict)):
                    return dict(journal_queries.query_journal("approve", previews=previews[:1])["gate"])
        finally:
            for one in previews:
                run_folder.remove_task_preview(one)
        self._stage.end_before(step, objection)
        return None

    def _objection_to_handlers(self, task: Any, verdict: dict[str, Any]) -> str:
        """Returns why a task may not run because of the handlers that it notifies, or "".

        If the task ran and its handler were then refused, the next stage would find no change and never notify the
        handler.
        """
        reports_change = "gate" not in verdict or verdict.get("reports_change") or task.changed_when
        if not task.notify or not reports_change or run_context.has_changed_when_false(task) or self._choice == ASK:
            return ""
        if self._choice == STOP:
            return "" if "report" in verdict else "it would notify a handler"
        names = set(map(str, task.notify))
        for handler in internals.flatten_tasks(self._stage.play.handlers):
            is_notified = names & {handler.name, handler.get_name(), *handler.listen}
            if is_notified and DELETING_WORD.search(f"{handler.action} {handler.args}"):
                return f'it would notify the handler "{handler.name}", which may delete what no preview has shown'
        return ""

    def _objection(self, step: Any, verdict: dict[str, Any]) -> str:
        if self._choice == ASK:
            question = f"{verdict['report']}Carry out this task on {step.task['host']}? [y/N] "
            os.write(self._terminal_output, question.encode())
            is_approved = os.read(self._terminal_input, 1024).strip().lower() in (b"y", b"yes")
            return "" if is_approved else "you have declined it"
        if self._choice != GO_ON:
            return "it would change what the plan does not have"
        internals.display_on_stderr(verdict["report"].rstrip())
        return "it may delete what no preview has shown" if verdict["may_delete"] else ""


def _preview_in_child(preview: Callable[[int], None], shift: int) -> dict[str, Any]:
    """Previews one task in a child process, and returns that preview's run folder.

    A child is needed because a preview patches Ansible and changes the task. If the child crashes, the engine sees
    that its journal is incomplete.
    """
    own = run_folder.create_task_preview()
    if child := os.fork():
        os.waitpid(child, 0)
        return own
    try:
        run_folder.enter_task_preview(own)
        os.environ.update(HAWSER_PLAN="", HAWSER_PLAN_OUT=run_folder.path("preview.plan"))
        preview(shift)
        engine.close_all()
    finally:
        # SIGKILL keeps the child from running the exit handlers and the remaining code of its parent.
        os.kill(os.getpid(), signal.SIGKILL)
    return own
