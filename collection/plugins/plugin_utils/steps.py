# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Writes steps to the run's journal. A step is one task on one host, and the engine builds reports and plans from
them.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import re
from collections.abc import Mapping
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from . import internals, run_context, run_folder
from .catalog import OBJECT_WRITING_MODULES

JOURNAL_LABEL = "callback"
MAX_ARGUMENT_LENGTH = 4096
CHECK_MODE_VARIABLE = "ansible_check_mode"
IDENTIFIER = re.compile(r"[A-Za-z_]\w*")


def record_in_journal(fields: Mapping[str, Any], **subject: str) -> None:
    """Appends an encrypted record that sets fields of a step (step=...), of an engine call (call=...), or of the
    run.
    """
    nonce, content = os.urandom(12), json.dumps({**subject, "fields": fields}, default=str).encode()
    sealed = AESGCM(run_folder.encryption_key_for(f"{run_folder.JOURNAL} {JOURNAL_LABEL}")).encrypt(
        nonce, content, None
    )
    run_folder.append_to_journal(f"\n{JOURNAL_LABEL} {run_folder.to_base64(nonce + sealed)}".encode())


@functools.cache
def _hawser_module(action: str, collections: tuple[str, ...]) -> str:
    return (internals.resolve_hawser_module(action, list(collections)) or "").rpartition(".")[2]


def hawser_module_of(task: Any) -> str:
    """Returns the short name of the Hawser module that a task runs, or "" for any other task."""
    return _hawser_module(str(task.action), tuple(task.collections or ()))


def stable_task_id(task: Any) -> str:
    """Returns an ID that stays the same between runs as long as the task's source does not change.

    For a Hawser module that writes objects, only the action and the name count, because the plan checks each write
    itself.
    """
    written = task.get_ds() or {"name": task.name}
    definition = [task.action, written.get("name") if hawser_module_of(task) in OBJECT_WRITING_MODULES else written]
    return hashlib.sha256(json.dumps(definition, skipkeys=True, default=lambda _: "").encode()).hexdigest()[:16]


def source_location(task: Any) -> str:
    """Returns the name of a task's file and its line, such as "main.yml:12"."""
    return os.path.basename(task.get_path() or "")


def is_meta(task: Any) -> bool:
    return bool(task.action.rpartition(".")[2] == "meta")


def _harmless_uses_of_check_mode(task: Any) -> list[str]:
    """Returns the task's templates that use ansible_check_mode in a place that cannot affect what the task writes."""
    keywords = [task.ignore_errors, task.failed_when, task.changed_when, task.until, task.diff, task.no_log]
    values = keywords + [task.args.get(option) for option in ("wait", "atomic")]
    texts = [text for value in values for text in (value if isinstance(value, list) else [value])]
    return [
        text for text in texts if isinstance(text, str) and CHECK_MODE_VARIABLE in text and text not in str(task.when)
    ]


def _conditions_of(task: Any) -> list[str]:
    keywords = [task.when, task.until, task.changed_when, task.failed_when]
    texts = [text for value in keywords for text in (value if isinstance(value, list) else [value])]
    return [text for text in texts if isinstance(text, str) and text]


def _variables_set_by(task: Any) -> list[str]:
    registered = task.register or []
    names = [registered] if isinstance(registered, str) else list(registered)
    return [str(name) for name in names + (list(task.args) if task.action.endswith("set_fact") else [])]


def _texts(args: Mapping[str, Any]) -> dict[str, list[str]]:
    lists = {name: value if isinstance(value, list) else [value] for name, value in args.items()}
    return {
        str(name): [value[:MAX_ARGUMENT_LENGTH] if isinstance(value, str) else "" for value in values]
        for name, values in lists.items()
        if values != [None]
    }


class Step:
    """One task on one host, as the journal records it."""

    def __init__(self, number: int, play: str, task: Any, host: str, standby: str = "") -> None:
        place = source_location(task)
        self.task = {
            "id": stable_task_id(task),
            "name": task.get_name(),
            "host": host,
            "action": task.action,
            "place": place,
        }
        self.key = f"{number} {host} {self.task['id']} {standby}"
        # A task is guarded if it runs a Hawser module that writes objects. The engine checks its writes against a plan.
        self.is_guarded = hawser_module_of(task) in OBJECT_WRITING_MODULES
        self.set_variables = _variables_set_by(task)
        self.harmless_templates = _harmless_uses_of_check_mode(task)
        self.used_variables: set[str] = set()
        self.variables_used_in_values: set[str] = set()
        self.ends_stage = False
        self._conditions = _conditions_of(task)
        self.args: dict[str, list[str]] = {}
        self.call_count = 0
        self.has_run = False
        self.failed_items: list[Mapping[str, Any]] = []
        self.has_rescue = False
        # The task's `rescue` has a fail or assert task, so it cleans up without recovering.
        self.rescue_fails = False
        self._files: list[dict[str, Any]] = []
        self._shadow = ""
        self.record(
            **self.task,
            number=number,
            play=play,
            standby=standby,
            ours=bool(hawser_module_of(task)),
            guarded=self.is_guarded,
            until=bool(task.until),
            runOnce=bool(task.run_once),
            check=bool(task.check_mode),
            alwaysCheck=internals.forces_check_mode(task),
            changedWhenFalse=run_context.has_changed_when_false(task),
            sets=self.set_variables,
        )

    def record(self, **fields: Any) -> None:
        """Appends fields of this step to the journal."""
        record_in_journal(fields, step=self.key)

    def record_used_variables(self, names: set[str], source: str) -> None:
        """Records the registered variables that a template of the task uses, and whether they reach more than
        conditions.
        """
        # After the task has run, its registered variable holds its own result, as in changed_when, not an earlier
        # task's.
        if self.has_run:
            names -= set(self.set_variables)
        if names - self.used_variables:
            if CHECK_MODE_VARIABLE in names - self.used_variables:
                run_folder.mark_task_skipped()
            self.used_variables |= names
            self.record(uses=sorted(self.used_variables))
        if names - self.variables_used_in_values and not any(condition in source for condition in self._conditions):
            self.variables_used_in_values |= names
            self.record(usesInValues=sorted(self.variables_used_in_values))

    def record_shadow(self, shadow: str) -> None:
        if shadow != self._shadow:
            self._shadow = shadow
            self.record(shadow=shadow)

    def add_written_files(self, files: list[dict[str, Any]]) -> None:
        self._files += [file for file in files if file not in self._files]

    def record_unpreviewed(self, reason: str, task: Any, may_change: bool) -> None:
        """Records that the task could not be previewed. With no_log the reason is hidden, as it may quote the task."""
        self.record(notPreviewed="the reason is hidden by no_log" if task.no_log else reason, check=True)
        if may_change:
            self.record(wouldChange=True)
        run_folder.mark_task_skipped()

    def record_result(self, result: Mapping[str, Any]) -> None:
        if self._files:
            self.record(files=self._files)
        if result.get("skipped"):
            self.record(skipped=True)
        elif result.get("changed"):
            self.record(wouldChange=True)

    def handles_failure(self, task: Any) -> bool:
        """Returns whether the playbook expects that the task may fail: with rescue, ignore_errors or failed_when."""
        return bool(self.has_rescue or task.ignore_errors or task.failed_when)

    def record_args(self, args: Mapping[str, Any]) -> None:
        """Records the task's arguments, adding to the values of earlier loop items."""
        more = {
            name: [text for text in texts if text not in self.args.get(name, ())]
            for name, texts in _texts(args).items()
        }
        if added := {name: self.args.get(name, []) + texts for name, texts in more.items() if texts}:
            self.args |= added
            self.record(args=added)
