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

from . import folder, internals, shared
from .catalog import GUARDED

LABEL = "callback"
LONGEST_ARGUMENT = 4096
CHECK_MODE = "ansible_check_mode"
NAME = re.compile(r"[A-Za-z_]\w*")


def record(fields: Mapping[str, Any], **subject: str) -> None:
    """Appends an encrypted record that sets fields of a step (step=...), of an engine call (call=...), or of the
    run.
    """
    nonce, content = os.urandom(12), json.dumps({**subject, "fields": fields}, default=str).encode()
    sealed = AESGCM(folder.key_of(f"{folder.JOURNAL} {LABEL}")).encrypt(nonce, content, None)
    folder.append_to_journal(f"\n{LABEL} {folder.text(nonce + sealed)}".encode())


@functools.cache
def _our_module(action: str, collections: tuple[str, ...]) -> str:
    return (internals.routed_module(action, list(collections)) or "").rpartition(".")[2]


def module_of(task: Any) -> str:
    """Returns the short name of the Hawser module that a task runs, or "" for any other task."""
    return _our_module(str(task.action), tuple(task.collections or ()))


def id_of(task: Any) -> str:
    """Returns an ID that stays the same between runs as long as the task's source does not change.

    For a Hawser module that writes objects, only the action and the name count, because the plan checks each write
    itself.
    """
    written = task.get_ds() or {"name": task.name}
    definition = [task.action, written.get("name") if module_of(task) in GUARDED else written]
    return hashlib.sha256(json.dumps(definition, skipkeys=True, default=lambda _: "").encode()).hexdigest()[:16]


def place_of(task: Any) -> str:
    return os.path.basename(task.get_path() or "")


def is_meta(task: Any) -> bool:
    return bool(task.action.rpartition(".")[2] == "meta")


def _harmless_uses_of_check_mode(task: Any) -> list[str]:
    """Returns the task's templates that use ansible_check_mode in a place that cannot affect what the task writes."""
    keywords = [task.ignore_errors, task.failed_when, task.changed_when, task.until, task.diff, task.no_log]
    values = keywords + [task.args.get(option) for option in ("wait", "atomic")]
    texts = [text for value in values for text in (value if isinstance(value, list) else [value])]
    return [text for text in texts if isinstance(text, str) and CHECK_MODE in text and text not in str(task.when)]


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
        str(name): [value[:LONGEST_ARGUMENT] if isinstance(value, str) else "" for value in values]
        for name, values in lists.items()
        if values != [None]
    }


class Step:
    """One task on one host, as the journal records it."""

    def __init__(self, number: int, play: str, task: Any, host: str, standby: str = "") -> None:
        place = place_of(task)
        self.task = {"id": id_of(task), "name": task.get_name(), "host": host, "action": task.action, "place": place}
        self.key = f"{number} {host} {self.task['id']} {standby}"
        self.is_guarded = module_of(task) in GUARDED
        self.sets = _variables_set_by(task)
        self.harmless = _harmless_uses_of_check_mode(task)
        self.uses: set[str] = set()
        self.uses_in_values: set[str] = set()
        self.ends_stage = False
        self._conditions = _conditions_of(task)
        self.args: dict[str, list[str]] = {}
        self.calls = 0
        self.has_run = False
        self.failed_items: list[Mapping[str, Any]] = []
        self.has_rescue = False
        # The task's `rescue` has a fail or assert task, so it cleans up without recovering.
        self.rescue_fails = False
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

    def note_uses(self, names: set[str], source: str) -> None:
        # After the task has run, its registered variable holds its own result, as in changed_when, not an earlier
        # task's.
        if self.has_run:
            names -= set(self.sets)
        if names - self.uses:
            if CHECK_MODE in names - self.uses:
                folder.mark_skipped()
            self.uses |= names
            self.note(uses=sorted(self.uses))
        if names - self.uses_in_values and not any(condition in source for condition in self._conditions):
            self.uses_in_values |= names
            self.note(usesInValues=sorted(self.uses_in_values))

    def note_shadow(self, shadow: str) -> None:
        if shadow != self._shadow:
            self._shadow = shadow
            self.note(shadow=shadow)

    def note_files(self, files: list[dict[str, Any]]) -> None:
        self._files += [file for file in files if file not in self._files]

    def note_unpreviewed(self, reason: str, task: Any, may_change: bool) -> None:
        """Records that the task could not be previewed. With no_log the reason is hidden, as it may quote the task."""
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
        """Records the task's arguments, adding to the values of earlier loop items."""
        more = {
            name: [text for text in texts if text not in self.args.get(name, ())]
            for name, texts in _texts(args).items()
        }
        if added := {name: self.args.get(name, []) + texts for name, texts in more.items() if texts}:
            self.args |= added
            self.note(args=added)
