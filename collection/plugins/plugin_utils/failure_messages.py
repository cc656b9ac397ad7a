# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Extracts the reason for a failure from a task's result. The engine masks secrets in it before it is reported."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

# A long message keeps this many characters at each end. The cut could split a secret so that it is no longer masked,
# but the report shows far less text, and so never reaches the cut.
KEPT_CHARACTERS = 50_000
MIN_SECRET_LENGTH = 6
# Up to ansible-core 2.18, an error message quotes the source of a template, a playbook or a variable after these
# phrases, and the YAML parser quotes its input too. The quotation may come from Ansible Vault, so it is cut off.
QUOTATION_START = re.compile(
    r"\. String: | occurred on \(| in template string: | while templating '|\s+The error appears to be in "
    r"|(?<=\d):\n +\S.*\n +\^"
)
UNDEFINED_VARIABLE = re.compile(r"'[\w ]+' (is undefined|has no attribute '[\w.-]+')|\w+ object has no element \d+")


def failure_fields(result: Mapping[str, Any], failed: list[Mapping[str, Any]]) -> dict[str, Any]:
    """Returns the journal fields that describe a task's failure. `failed` holds the results of its failed loop
    items.
    """
    listed = result.get("results")
    items = [item for item in listed if isinstance(item, Mapping)] if isinstance(listed, list) else []
    if any("censored" in one or one.get("_ansible_no_log") for one in (result, *items, *failed)):
        return {"failureHidden": True}
    count = [f"{len(failed)} of {len(items)} items:"] if failed else []
    return {"failure": "\n".join(count + list(dict.fromkeys(map(_message_of, failed or [result]))))}


def possible_secrets_in(value: Any) -> set[str]:
    """Returns each line of each string in a nested value, apart from lines that are too short to be a secret."""
    return {
        line.strip()
        for text in _strings_in(value)
        for line in text.splitlines()
        if len(line.strip()) >= MIN_SECRET_LENGTH
    }


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (Mapping, list)):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings_in(item)


def _message_of(result: Mapping[str, Any]) -> str:
    """Builds the failure message. Standard output is left out, because it holds a program's data, not its errors."""
    texts = [_without_quoted_source(str(result.get("msg") or result.get("reason") or ""))]
    texts += [f"exit code {result['rc']}"] if result.get("rc") else []
    texts += [str(result.get(key) or "") for key in ("assertion", "stderr", "module_stderr")]
    texts = [
        text if len(text) <= 2 * KEPT_CHARACTERS else f"{text[:KEPT_CHARACTERS]}\n{text[-KEPT_CHARACTERS:]}"
        for text in texts
        if text
    ]
    if texts:
        return "\n".join(dict.fromkeys(texts))
    if result.get("failed_when_result") is True:
        return "its failed_when condition holds"
    if result.get("attempts"):
        return "its until condition never held"
    return "Ansible gives no message; see its own output"


def _without_quoted_source(message: str) -> str:
    """Removes the source that Ansible quotes in an error message.

    Ansible names an undefined variable only after the quotation, so in that case only the name is kept.
    """
    if undefined := UNDEFINED_VARIABLE.search(message):
        return undefined[0]
    return QUOTATION_START.split(message, maxsplit=1)[0]
