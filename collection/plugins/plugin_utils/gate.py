# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Fails a task before it starts, if it can change something and the approved plan does not have it on its host."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from . import internals, shared


class Gate:
    def __init__(self, rules: Mapping[str, Any]) -> None:
        """Takes the engine's rules: by host, the IDs of the admitted tasks and whether the report lists each."""
        self._admitted: dict[str, dict[str, bool]] = rules["admitted"]
        self._harmless = re.compile(f"{rules['inert']}|{rules['reading']}")

    def reaches(self, name: Mapping[str, str]) -> bool:
        return name["id"] in self._admitted.get(name["host"], {})

    def refusal(self, name: Mapping[str, str], is_guarded: bool, task: Any, id_of: Callable[[Any], str]) -> str:
        """Returns why a task may not start, or ""."""
        host = name["host"]
        if self._harmless.search(task.action) or task.check_mode or self.reaches(name):
            return ""
        if host not in self._admitted:
            return f"The plan does not have the host {host}, so this task was not started; make a new plan."
        # The guard sees each write of a guarded task, and may admit one that puts an object back.
        is_included = any(self._admitted[host].get(id_of(include)) for include in internals.includes_of(task))
        if is_guarded or is_included or shared.never_changes(task):
            return ""
        return f"The preview did not reach this task on {host}, so it was not started; make a new plan."
