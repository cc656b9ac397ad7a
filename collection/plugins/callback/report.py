# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

import os
from typing import Any

from ansible.plugins.callback import CallbackBase

from ..plugin_utils import engine

DOCUMENTATION = """
name: report
type: aggregate
extends_documentation_fragment: hawser.k8s.report
"""

# make generate writes these.
EXAMPLES = r"""
# ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.report HAWSER_REPORT_PATH=changes.md ansible-playbook site.yml --check
"""


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "hawser.k8s.report"
    CALLBACK_NEEDS_ENABLED = True

    def __init__(self) -> None:
        super().__init__()
        os.environ["HAWSER_REPORT_ACTIVE"] = "1"  # Workers inherit it, and then return their changes.
        self._sections: dict[tuple[int, str, str], dict[str, Any]] = {}
        self._started = 0

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool = False) -> None:
        self._started += 1

    v2_playbook_on_handler_task_start = v2_playbook_on_task_start

    def _collect(self, outcome: Any, failed: bool = False) -> None:
        # ansible-core 2.19 made these attributes public.
        result, task, host = (
            getattr(outcome, name, None) or getattr(outcome, f"_{name}") for name in ("result", "task", "host")
        )
        changes = result.get("hawser_changes", [])
        ours = (task.resolved_action or "").startswith("hawser.k8s.")
        hidden = ours and "censored" in result and bool(result.get("changed"))
        if changes or hidden or (ours and failed):
            section = self._sections.setdefault(
                (self._started, host.get_name(), task._uuid),
                {"task": task.get_name(), "host": host.get_name(), "check": bool(task.check_mode), "changes": []},
            )
            section["changes"] += changes
            section["hidden"] = section.get("hidden") or hidden
            section["failed"] = section.get("failed") or failed

    def v2_runner_on_ok(self, result: Any) -> None:
        self._collect(result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._collect(result, failed=True)

    v2_runner_item_on_ok = v2_runner_retry = v2_runner_on_ok
    v2_runner_item_on_failed = v2_runner_on_unreachable = v2_runner_on_failed

    def v2_playbook_on_stats(self, stats: Any) -> None:
        options = {name: self.get_option(name) for name in ("path", "format", "limit")}
        # Forks end in any order, and one run's report should read like the last one's.
        sections = [self._sections[key] for key in sorted(self._sections, key=lambda key: key[:2])]
        request = engine.encode("callback", "report", args=options, sections=sections)
        result = engine.run("report", request)
        if result.get("failed"):
            self._display.error(f"hawser.k8s.report: {result['msg']}")
