# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The base class of Hawser's callback plugins. It records Ansible's events in the run's journal, which is the log
from which the engine makes reports and plans.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import signal
import sys
from typing import Any

from ansible.plugins.callback import CallbackBase
from ansible.utils.display import Display

from . import internals, run_context, run_folder, steps
from .process_state import STATE
from .recorder import Recorder


class JournalCallback(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NEEDS_ENABLED = True

    def __init__(self) -> None:
        super().__init__()
        run_folder.adopt_from_cli()
        # If several of Hawser's callbacks are enabled, only the first gets the Recorder, so that events are recorded
        # once.
        self._recorder: Recorder | None = None
        self._play: Any = None
        self.started_a_task = False
        # The ID of Ansible's main process while a playbook runs. Workers inherit the exit and signal handlers below,
        # and use this to ignore them.
        self._playbook_pid: int | None = None
        self._main_pid: int | None = os.getpid()
        atexit.register(self._exit)
        # Python raises ValueError if a signal handler is set outside the main thread.
        with contextlib.suppress(ValueError):
            self._on_term = signal.signal(signal.SIGTERM, self._terminated)

    def finish(self, ended: bool) -> None:
        """Is called when the run has ended. `ended` is False if a host failed or the run was interrupted."""
        raise NotImplementedError

    def close(self) -> None:
        """Is called once, when Ansible exits. One ansible-playbook command can run several playbooks before that."""

    def handle_journal_error(self, error: Exception) -> None:
        """Exits if the run needs a complete journal. Otherwise it raises the error, which Ansible prints as a
        warning.
        """
        if not run_context.needs_complete_journal():
            raise error
        Display().error(f"hawser.k8s.plan: the run's journal cannot be kept: {error}", wrap_text=False)
        sys.exit(2)

    def _call_recorder(self, method: str, *args: Any, **fields: Any) -> None:
        try:
            if self._recorder:
                getattr(self._recorder, method)(*args, **fields)
        except Exception as error:
            self.handle_journal_error(error)

    def v2_playbook_on_start(self, playbook: Any) -> None:
        try:
            if STATE.recorder is None:
                self._recorder = Recorder()
        except Exception as error:
            self.handle_journal_error(error)
        self._call_recorder("start_playbook", playbook)
        self._playbook_pid = os.getpid()

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._end_play()
        stopped = sorted(host for host in stats.processed if stats.failures.get(host) or stats.dark.get(host))
        self._call_recorder("record_status", ended=True, stopped=stopped)
        if not stopped:
            self._call_recorder("end_playbook")
        self._playbook_pid = None
        self.finish(not stopped)

    def _finish_if_interrupted(self) -> None:
        """Finishes the run after Ctrl-C or a fatal error, for which Ansible sends no event to callbacks."""
        if self._playbook_pid == os.getpid():
            self._playbook_pid = None
            with contextlib.suppress(SystemExit):
                self.finish(False)

    def _exit(self) -> None:
        self._finish_if_interrupted()
        if self._main_pid == os.getpid():
            self._main_pid = None
            self.close()

    def _terminated(self, number: int, frame: object) -> None:
        self._exit()
        signal.signal(number, self._on_term)
        os.kill(os.getpid(), number)

    def _end_play(self) -> None:
        if self._play is not None:
            self._call_recorder("end_play", self._play)
        self._play = None

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._end_play()
        self._play = play
        self._call_recorder("start_play", play)

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool = False) -> None:
        self.started_a_task = True
        self._call_recorder("start_task", task)

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.v2_playbook_on_task_start(task)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        self._call_recorder("start_step", task, host.get_name())

    def _record_outcome(self, outcome: Any, **fields: Any) -> None:
        # A meta task is recorded once for the play, so there is no step of this host to update.
        if not steps.is_meta(internals.task_result_field(outcome, "task")):
            self._call_recorder("record", internals.task_result_field(outcome, "host").get_name(), **fields)

    def v2_runner_on_ok(self, result: Any) -> None:
        if result.is_changed():
            self._record_outcome(result, changed=True)

    def v2_runner_item_on_failed(self, result: Any) -> None:
        self._call_recorder("remember_failed_item", result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._record_outcome(
            result, failed=True, changed=bool(result.is_changed()), stop="" if ignore_errors else "failed"
        )
        self._call_recorder("record_failure", result)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._record_outcome(result, failed=True, stop="unreachable")
        self._call_recorder("record_failure", result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._record_outcome(result, passedOver=True)
