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

from . import failure_messages, internals, run_context
from .process_state import STATE
from .steps import CHECK_MODE_VARIABLE, IDENTIFIER, Step, hawser_module_of, is_meta, record_in_journal, stable_task_id


class Recorder:
    """Records one run of Ansible in the journal. All of Hawser's callbacks share one Recorder."""

    def __init__(self) -> None:
        self.plan: Any = None  # The plan callback sets this to its PlannedRun.
        self.interceptor: Any = None  # The plan callback sets this for a run that has a history and no plan.
        self._started = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        self._playbooks: list[str] = []
        self._play = ""
        self._number = 0
        self._name = ""
        self._main_process = os.getpid()
        self.is_preview = internals.is_check_run()
        self.variables = {
            CHECK_MODE_VARIABLE
        }  # The names of the variables that `register` and set_fact have set so far.
        self._latest: dict[str, Step] = {}  # The latest step of each host.
        # The step that was started last. In a worker process, this is the worker's own step.
        self._current: Step | None = None
        # For each task, by its file and line, the `rescue` tasks that run if it fails.
        self._rescues: dict[str, dict[str, Any]] = {}
        self._on_standby: set[tuple[str, str]] = set()
        self.records_lookups = self.is_preview
        # This comes before Ansible is patched, so that the engine's writes reach the report even if patching fails.
        STATE.recorder = self
        self.is_ansible_supported = True
        with self.tolerate_unsupported_ansible():
            internals.wrap_actions(self.run_action)
            internals.on_async_result(run_context.take_run_updates)
        if self.is_preview:
            self._watch_templates()
            internals.on_each_block(self.remember_rescues)

    @contextlib.contextmanager
    def tolerate_unsupported_ansible(self) -> Iterator[None]:
        """Handles an ansible-core that lacks a private name that Hawser needs.

        A preview falls back to plain check mode and is marked incomplete. A real run fails, since it cannot enforce
        the plan.
        """
        try:
            yield
        except AnsibleError as error:
            if not self.is_preview:
                raise
            self.is_ansible_supported = False
            record_in_journal({"unsupported": f"files and commands cannot be previewed. {error}"})

    def start_playbook(self, playbook: Any) -> None:
        """Records the start of a playbook. One ansible-playbook command can run several playbooks in turn."""
        self._playbooks.append(internals.playbook_path(playbook))
        self.record_status(ended=False, stopped=[], playbooks=self._playbooks, started=self._started)

    def end_playbook(self) -> None:
        if self.plan:
            self.plan.end_playbook()

    def record_status(self, **status: Any) -> None:
        record_in_journal({"check": self.is_preview, **status})

    def start_play(self, play: Any) -> None:
        self._play = play.get_name()

    def start_task(self, task: Any) -> None:
        self._number += 1
        self._name = task.get_name()
        # Ansible runs a meta task in its main process and reports no host for it, so it gets one step without a host.
        if is_meta(task):
            self._step(task, "").record_used_variables(
                self.variables & set(IDENTIFIER.findall(str(task.when))), str(task.when)
            )

    def start_step(self, task: Any, host: str) -> None:
        """Starts the step of a task on a host. Ansible calls this just before it forks the task's worker."""
        if not self.is_ansible_supported and run_context.makes_or_applies_plan():
            # Tasks cannot be intercepted on this ansible-core, so a task with `check_mode: false` would make real
            # changes.
            task.check_mode = True
        step = self._latest[host] = self.begin_step(task, host)
        self.variables.update(step.set_variables)
        if rescue := list(self._rescues.get(task.get_path(), {}).values()):
            step.has_rescue = True
            step.rescue_fails = any(one.action.rpartition(".")[2] in ("fail", "assert") for one in rescue)
        if rescue and self.is_preview:
            step.record(rescue=sorted({stable_task_id(one) for one in rescue}))
            self._record_standby_steps("rescue", rescue, [host])

    def begin_step(self, task: Any, host: str) -> Step:
        self._current = self._step(task, host)
        return self._current

    def _step(self, task: Any, host: str) -> Step:
        step = Step(self._number, self._play, task, host)
        # Ansible renders the templates in a task's name only while it announces the task, so use the announced name.
        if self._name != step.task["name"]:
            step.task["name"] = self._name
            step.record(name=self._name)
        return step

    def record(self, host: str, **fields: Any) -> None:
        """Adds fields to the latest step of a host."""
        if host in self._latest:
            self._latest[host].record(**fields)
            if self.plan and self.plan.stage and fields.get("changed"):
                self.plan.stage.changed_variables.update(self._latest[host].set_variables)

    def record_failure(self, outcome: Any) -> None:
        step = self._latest.get(internals.task_result_field(outcome, "host").get_name())
        if step and not is_meta(internals.task_result_field(outcome, "task")):
            step.record(
                **failure_messages.failure_fields(internals.task_result_field(outcome, "result"), step.failed_items)
            )

    def remember_failed_item(self, outcome: Any) -> None:
        """Keeps the result of a failed loop item, because from ansible-core 2.22 the loop's result does not mark it."""
        if step := self._latest.get(internals.task_result_field(outcome, "host").get_name()):
            step.failed_items.append(dict(internals.task_result_field(outcome, "result")))

    def end_play(self, play: Any) -> None:
        """Records the play's handlers as tasks that may run. This waits for the end, as include_role adds handlers."""
        if self.is_preview:
            self._record_standby_steps("handler", internals.flatten_tasks(play.handlers), self._latest)
        self._latest = {}

    def _record_standby_steps(self, reason: str, tasks: Iterable[Any], hosts: Iterable[str]) -> None:
        for task in tasks:
            for host in hosts:
                if (host, task.get_path()) not in self._on_standby:
                    self._on_standby.add((host, task.get_path()))
                    Step(self._number, self._play, task, host, reason)

    def remember_rescues(self, block: Any) -> None:
        for task in internals.flatten_tasks(block.block) if block.rescue else ():
            known = self._rescues.setdefault(task.get_path(), {})
            known.update({one.get_path(): one for one in internals.flatten_tasks(block.rescue)})

    def worker_step(self) -> Step | None:
        """Returns the step that this worker process runs, or None in Ansible's main process."""
        return self._current if os.getpid() != self._main_process else None

    def _watch_templates(self) -> None:
        """Patches Jinja and lookups to record which registered variables and which files each task uses, even
        indirectly.
        """
        preprocess, find_file = jinja2.Environment.preprocess, LookupBase.find_file_in_search_path

        def record_source(source: Any) -> None:
            if (step := self.worker_step()) and isinstance(source, str):
                names = self.variables.intersection(IDENTIFIER.findall(source))
                is_harmless = any(text in source for text in step.harmless_templates)
                step.record_used_variables(names - {CHECK_MODE_VARIABLE} if is_harmless else names, source)

        def recording_preprocess(environment: Any, source: str, *args: Any, **kwargs: Any) -> Any:
            record_source(source)
            return preprocess(environment, source, *args, **kwargs)

        def recording_find_file(
            lookup: Any, variables: Any, subdir: str, needle: str, *args: Any, **kwargs: Any
        ) -> Any:
            self.record_lookup_file(needle)
            return find_file(lookup, variables, subdir, needle, *args, **kwargs)

        jinja2.Environment.preprocess = recording_preprocess
        LookupBase.find_file_in_search_path = recording_find_file
        internals.on_uncompiled_templates(record_source)

    def record_lookup_file(self, name: Any) -> None:
        if step := self.worker_step():
            step.record_args({"lookup": name})

    def run_action(self, task: Any, handler: Any, task_vars: dict[str, Any], run: Callable[[], Any]) -> Any:
        """Runs and records an action. The worker calls it for each loop item and retry whose `when` condition holds."""
        step = self.worker_step()
        if step is None:
            return run()
        if self.plan and (held_back := self.plan.blocked_result(step, task, handler, task_vars, run)):
            return held_back
        if not step.has_run:
            step.record(reached=True, check=bool(task.check_mode))
        if self.is_preview:
            step.record_args(task.args)
        try:
            runner = self.plan or self.interceptor
            result = runner.run(handler, task_vars, step, run) if runner else run()
        finally:
            step.has_run = True
        if self.is_preview:
            step.record_result(result)
        # The values of a no_log task are recorded as secrets, so that reports mask them. Hawser's modules that read or
        # write objects are exempt, because the engine already knows which of their values are secret.
        if task.no_log and not step.is_guarded and hawser_module_of(task) != "k8s_info":
            record_in_journal(
                {"noLogValues": dict.fromkeys(failure_messages.possible_secrets_in([task.args, result]), True)}
            )
        return result

    def record_call(self, label: str, fields: dict[str, Any]) -> None:
        record_in_journal(fields, call=label)

    def begin_call(self, is_module: bool) -> dict[str, Any]:
        """Returns the request fields with which the engine ties its journal entries to the current step."""
        settings: dict[str, Any] = {"label": os.urandom(8).hex()}
        if step := self.worker_step():
            settings["step"] = step.key
        if step and is_module:
            settings |= {"item": step.call_count, "task": step.task}
            settings["unreached"] = bool(self.plan and self.plan.gate and not self.plan.gate.allows(step.task))
            step.call_count += 1
        return settings
