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
    lines = file.read_text(errors="replace").splitlines()[int(task.get_path().rpartition(":")[2]) - 1 :]
    text, name = "\n".join(line for line in lines if not line.lstrip().startswith("#")), re.escape(task.register)
    # What follows the task's own register is about its result, until another task takes the same name.
    after = re.split(rf"\bregister:\s*['\"]?{name}\b", text)[1:2]
    return any(re.search(rf"\b{name}(\.|\[['\"])(json|content)\b", part) for part in after)
