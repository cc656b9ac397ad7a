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

from ..plugin_utils import collector, engine, folder, internals, shadow_places, shared, stages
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
"""


class CallbackModule(collector.Collector):
    CALLBACK_NAME = "hawser.k8s.plan"

    def __init__(self) -> None:
        super().__init__()
        # If Ansible loads this callback twice, only the first instance gets a PlannedRun.
        self._run: PlannedRun | None = None

    def v2_playbook_on_start(self, playbook: Any) -> None:
        # Tasks cannot read a callback's options, so options from ansible.cfg are copied into environment variables.
        for option, variable in (("path", "HAWSER_PLAN"), ("out", "HAWSER_PLAN_OUT")):
            if not folder.is_owned() and (value := self.get_option(option)):
                os.environ[variable] = os.path.abspath(os.path.expanduser(value))
        os.environ["HAWSER_STAGED"] = str(self.get_option("staged") or False)
        is_first, STATE.is_plan_callback_enabled = not STATE.is_plan_callback_enabled, True
        super().v2_playbook_on_start(playbook)
        if is_first and shared.involves_plan():
            try:
                self._begin()
            except Exception as error:
                self._stop(str(error))
        if stage := self._stage():
            stage.start_playbook(playbook)

    def _stage(self) -> stages.Stage | None:
        return self._run.stage if self._run else None

    def v2_playbook_on_play_start(self, play: Any) -> None:
        super().v2_playbook_on_play_start(play)
        if stage := self._stage():
            stage.start_play(play)

    def _begin(self) -> None:
        if folder.is_owned():
            threading.Thread(target=_end_with_owner, daemon=True).start()
        rules = self._call("start").get("gate", {}) if shared.plan_path() or not folder.is_owned() else {}
        if STATE.recorder is None:
            self._stop("the run's journal cannot be kept")
            return
        shadow_places.sweep_controller()
        self._run = STATE.recorder.plan = PlannedRun(STATE.recorder, rules)

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool = False) -> None:
        super().v2_playbook_on_task_start(task, is_conditional)
        if stage := self._stage():
            stage.start_task(task)
        if shared.involves_plan() and internals.reaches_real_module(task.action, task.collections):
            self._stop(
                f"the task {task.get_name()!r} ({task.get_path()}) would run the real {task.action}, "
                "which no plan can guard; 'hawser collection status' says why"
            )

    def finish(self, ended: bool) -> None:
        if self._run:
            self._run.remove_shadows()
        if shared.involves_plan() and ended and not self.started_a_task:
            self._stop("no task ran on any host; check the inventory, --limit and --tags")
        # If `hawser playbook` started Ansible, that command reads the journal and finishes the plan itself.
        if shared.involves_plan() and not folder.is_owned():
            self._call("end")
            if ended and folder.has_stage_end() and not internals.run_is_check():
                sys.exit(3)

    def _call(self, moment: str) -> dict[str, Any]:
        args = {"path": shared.plan_path(), "out": os.environ.get("HAWSER_PLAN_OUT", ""), "staged": stages.is_on()}
        request = {"call": {"moment": moment}, "check": internals.run_is_check(), "run": {"folder": folder.describe()}}
        result = engine.run("plan", engine.encode("callback", "plan", args=args, **request))
        for warning in result.get("warnings", ()):
            Display().display(warning.rstrip(), stderr=True)
        if result.get("failed"):
            self._stop(result["msg"])
        return result

    def _stop(self, message: str) -> None:
        Display().error(f"hawser.k8s.plan: {message}", wrap_text=False)
        # Ansible turns any other exception from a callback into a warning, and would continue without the plan.
        sys.exit(2)


def _end_with_owner() -> None:
    """Interrupts Ansible when the `hawser playbook` command that started it is killed."""
    with contextlib.suppress(FileNotFoundError):
        folder.await_owners_end()
    atexit.register(folder.remove)
    os.kill(os.getpid(), signal.SIGINT)
