# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Fails a task before it starts, if it can change something and the approved plan does not have it on its host."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from . import internals, shared


class Gate:
    def __init__(self, rules: Mapping[str, Any], id_of: Callable[[Any], str]) -> None:
        """Takes the engine's rules: by host, the IDs of the admitted tasks and whether the report lists each."""
        self._admitted: dict[str, dict[str, bool]] = rules["admitted"]
        self._endpoint: dict[str, list[str]] = rules["endpoint"]
        self._id_of = id_of
        self._harmless = re.compile(f"{rules['inert']}|{rules['reading']}")

    def reaches(self, name: Mapping[str, str]) -> bool:
        return name["id"] in self._admitted.get(name["host"], {})

    def refusal(self, name: Mapping[str, str], is_guarded: bool, task: Any) -> str:
        """Returns why a task may not start, or ""."""
        host = name["host"]
        if self._harmless.search(task.action) or task.check_mode or self.reaches(name):
            return ""
        if host not in self._admitted:
            return f"The plan does not have the host {host}, so this task was not started; make a new plan."
        # The guard sees each write of a guarded task, and may admit one that puts an object back.
        if is_guarded or self._is_included(host, task) or shared.never_changes(task):
            return ""
        return f"The preview did not reach this task on {host}, so it was not started; make a new plan."

    def _is_included(self, host: str, task: Any) -> bool:
        """Tells whether an include that the report lists has brought a task in."""
        return any(self._admitted.get(host, {}).get(self._id_of(one)) for one in internals.includes_of(task))

    def _is_listed(self, name: Mapping[str, str]) -> bool:
        return self._admitted.get(name["host"], {}).get(name["id"], False)

    def _ran_against_endpoint(self, name: Mapping[str, str]) -> bool:
        return name["id"] in self._endpoint.get(name["host"], ())

    def guards(self, name: Mapping[str, str], task: Any) -> bool:
        """Tells whether a command goes through an endpoint. One that the report lists as not guarded runs as it is."""
        runs_as_it_is = self._is_listed(name) or not self.reaches(name) and self._is_included(name["host"], task)
        return self._ran_against_endpoint(name) or not runs_as_it_is

    def previewed_whole(self, name: Mapping[str, str]) -> bool:
        """Tells whether the plan has each item of a command guarded."""
        return self._ran_against_endpoint(name) and not self._is_listed(name)
