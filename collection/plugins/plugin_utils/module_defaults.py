# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Works out which of a task's arguments came from module_defaults. Ansible merges them in without saying so."""

from __future__ import annotations

from typing import Any

from . import internals


def options_from_action_groups(action: Any, module: str) -> list[str]:
    """Returns the options that came only from the defaults of an action group, such as group/kubernetes.core.k8s.

    Such defaults apply to many modules, so the engine ignores any of these options that the task's module lacks.
    """
    entries = _entries(action.task)
    groups = [value for key, value in entries.items() if key.startswith("group/")]
    if not groups:
        return []
    offered = {name for group in groups for name in _names(action, group)}
    return sorted(offered - _names(action, entries.get(module)) - _explicit_names(action))


def defaults_of_other_name(action: Any, module: str, task_vars: dict[str, Any]) -> dict[str, Any]:
    """Returns the module_defaults that are given for the module's other name.

    With the drop-in, kubernetes.core.k8s and hawser.k8s.k8s are the same module, so defaults for either apply to
    both.
    """
    entries = _entries(action.task)
    collection, _, name = module.rpartition(".")
    other = f"kubernetes.core.{name}" if collection == "hawser.k8s" else f"hawser.k8s.{name}"
    if not entries.get(other) or not internals.resolve_hawser_module(other):
        return {}
    taken = _names(action, entries.get(module)) | _explicit_names(action)
    omit = task_vars.get("omit")  # Up to ansible-core 2.18, `omit` renders as a placeholder string.
    values = action.templar.template(entries[other])
    return {key: value for key, value in values.items() if key not in taken and value != omit}


def _entries(task: Any) -> dict[str, Any]:
    return {key: value for layer in task.module_defaults or () for key, value in layer.items()}


def _explicit_names(action: Any) -> set[str]:
    return {name for layer in internals.explicit_arguments(action.task) for name in _names(action, layer)}


def _names(action: Any, options: Any) -> set[str]:
    """Returns the keys of a dictionary of options, which may be given as a template."""
    if isinstance(options, str):
        options = action.templar.template(options)
    return set(options or ())
