# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Fails a task before it starts if it could change something and the approved plan does not have it for its host."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from . import internals, shared


class Gate:
    def __init__(self, rules: Mapping[str, Any], id_of: Callable[[Any], str]) -> None:
        """`rules` comes from the engine. For each host, it has the IDs of the tasks that the plan allows, and
        whether the plan's report lists each task as not previewed.
        """
        self._admitted: dict[str, dict[str, bool]] = rules["admitted"] or {}
        self._commands: dict[str, dict[str, str]] = rules["commands"] or {}
        self._id_of = id_of
        self._harmless = re.compile(f"{rules['inert']}|{rules['reading']}")

    def reaches(self, name: Mapping[str, str]) -> bool:
        return name["id"] in self._admitted.get(name["host"], {})

    def is_harmless(self, task: Any) -> bool:
        return bool(self._harmless.search(task.action) or task.check_mode)

    def lacks(self, name: Mapping[str, str], is_guarded: bool, task: Any) -> bool:
        """Returns whether the plan has the task's host, but its preview did not reach the task."""
        is_unreached = not self.reaches(name) if is_guarded else bool(self.refusal(name, False, task))
        return name["host"] in self._admitted and is_unreached

    def refusal(self, name: Mapping[str, str], is_guarded: bool, task: Any) -> str:
        """Returns the message with which the task must fail, or "" if it may start."""
        host = name["host"]
        if self.is_harmless(task) or self.reaches(name):
            return ""
        if host not in self._admitted:
            return f"The plan does not have the host {host}, so this task was not started; make a new plan."
        # A Hawser module may start, because the engine checks each of its writes against the plan, and may allow a
        # write that only restores an object.
        if is_guarded or self._is_included(host, task) or shared.never_changes(task):
            return ""
        return f"The preview did not reach this task on {host}, so it was not started; make a new plan."

    def _is_included(self, host: str, task: Any) -> bool:
        """Returns whether the task comes from an include that the plan's report lists as not previewed."""
        return any(self._admitted.get(host, {}).get(self._id_of(one)) for one in internals.includes_of(task))

    def _command_mode(self, name: Mapping[str, str]) -> str:
        """Returns how the plan says a command must run (a plan.CommandMode in Go), or "" if the preview missed it."""
        modes = (self._commands.get(host, {}).get(name["id"]) for host in (name["host"], ""))
        return next(filter(None, modes), "")

    def guards(self, name: Mapping[str, str], task: Any) -> bool:
        """Returns whether a command's writes must be checked against the plan.

        A command that the report lists as not guarded was approved as such, and runs without that check.
        """
        if mode := self._command_mode(name):
            return mode != "unguarded"
        is_listed = self._admitted.get(name["host"], {}).get(name["id"])
        return not is_listed and not self._is_included(name["host"], task)

    def previewed_whole(self, name: Mapping[str, str]) -> bool:
        return self._command_mode(name) == "guarded"
