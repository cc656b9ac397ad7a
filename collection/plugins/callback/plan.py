# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

import atexit
import contextlib
import os
import signal
import sys
import threading
from typing import Any

from ansible.utils.display import Display

from ..plugin_utils import (
    engine,
    history,
    internals,
    journal_callback,
    run_context,
    run_folder,
    shadow_folders,
    staged_run,
)
from ..plugin_utils.interception import Interceptor
from ..plugin_utils.planned_run import PlannedRun
from ..plugin_utils.process_state import STATE

DOCUMENTATION = """
name: plan
type: aggregate
extends_documentation_fragment: hawser.k8s.plan
"""

# `make generate` rewrites EXAMPLES from the plugin's declaration in Go.
EXAMPLES = r"""
# export ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan
# HAWSER_PLAN_OUT=site.plan ansible-playbook site.yml --check
# HAWSER_PLAN=site.plan ansible-playbook site.yml --check && HAWSER_PLAN=site.plan ansible-playbook site.yml
# HAWSER_PLAN=site.plan HAWSER_HISTORY=deploy/site ansible-playbook site.yml
"""


class CallbackModule(journal_callback.JournalCallback):
    CALLBACK_NAME = "hawser.k8s.plan"

    def __init__(self) -> None:
        super().__init__()
        # If Ansible loads this callback twice, only the first instance gets a PlannedRun.
        self._run: PlannedRun | None = None
        self._history: history.History | None = None

    def v2_playbook_on_start(self, playbook: Any) -> None:
        # Tasks cannot read a callback's options, so options from ansible.cfg are copied into environment variables.
        for option, variable in (("path", "HAWSER_PLAN"), ("out", "HAWSER_PLAN_OUT")):
            if not run_folder.is_owned_by_cli() and (value := self.get_option(option)):
                os.environ[variable] = os.path.abspath(os.path.expanduser(value))
        os.environ["HAWSER_STAGED"] = str(self.get_option("staged") or False)
        is_first, STATE.is_plan_callback_enabled = not STATE.is_plan_callback_enabled, True
        super().v2_playbook_on_start(playbook)
        try:
            if is_first and run_context.makes_or_applies_plan():
                self._begin()
            if is_first:
                self._begin_history(playbook)
        except Exception as error:
            self._stop(str(error))
        if stage := self._stage():
            stage.start_playbook(playbook)

    def _stage(self) -> staged_run.Stage | None:
        return self._run.stage if self._run else None

    def v2_playbook_on_play_start(self, play: Any) -> None:
        super().v2_playbook_on_play_start(play)
        if stage := self._stage():
            stage.start_play(play)

    def _begin(self) -> None:
        if run_folder.is_owned_by_cli():
            threading.Thread(target=_interrupt_when_cli_exits, daemon=True).start()
        rules = (
            self._call("start").get("gate", {}) if run_context.plan_path() or not run_folder.is_owned_by_cli() else {}
        )
        if STATE.recorder is None:
            self._stop("the run's journal cannot be kept")
            return
        shadow_folders.remove_abandoned_on_controller()
        self._run = STATE.recorder.plan = PlannedRun(STATE.recorder, rules)

    def _begin_history(self, playbook: Any) -> None:
        settings = history.settings_from_cli()
        is_kept_by_cli = settings is not None
        is_planned, is_check_run = run_context.makes_or_applies_plan(), internals.is_check_run()
        # In a plain --check run, a task with `check_mode: false` really writes.
        if not settings and self.get_option("history") and not (is_planned and is_check_run):
            options = {name: self.get_option(name) for name in ("history", "history_max", "lock_timeout")}
            settings = self._call("start history", options, playbook=internals.playbook_path(playbook))["history"]
        if settings and STATE.recorder is None:
            self._stop("the run's journal cannot be kept")
        if settings:
            self._history = STATE.history = history.History(settings, is_kept_by_cli)
        if settings and STATE.recorder and not is_planned and not is_check_run:
            internals.require_interception_api()
            STATE.recorder.interceptor = Interceptor(None, None, True, STATE.recorder.worker_step)

    def close(self) -> None:
        if self._history:
            self._history.finish()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool = False) -> None:
        if self._history and run_folder.is_lock_missing():
            self._stop("the run does not have its history's lock, so no further task is started")
        super().v2_playbook_on_task_start(task, is_conditional)
        if stage := self._stage():
            stage.start_task(task)
        if run_context.needs_complete_journal() and internals.runs_real_kubernetes_core(task.action, task.collections):
            self._stop(
                f"the task {task.get_name()!r} ({task.get_path()}) would run the real {task.action}, "
                "which Hawser can neither guard nor record; 'hawser collection status' says why"
            )

    def finish(self, ended: bool) -> None:
        if self._run:
            self._run.remove_shadows()
        if run_context.makes_or_applies_plan() and ended and not self.started_a_task:
            self._stop("no task ran on any host; check the inventory, --limit and --tags")
        # If `hawser playbook` started Ansible, that command reads the journal and finishes the plan itself.
        if run_context.needs_complete_journal() and not run_folder.is_owned_by_cli():
            self._call("end")
            if ended and run_folder.has_stage_end() and not internals.is_check_run():
                sys.exit(3)

    def _call(self, moment: str, options: dict[str, Any] | None = None, **details: str) -> dict[str, Any]:
        args = {
            "path": run_context.plan_path(),
            "out": os.environ.get("HAWSER_PLAN_OUT", ""),
            "staged": staged_run.is_enabled(),
            **{name: value for name, value in (options or {}).items() if value is not None},
        }
        request = {
            "call": {"moment": moment, **details},
            "check": internals.is_check_run(),
            "run": {"folder": run_folder.describe()},
        }
        result = engine.run("plan", engine.encode_request("callback", "plan", args=args, **request))
        for warning in result.get("warnings", ()):
            Display().display(warning.rstrip(), stderr=True)
        if result.get("failed"):
            self._stop(result["msg"])
        return result

    def _stop(self, message: str) -> None:
        Display().error(f"hawser.k8s.plan: {message}", wrap_text=False)
        # Ansible turns any other exception from a callback into a warning, and would continue without the plan.
        sys.exit(2)


def _interrupt_when_cli_exits() -> None:
    """Interrupts Ansible when the `hawser playbook` command that started it is killed."""
    with contextlib.suppress(FileNotFoundError):
        run_folder.wait_for_cli_exit()
    atexit.register(run_folder.remove)
    os.kill(os.getpid(), signal.SIGINT)
