# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Asks the engine for conclusions from the run's journal, such as whether a second preview is needed."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleError

from . import engine, run_folder


def query_journal(question: str, **details: Any) -> dict[str, Any]:
    """Sends a question to the engine's internal plugin `run`, and returns its answer."""
    request = engine.encode_request(
        "internal", "run", call={"question": question, **details}, run={"folder": run_folder.describe()}
    )
    result = engine.run("run", request)
    if result.get("failed"):
        raise AnsibleError(result["msg"])
    return result
