# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Decides which `uri` tasks really run in a preview.

Some services act even on a GET, so most uri tasks are skipped, as Ansible's check mode skips them.
"""

from __future__ import annotations

import pathlib
import re
from typing import Any

MODULE = "ansible.builtin.uri"
WRITING_OPTIONS = ("body", "src", "dest", "creates", "removes")


def sends_write(task: Any) -> bool:
    """Returns whether a task's method is one that writes. The module reports no change for it."""
    return str(task.args.get("method") or "GET").upper() not in ("GET", "HEAD", "OPTIONS")


def should_run_in_preview(task: Any) -> bool:
    """Returns whether a task is a plain GET without retries, and a later task in its file uses the response body."""
    args, file = task.args, pathlib.Path((task.get_path() or "").rpartition(":")[0])
    is_plain_get = str(args.get("method") or "GET").upper() == "GET" and not any(map(args.get, WRITING_OPTIONS))
    if not is_plain_get or task.until or task.async_val or not isinstance(task.register, str) or not file.is_file():
        return False
    lines = file.read_text(errors="replace").splitlines()[int(task.get_path().rpartition(":")[2]) - 1 :]
    text, name = "\n".join(line for line in lines if not line.lstrip().startswith("#")), re.escape(task.register)
    # Search from this task's `register` up to the next task that registers the same name.
    after = re.split(rf"\bregister:\s*['\"]?{name}\b", text)[1:2]
    return any(re.search(rf"\b{name}(\.|\[['\"])(json|content)\b", part) for part in after)
