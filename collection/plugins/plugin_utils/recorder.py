# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Records a playbook run in the journal, as one step for each task on each host.

Ansible may rewrite or hide the results that callbacks receive, for example with no_log. So a module's result is
recorded in the task's worker process, and the callbacks add only whether the task changed, failed or was skipped.
"""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import jinja2
from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from . import failures, internals, shared
from .process_state import STATE
from .steps import CHECK_MODE, NAME, Step, id_of, is_meta, module_of, record


class Recorder:
    """Records one run of Ansible in the journal. All of Hawser's callbacks share one Recorder."""

    def __init__(self) -> None:
        self.plan: Any = None  # The plan callback sets this to its PlannedRun.
        self._started = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        self._playbooks: list[str] = []
        self._play = ""
        self._number = 0
        self._name = ""
        self._main_process = os.getpid()
        self.checking = internals.run_is_check()
        self.variables = {CHECK_MODE}  # The names of the variables that `register` and set_fact have set so far.
        self._latest: dict[str, Step] = {}  # The latest step of each host.
        # The step that was started last. In a worker process, this is the worker's own step.
        self._current: Step | None = None
        # For each task, by its file and line, the `rescue` tasks that run if it fails.
        self._rescues: dict[str, dict[str, Any]] = {}
        self._on_standby: set[tuple[str, str]] = set()
        self.records_lookups = self.checking
        # This comes before Ansible is patched, so that the engine's writes reach the report even if patching fails.
        STATE.recorder = self
        self.is_supported = True
        with self.or_incomplete():
            internals.around_actions(self.run_action)
            internals.after_async_status(shared.conclude)
        if self.checking:
            self._watch_templates()
            internals.on_blocks(self.note_rescues)

    @contextlib.contextmanager
    def or_incomplete(self) -> Iterator[None]:
        """Handles an ansible-core that lacks a private name that Hawser needs.

        A preview falls back to plain check mode and is marked incomplete. A real run fails, since it cannot enforce
        the plan.
        """
        try:
            yield
        except AnsibleError as error:
            if not self.checking:
                raise
            self.is_supported = False
            record({"unsupported": f"files and commands cannot be previewed. {error}"})

    def start_playbook(self, playbook: Any) -> None:
        """Records the start of a playbook. One ansible-playbook command can run several playbooks in turn."""
        self._playbooks.append(internals.file_of(playbook))
        self.note_status(ended=False, stopped=[], playbooks=self._playbooks, started=self._started)

    def end_playbook(self) -> None:
        if self.plan:
            self.plan.end_playbook()

    def note_status(self, **status: Any) -> None:
        record({"check": self.checking, **status})

    def start_play(self, play: Any) -> None:
        self._play = play.get_name()

    def start_task(self, task: Any) -> None:
        self._number += 1
        self._name = task.get_name()
        # Ansible runs a meta task in its main process and reports no host for it, so it gets one step without a host.
        if is_meta(task):
            self._step(task, "").note_uses(self.variables & set(NAME.findall(str(task.when))), str(task.when))

    def start_step(self, task: Any, host: str) -> None:
        """Starts the step of a task on a host. Ansible calls this just before it forks the task's worker."""
        if not self.is_supported and shared.involves_plan():
            # Tasks cannot be intercepted on this ansible-core, so a task with `check_mode: false` would make real
            # changes.
            task.check_mode = True
        step = self._latest[host] = self.begin_step(task, host)
        self.variables.update(step.sets)
        if rescue := list(self._rescues.get(task.get_path(), {}).values()):
            step.has_rescue = True
            step.rescue_fails = any(one.action.rpartition(".")[2] in ("fail", "assert") for one in rescue)
        if rescue and self.checking:
            step.note(rescue=sorted({id_of(one) for one in rescue}))
            self._stand_by("rescue", rescue, [host])

    def begin_step(self, task: Any, host: str) -> Step:
        self._current = self._step(task, host)
        return self._current

    def _step(self, task: Any, host: str) -> Step:
        step = Step(self._number, self._play, task, host)
        # Ansible renders the templates in a task's name only while it announces the task, so use the announced name.
        if self._name != step.task["name"]:
            step.task["name"] = self._name
            step.note(name=self._name)
        return step

    def note(self, host: str, **fields: Any) -> None:
        if host in self._latest:
            self._latest[host].note(**fields)
            if self.plan and self.plan.stage and fields.get("changed"):
                self.plan.stage.changed.update(self._latest[host].sets)

    def note_failure(self, outcome: Any) -> None:
        step = self._latest.get(internals.outcome_part(outcome, "host").get_name())
        if step and not is_meta(internals.outcome_part(outcome, "task")):
            step.note(**failures.fields_of(internals.outcome_part(outcome, "result"), step.failed_items))

    def note_failed_item(self, outcome: Any) -> None:
        """Keeps the result of a failed loop item, because from ansible-core 2.22 the loop's result does not mark it."""
        if step := self._latest.get(internals.outcome_part(outcome, "host").get_name()):
            step.failed_items.append(dict(internals.outcome_part(outcome, "result")))

    def end_play(self, play: Any) -> None:
        """Records the play's handlers as tasks that may run. This waits for the end, as include_role adds handlers."""
        if self.checking:
            self._stand_by("handler", internals.tasks_in(play.handlers), self._latest)
        self._latest = {}

    def _stand_by(self, reason: str, tasks: Iterable[Any], hosts: Iterable[str]) -> None:
        for task in tasks:
            for host in hosts:
                if (host, task.get_path()) not in self._on_standby:
                    self._on_standby.add((host, task.get_path()))
                    Step(self._number, self._play, task, host, reason)

    def note_rescues(self, block: Any) -> None:
        for task in internals.tasks_in(block.block) if block.rescue else ():
            known = self._rescues.setdefault(task.get_path(), {})
            known.update({one.get_path(): one for one in internals.tasks_in(block.rescue)})

    def own_step(self) -> Step | None:
        return self._current if os.getpid() != self._main_process else None

    def _watch_templates(self) -> None:
        """Patches Jinja and lookups to record which registered variables and which files each task uses, even
        indirectly.
        """
        preprocess, find_file = jinja2.Environment.preprocess, LookupBase.find_file_in_search_path

        def note_source(source: Any) -> None:
            if (step := self.own_step()) and isinstance(source, str):
                names = self.variables.intersection(NAME.findall(source))
                is_harmless = any(text in source for text in step.harmless)
                step.note_uses(names - {CHECK_MODE} if is_harmless else names, source)

        def noting_preprocess(environment: Any, source: str, *args: Any, **kwargs: Any) -> Any:
            note_source(source)
            return preprocess(environment, source, *args, **kwargs)

        def noting_find_file(lookup: Any, variables: Any, subdir: str, needle: str, *args: Any, **kwargs: Any) -> Any:
            self.note_file(needle)
            return find_file(lookup, variables, subdir, needle, *args, **kwargs)

        jinja2.Environment.preprocess = noting_preprocess
        LookupBase.find_file_in_search_path = noting_find_file
        internals.on_uncompiled_templates(note_source)

    def note_file(self, name: Any) -> None:
        if step := self.own_step():
            step.note_args({"lookup": name})

    def run_action(self, task: Any, handler: Any, task_vars: dict[str, Any], run: Callable[[], Any]) -> Any:
        """Runs and records an action. The worker calls it for each loop item and retry whose `when` condition holds."""
        step = self.own_step()
        if step is None:
            return run()
        if self.plan and (held_back := self.plan.hold_back(step, task, handler, task_vars, run)):
            return held_back
        if not step.has_run:
            step.note(reached=True, check=bool(task.check_mode))
        if self.checking:
            step.note_args(task.args)
        try:
            result = self.plan.run(handler, task_vars, step, run) if self.plan else run()
        finally:
            step.has_run = True
        if self.checking:
            step.note_result(result)
        # The values of a no_log task are recorded as secrets, so that reports mask them. Hawser's modules that read or
        # write objects are exempt, because the engine already knows which of their values are secret.
        if task.no_log and not step.is_guarded and module_of(task) != "k8s_info":
            record({"noLogValues": dict.fromkeys(failures.texts_in([task.args, result]), True)})
        return result

    def note_call(self, label: str, fields: dict[str, Any]) -> None:
        record(fields, call=label)

    def begin_call(self, is_module: bool) -> dict[str, Any]:
        """Returns the request fields with which the engine ties its journal entries to the current step."""
        settings: dict[str, Any] = {"label": os.urandom(8).hex()}
        if step := self.own_step():
            settings["step"] = step.key
        if step and is_module:
            settings |= {"item": step.calls, "task": step.task}
            settings["unreached"] = bool(self.plan and self.plan.gate and not self.plan.gate.reaches(step.task))
            step.calls += 1
        return settings
