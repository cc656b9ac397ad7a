# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Takes from a failed task's result why it failed. The engine masks that, and shortens it for the report."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import internals

LONGEST_TEXT = 100_000
# Up to ansible-core 2.18, this is followed by the lines of the playbook round the error.
QUOTE_OF_SOURCE = "\n\nThe error appears to be in "


def fields_of(outcome: Any) -> dict[str, Any]:
    """Returns the fields that the task's step gets."""
    result = internals.outcome_part(outcome, "result")
    items = result.get("results") if isinstance(result.get("results"), list) else []
    items = [item for item in items if isinstance(item, Mapping)]
    if any("censored" in one or one.get("_ansible_no_log") for one in (result, *items)):
        return {"failureHidden": True}
    failed = [item for item in items if item.get("failed") or item.get("unreachable")] or [result]
    return {"failure": "\n".join(dict.fromkeys(map(_message_of, failed)))}


def _message_of(result: Mapping[str, Any]) -> str:
    """Leaves out standard output, which is a program's data. It cuts no text, since half of a secret is not masked."""
    texts = [result.get(key) for key in ("msg", "assertion", "stderr", "module_stderr")]
    texts = [str(text).partition(QUOTE_OF_SOURCE)[0].strip() for text in texts if text]
    if result.get("failed_when_result") is True and not texts:
        texts = ["its failed_when condition holds"]
    elif result.get("attempts") and not texts:
        texts = ["its until condition never held"]
    return "\n".join(text for text in dict.fromkeys(texts) if len(text) <= LONGEST_TEXT)
