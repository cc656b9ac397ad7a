# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Appends a step to the run's journal for each task on each host. The engine draws the conclusions.

Ansible may rewrite or hide the results that callbacks get. So what a task's module returns is noted
in the task's own fork, and the callbacks add only whether it changed, failed or was skipped.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import jinja2
from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from . import folder, internals, shared
from .catalog import GUARDED
from .gate import Gate

LABEL = "callback"
LONGEST_ARGUMENT = 4096
CHECK_MODE = "ansible_check_mode"
NAME = re.compile(r"[A-Za-z_]\w*")


def record(fields: Mapping[str, Any], **subject: str) -> None:
    """Sets fields of a step, of a call, or with no subject of the run."""
    nonce, content = os.urandom(12), json.dumps({**subject, "fields": fields}, default=str).encode()
    sealed = AESGCM(folder.key_of(f"{folder.JOURNAL} {LABEL}")).encrypt(nonce, content, None)
    folder.append_to_journal(f"\n{LABEL} {folder.text(nonce + sealed)}".encode())


@functools.cache
def _our_module(action: str, collections: tuple[str, ...]) -> str:
    return (internals.routed_module(action, list(collections)) or "").rpartition(".")[2]


def module_of(task: Any) -> str:
    """Returns the name of the Hawser module that a task runs, or ""."""
    return _our_module(str(task.action), tuple(task.collections or ()))


def id_of(task: Any) -> str:
    """Is the same in each run of a task as it is written. A guarded task's arguments are bound by its writes."""
    written = task.get_ds() or {"name": task.name}
    definition = [task.action, written.get("name") if module_of(task) in GUARDED else written]
    return hashlib.sha256(json.dumps(definition, skipkeys=True, default=lambda _: "").encode()).hexdigest()[:16]


def is_meta(task: Any) -> bool:
    return bool(task.action.rpartition(".")[2] == "meta")


def _harmless_uses_of_check_mode(task: Any) -> list[str]:
    """Returns the task's templates that name ansible_check_mode, and that cannot change what it writes."""
    keywords = [task.ignore_errors, task.failed_when, task.changed_when, task.until, task.diff, task.no_log]
    values = keywords + [task.args.get(option) for option in ("wait", "atomic")]
    texts = [text for value in values for text in (value if isinstance(value, list) else [value])]
    return [text for text in texts if isinstance(text, str) and CHECK_MODE in text and text not in str(task.when)]


def _variables_set_by(task: Any) -> list[str]:
    registered = task.register or []
    names = [registered] if isinstance(registered, str) else list(registered)
    return [str(name) for name in names + (list(task.args) if task.action.endswith("set_fact") else [])]


def _texts(args: Mapping[str, Any]) -> dict[str, list[str]]:
    lists = {name: value if isinstance(value, list) else [value] for name, value in args.items()}
    return {
        str(name): [value[:LONGEST_ARGUMENT] if isinstance(value, str) else "" for value in values]
        for name, values in lists.items()
        if values != [None]
    }


class Step:
    """One task on one host."""

    def __init__(self, number: int, play: str, task: Any, host: str, standby: str = "") -> None:
        place = os.path.basename(task.get_path() or "")
        self.task = {"id": id_of(task), "name": task.get_name(), "host": host, "action": task.action, "place": place}
        self.key = f"{number} {host} {self.task['id']} {standby}"
        self.is_guarded = module_of(task) in GUARDED
        self.sets = _variables_set_by(task)
        self.harmless = _harmless_uses_of_check_mode(task)
        self.uses: set[str] = set()
        self.args: dict[str, list[str]] = {}
        self.calls = 0
        self.has_run = False
        self.has_rescue = False
        self._files: list[dict[str, Any]] = []
        self._shadow = ""
        self.note(
            **self.task,
            number=number,
            play=play,
            standby=standby,
            ours=bool(module_of(task)),
            guarded=self.is_guarded,
            until=bool(task.until),
            runOnce=bool(task.run_once),
            check=bool(task.check_mode),
            alwaysCheck=internals.always_checks(task),
            changedWhenFalse=shared.never_changes(task),
            sets=self.sets,
        )

    def note(self, **fields: Any) -> None:
        record(fields, step=self.key)

    def note_uses(self, names: set[str]) -> None:
        if self.has_run:  # Then its own variable is its own result, as in changed_when.
            names -= set(self.sets)
        if names - self.uses:
            if CHECK_MODE in names - self.uses:
                folder.mark_skipped()
            self.uses |= names
            self.note(uses=sorted(self.uses))

    def note_shadow(self, shadow: str) -> None:
        if shadow != self._shadow:
            self._shadow = shadow
            self.note(shadow=shadow)

    def note_files(self, files: list[dict[str, Any]]) -> None:
        self._files += [file for file in files if file not in self._files]

    def note_unpreviewed(self, reason: str, task: Any, may_change: bool) -> None:
        """A reason may quote a part of the task."""
        self.note(notPreviewed="the reason is hidden by no_log" if task.no_log else reason, check=True)
        if may_change:
            self.note(wouldChange=True)
        folder.mark_skipped()

    def note_result(self, result: Mapping[str, Any]) -> None:
        if self._files:
            self.note(files=self._files)
        if result.get("skipped"):
            self.note(skipped=True)
        elif result.get("changed"):
            self.note(wouldChange=True)

    def handles_failure(self, task: Any) -> bool:
        return bool(self.has_rescue or task.ignore_errors or task.failed_when)

    def note_args(self, args: Mapping[str, Any]) -> None:
        """Keeps those of every item of a loop."""
        more = {
            name: [text for text in texts if text not in self.args.get(name, ())]
            for name, texts in _texts(args).items()
        }
        if added := {name: self.args.get(name, []) + texts for name, texts in more.items() if texts}:
            self.args |= added
            self.note(args=added)


class Recorder:
    """Follows one run of Ansible. There is one, however many callbacks are on."""

    def __init__(self) -> None:
        self.gate: Gate | None = None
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

    def intercept(self, uses_endpoints: bool) -> None:
        """Has files and commands previewed, or commands guarded, as a plan needs."""
        from .interception import Interceptor

        with self._or_incomplete():
            if self._is_supported:
                self._interceptor = Interceptor(self.gate, self._checking, uses_endpoints, self._own_step)

    def remove_shadows(self) -> None:
        if self._interceptor and self._interceptor.places:
            places, self._interceptor.places = self._interceptor.places, None
            places.remove()

    def note_status(self, **status: Any) -> None:
        record({"check": self._checking, **status})

    def start_play(self, play: Any) -> None:
        self._play = play.get_name()

    def start_task(self, task: Any) -> None:
        self._number += 1
        self._name = task.get_name()
        if is_meta(task):  # It has no fork, and no host of its own.
            self._step(task, "").note_uses(self._variables & set(NAME.findall(str(task.when))))

    def start_step(self, task: Any, host: str) -> None:
        """Is called just before Ansible forks for a task."""
        if not self._is_supported and shared.involves_plan():
            task.check_mode = True  # Nothing could shadow a task with check_mode: false.
        step = self._latest[host] = self._current = self._step(task, host)
        self._variables.update(step.sets)
        if rescue := list(self._rescues.get(task.get_path(), {}).values()):
            step.has_rescue = True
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
                step.note_uses(names - {CHECK_MODE} if any(text in source for text in step.harmless) else names)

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
        if self.gate and (refusal := self.gate.refusal(step.task, step.is_guarded, task)):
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

    def _begin_call(self, is_module: bool) -> dict[str, Any]:
        settings: dict[str, Any] = {"label": os.urandom(8).hex()}
        if step := self._own_step():
            settings["step"] = step.key
        if step and is_module:
            settings |= {"item": step.calls, "task": step.task}
            settings["unreached"] = bool(self.gate and not self.gate.reaches(step.task))
            step.calls += 1
        return settings
