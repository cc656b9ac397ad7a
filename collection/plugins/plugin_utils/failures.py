# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Takes from a failed task's result why it failed. The engine masks that, and shortens it for the report."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

# So much of each end of a text is kept. The report shows far less, so it never shows a secret that is cut here.
KEPT = 50_000
SHORTEST_SECRET = 6
# Up to ansible-core 2.18, these words are followed by the source of a template, a playbook or a variable, which may be
# from Ansible Vault. The YAML parser quotes its input too.
QUOTE = re.compile(
    r"\. String: | occurred on \(| in template string: | while templating '|\s+The error appears to be in "
    r"|(?<=\d):\n +\S.*\n +\^"
)
UNDEFINED = re.compile(r"'[\w ]+' (is undefined|has no attribute '[\w.-]+')|\w+ object has no element \d+")


def fields_of(result: Mapping[str, Any], failed: list[Mapping[str, Any]]) -> dict[str, Any]:
    """Returns the fields that the task's step gets. failed are the results of its failed items."""
    listed = result.get("results")
    items = [item for item in listed if isinstance(item, Mapping)] if isinstance(listed, list) else []
    if any("censored" in one or one.get("_ansible_no_log") for one in (result, *items, *failed)):
        return {"failureHidden": True}
    count = [f"{len(failed)} of {len(items)} items:"] if failed else []
    return {"failure": "\n".join(count + list(dict.fromkeys(map(_message_of, failed or [result]))))}


def texts_in(value: Any) -> set[str]:
    """Returns the lines of each text in a value that are long enough to be a secret."""
    return {
        line.strip() for text in _texts(value) for line in text.splitlines() if len(line.strip()) >= SHORTEST_SECRET
    }


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (Mapping, list)):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _message_of(result: Mapping[str, Any]) -> str:
    """Leaves out standard output, which is a program's data."""
    texts = [_without_quotes(str(result.get("msg") or result.get("reason") or ""))]
    texts += [f"exit code {result['rc']}"] if result.get("rc") else []
    texts += [str(result.get(key) or "") for key in ("assertion", "stderr", "module_stderr")]
    texts = [text if len(text) <= 2 * KEPT else f"{text[:KEPT]}\n{text[-KEPT:]}" for text in texts if text]
    if texts:
        return "\n".join(dict.fromkeys(texts))
    if result.get("failed_when_result") is True:
        return "its failed_when condition holds"
    if result.get("attempts"):
        return "its until condition never held"
    return "Ansible gives no message; see its own output"


def _without_quotes(message: str) -> str:
    """Keeps only the name of an undefined variable, which Ansible gives after the value that holds it."""
    if undefined := UNDEFINED.search(message):
        return undefined[0]
    return QUOTE.split(message, maxsplit=1)[0]
