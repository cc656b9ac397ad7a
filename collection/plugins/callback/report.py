# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

from typing import Any

from ansible.utils.display import Display

from ..plugin_utils import engine, internals, journal_callback, run_context, run_folder

DOCUMENTATION = """
name: report
type: aggregate
extends_documentation_fragment: hawser.k8s.report
"""

# `make generate` rewrites EXAMPLES from the plugin's declaration in Go.
EXAMPLES = r"""
# ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.report HAWSER_REPORT_PATH=changes.md ansible-playbook site.yml --check
"""


class CallbackModule(journal_callback.JournalCallback):
    CALLBACK_NAME = "hawser.k8s.report"

    def v2_playbook_on_start(self, playbook: Any) -> None:
        super().v2_playbook_on_start(playbook)
        # Overwrite the report now, so that a run that is killed does not leave the report of an earlier run behind.
        self.finish(False)

    def finish(self, ended: bool) -> None:
        options = {name: self.get_option(name) for name in ("path", "format", "limit")}
        run = {
            "folder": run_folder.describe(),
            "planning": run_context.makes_or_applies_plan() and internals.is_check_run(),
        }
        request = engine.encode_request("callback", "report", args=options, run=run)
        result = engine.run("report", request)
        if result.get("failed"):
            Display().error(f"hawser.k8s.report: {result['msg']}")
