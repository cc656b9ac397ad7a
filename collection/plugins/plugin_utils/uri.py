# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Tells which uri tasks a preview carries out. Some services act on a GET, so most are skipped as in check mode."""

from __future__ import annotations

import pathlib
import re
from typing import Any

MODULE = "ansible.builtin.uri"
WRITING_OPTIONS = ("body", "src", "dest", "creates", "removes")


def only_fetches(task: Any) -> bool:
    """Is true of a GET that waits for nothing, and whose answer's body the task's own file goes on to use."""
    args, file = task.args, pathlib.Path((task.get_path() or "").rpartition(":")[0])
    is_plain_get = str(args.get("method") or "GET").upper() == "GET" and not any(map(args.get, WRITING_OPTIONS))
    if not is_plain_get or task.until or task.async_val or not isinstance(task.register, str) or not file.is_file():
        return False
    use = rf"\b{re.escape(task.register)}(\.|\[['\"])(json|content)\b"
    return bool(re.search(use.encode(), file.read_bytes()))
