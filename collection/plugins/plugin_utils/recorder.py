# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Follows a run of Ansible: it starts a step for each task on each host, and has a plan's parts see each action.

Ansible may rewrite or hide the results that callbacks get. So what a task's module returns is noted
in the task's own fork, and the callbacks add only whether it changed, failed or was skipped.
"""

from __future__ import annotations

import contextlib
import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import jinja2
from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from . import folder, internals, shared
from .gate import Gate
from .steps import CHECK_MODE, NAME, Step, id_of, is_meta, place_of, record

SHORTEST_PASSWORD = 12
UNDEFINED = re.compile(r"'(\w+)' is undefined")


def _noting_passwords(terms: list[Any], lookup: Callable[[list[Any]], Any]) -> Any:
    """Has the report mask them in any object. Playbooks draw shorter ones for the ends of names."""
    drawn = lookup(terms)
    record({"passwords": {str(password): True for password in drawn if len(password) >= SHORTEST_PASSWORD}})
    return drawn


class Recorder:
    """Follows one run of Ansible. There is one, however many callbacks are on."""

    def __init__(self) -> None:
        self._gate: Gate | None = None
        self._plan_gate: Gate | None = None  # The gate is another only for a task beyond the plan.
        self._stage: Any = None
        self._later_tasks: Any = None
        self._drawn: set[tuple[Step | None, str]] = set()
        self._play = ""
        self._number = 0
        self._name = ""
        self._main_process = os.getpid()
        self._checking = internals.run_is_check()
        self._variables = {CHECK_MODE}  # Those that tasks have set so far.
        self._latest: dict[str, Step] = {}  # By host.
        self._current: Step | None = None  # In a fork, its own step.
        self._rescues: dict[str, dict[str, Any]] = {}  # By a task's file and line, the tasks that run if it fails.
        self._on_standby: set[tuple[str, str]] = set()
        shared.Callbacks.begin_call = self._begin_call
        shared.Callbacks.record = record
        self._interceptor: Any = None
        self._is_supported = True
        with self._or_incomplete():
            internals.around_actions(self._run_action)
            internals.after_async_status(shared.conclude)
        if self._checking:
            self._watch_templates()
            internals.on_blocks(self._note_rescues)

    @contextlib.contextmanager
    def _or_incomplete(self) -> Iterator[None]:
        """A preview goes on in plain check mode if this ansible-core lacks a private name. A real run cannot."""
        try:
            yield
        except AnsibleError as error:
            if not self._checking:
                raise
            self._is_supported = False
            record({"unsupported": f"files and commands cannot be previewed. {error}"})

    def begin_plan(self, rules: Mapping[str, Any]) -> None:
        """Takes the engine's rules for an approved plan. They are empty while a plan is made."""
        from . import later_tasks, second_preview, stages

        if rules.get("admitted") and not self._checking:
            self._gate = self._plan_gate = Gate(rules, id_of)
        # A plan of version 1 binds no tasks, and has no writes of commands.
        self._intercept(not rules or bool(rules.get("admitted")), second_preview.clock_shift())
        if self._is_supported and (self._checking or stages.is_on()):
            internals.after_tasks(self._conclude)
            internals.around_lookup("password", _noting_passwords)
        if self._checking and not shared.plan_path():
            second_preview.Answers.watch()
        if stages.is_on():
            if not self._checking:
                internals.on_blocks(self._note_rescues)
            self._stage = stages.Stage(self._checking, rules.get("end"), self._own_step)
            self._later_tasks = later_tasks.LaterTasks(self._stage) if self._gate else None

    def _conclude(self, task: Any, failure: internals.Failure | None) -> bool:
        """Runs in the fork when a task has ended. No later stage can bring a variable that no task sets."""
        undefined = UNDEFINED.search(failure.message) if failure else None
        if undefined and undefined[1] not in self._variables and (step := self._own_step()):
            step.note(lacksVariable=True)
        return bool(self._stage and self._stage.conclude(task, failure))

    def _intercept(self, uses_endpoints: bool, clock_shift: int) -> None:
        """Has files and commands previewed, or commands guarded."""
        from .chance import Chance
        from .interception import Interceptor

        with self._or_incomplete():
            if self._is_supported:
                internals.require_interception()
                chance = Chance(self._note_drawn, clock_shift) if self._checking else None
                self._interceptor = Interceptor(self._gate, chance, uses_endpoints, self._own_step)

    def _note_drawn(self, source: str) -> None:
        if (step := self._own_step(), source) not in self._drawn:
            self._drawn.add((step, source))
            record({source: True}, **({"step": step.key} if step else {}))
            folder.mark_chance()

    def start_playbook(self, playbook: Any) -> None:
        if self._stage:
            self._stage.start_playbook(playbook)

    def end_preview(self) -> None:
        if self._checking and shared.involves_plan():
            from . import second_preview

            second_preview.make_if_needed()

    def remove_shadows(self) -> None:
        if self._interceptor and self._interceptor.places:
            places, self._interceptor.places = self._interceptor.places, None
            places.remove()

    def note_status(self, **status: Any) -> None:
        record({"check": self._checking, **status})

    def start_play(self, play: Any) -> None:
        self._play = play.get_name()
        if self._stage:
            self._stage.start_play(play)
        if self._later_tasks:
            self._later_tasks.play = play

    def start_task(self, task: Any) -> None:
        self._number += 1
        self._name = task.get_name()
        if self._stage:
            self._stage.start_task(id_of(task), place_of(task))
        if is_meta(task):  # It has no fork, and no host of its own.
            self._step(task, "").note_uses(self._variables & set(NAME.findall(str(task.when))), str(task.when))

    def start_step(self, task: Any, host: str) -> None:
        """Is called just before Ansible forks for a task."""
        if not self._is_supported and shared.involves_plan():
            task.check_mode = True  # Nothing could shadow a task with check_mode: false.
        step = self._latest[host] = self._current = self._step(task, host)
        self._variables.update(step.sets)
        if rescue := list(self._rescues.get(task.get_path(), {}).values()):
            step.has_rescue = True
            step.rescue_fails = any(one.action.rpartition(".")[2] in ("fail", "assert") for one in rescue)
        if rescue and self._checking:
            step.note(rescue=sorted({id_of(one) for one in rescue}))
            self._stand_by("rescue", rescue, [host])

    def _step(self, task: Any, host: str) -> Step:
        step = Step(self._number, self._play, task, host)
        if self._name != step.task["name"]:  # Ansible renders a name only while it announces the task.
            step.task["name"] = self._name
            step.note(name=self._name)
        return step

    def note(self, host: str, **fields: Any) -> None:
        if host in self._latest:
            self._latest[host].note(**fields)
            if self._stage and fields.get("changed"):
                self._stage.changed.update(self._latest[host].sets)

    def end_play(self, play: Any) -> None:
        """Comes last, since an included role adds its handlers when it is included."""
        if self._checking:
            self._stand_by("handler", internals.tasks_in(play.handlers), self._latest)
        self._latest = {}

    def _stand_by(self, reason: str, tasks: Iterable[Any], hosts: Iterable[str]) -> None:
        for task in tasks:
            for host in hosts:
                if (host, task.get_path()) not in self._on_standby:
                    self._on_standby.add((host, task.get_path()))
                    Step(self._number, self._play, task, host, reason)

    def _note_rescues(self, block: Any) -> None:
        for task in internals.tasks_in(block.block) if block.rescue else ():
            known = self._rescues.setdefault(task.get_path(), {})
            known.update({one.get_path(): one for one in internals.tasks_in(block.rescue)})

    def _own_step(self) -> Step | None:
        return self._current if os.getpid() != self._main_process else None

    def _watch_templates(self) -> None:
        """Notes which earlier results and which files a task uses, however many variables and templates lie between."""
        preprocess, find_file = jinja2.Environment.preprocess, LookupBase.find_file_in_search_path

        def note_source(source: Any) -> None:
            if (step := self._own_step()) and isinstance(source, str):
                names = self._variables.intersection(NAME.findall(source))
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
        shared.Callbacks.note_file = self.note_file

    def note_file(self, name: Any) -> None:
        if step := self._own_step():
            step.note_args({"lookup": name})

    def _run_action(self, task: Any, handler: Any, task_vars: dict[str, Any], run: Callable[[], Any]) -> Any:
        """Runs in the fork, for each item and attempt whose condition holds."""
        step = self._own_step()
        if step is None:
            return run()
        if not self._approves_if_later(task, handler, task_vars, run, step):
            task.until = [True] if task.until else task.until
            return {"skipped": True, "msg": "The stage ends before this task."}
        if self._gate and (refusal := self._gate.refusal(step.task, step.is_guarded, task)):
            step.note(refused=True)
            folder.mark_refusal()
            return {"failed": True, "msg": refusal}
        if not step.has_run:
            step.note(reached=True, check=bool(task.check_mode))
        if self._checking:
            step.note_args(task.args)
        try:
            result = self._interceptor.run(handler, task_vars, step, run) if self._interceptor else run()
        finally:
            step.has_run = True
        if self._checking:
            step.note_result(result)
        return result

    def _approves_if_later(
        self, task: Any, handler: Any, task_vars: dict[str, Any], run: Callable[[], Any], step: Step
    ) -> bool:
        """Is false if the stage ends before this item. A task beyond the plan that may start gets a gate of its own."""
        if not self._later_tasks or not self._plan_gate or self._plan_gate.is_harmless(task) or step.ends_stage:
            return not step.ends_stage
        self._gate = self._plan_gate
        if self._later_tasks.concerns(step, not self._gate.lacks(step.task, step.is_guarded, task)):
            preview = functools.partial(self._preview_alone, task, handler, task_vars, run, step.task["host"])
            if rules := self._later_tasks.decide(step, task, preview):
                self._gate = Gate(rules, id_of)
        self._interceptor.gate = self._gate
        return not step.ends_stage

    def _preview_alone(
        self, task: Any, handler: Any, task_vars: dict[str, Any], run: Callable[[], Any], host: str, clock_shift: int
    ) -> None:
        """Turns a copy of a real task's fork into a whole preview of one item."""
        from .calls import EngineAction

        self._checking, self._gate, self._later_tasks = True, None, None
        task_vars["ansible_check_mode"] = True
        self._intercept(True, clock_shift)
        with EngineAction.beside(handler).check_mode(True):
            step = self._current = self._step(task, host)
            try:
                result = self._run_action(task, handler, task_vars, run)
            except AnsibleError:
                result = {"failed": True}
        handler.cleanup(force=True)
        self.remove_shadows()
        step.note(
            failed=bool(result.get("failed")), changed=bool(result.get("changed")) and not shared.never_changes(task)
        )
        self.note_status(ended=True, stopped=[])

    def _begin_call(self, is_module: bool) -> dict[str, Any]:
        settings: dict[str, Any] = {"label": os.urandom(8).hex()}
        if step := self._own_step():
            settings["step"] = step.key
        if step and is_module:
            settings |= {"item": step.calls, "task": step.task}
            settings["unreached"] = bool(self._gate and not self._gate.reaches(step.task))
            step.calls += 1
        return settings
