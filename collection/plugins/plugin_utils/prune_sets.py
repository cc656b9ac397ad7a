# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Remembers which task has used each `set_name` of the k8s module in this run.

A task prunes every member of its set that it does not list, so the engine must notice when two tasks, hosts or loop
items use the same set and would delete each other's objects.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

from . import internals


def _path() -> str:
    return os.path.join(internals.ansible_temp_folder(), "hawser-sets")


def describe_caller(task: Any, task_vars: dict[str, Any]) -> dict[str, Any]:
    """Returns the request's `caller`: the task and host that use a set, and the sets that the run has already used."""
    claims: dict[str, str] = {}
    if os.path.exists(_path()):
        with open(_path(), encoding="utf-8") as file:
            for line in file:
                claims.update(json.loads(line))
    written = task.get_ds() or {}
    name = task.args.get("set_name")
    return {
        "host": task_vars.get("inventory_hostname"),
        "task": task.get_name(),
        "loop": task.loop is not None,
        "fixed_set_name": any(isinstance(args, Mapping) and args.get("set_name") == name for args in written.values()),
        "claims": claims,
    }


def record_claim(claim: Mapping[str, str]) -> None:
    """Remembers the engine's answer that a task has used a set, for the later tasks of this run."""
    with open(_path(), "a", encoding="utf-8") as file:
        file.write(json.dumps(claim) + "\n")
