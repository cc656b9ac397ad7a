# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Renders the Jinja files that the `template` option of the k8s module names."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.module_utils.parsing.convert_bool import boolean

from . import engine, internals

DELIMITER_OPTIONS = ("block_start_string", "block_end_string", "variable_start_string", "variable_end_string")
NEWLINES = {"\n": "\n", "\r": "\r", "\r\n": "\r\n", "\\n": "\n", "\\r": "\r", "\\r\\n": "\r\n"}


def render(action: Any, template: Any, task_vars: dict[str, Any]) -> list[dict[str, str]]:
    """Renders each file of the `template` option, and returns its path and its text."""
    items = template if isinstance(template, (list, tuple)) else [template]
    return [_render(action, {"path": item} if isinstance(item, str) else item, task_vars) for item in items]


def _render(action: Any, item: Any, task_vars: dict[str, Any]) -> dict[str, str]:
    if not isinstance(item, Mapping):
        raise AnsibleActionFail("Error while reading template file - a string or dict for template expected.")
    if not item.get("path"):
        raise AnsibleActionFail("Please specify path for template.")
    newline = NEWLINES.get(item.get("newline_sequence", "\n"))
    if newline is None:
        raise AnsibleActionFail("newline_sequence needs to be one of: \\n, \\r or \\r\\n")
    overrides: dict[str, Any] = {marker: str(item[marker]) for marker in DELIMITER_OPTIONS if marker in item}
    overrides["trim_blocks"] = boolean(item.get("trim_blocks", True))
    overrides["lstrip_blocks"] = boolean(item.get("lstrip_blocks", False))

    path = action.find_file("templates", item["path"])
    loader = internals.data_loader(action)
    content = internals.read_decrypted(loader, path)
    source = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    folders = [*task_vars.get("ansible_search_path", []), loader.get_basedir(), os.path.dirname(path)]
    settings = {
        "searchpath": [place for folder in folders for place in (os.path.join(folder, "templates"), folder)],
        "available_variables": task_vars,
    }
    try:
        text = action.render(source, overrides, newline, **settings)
    except Exception as error:
        raise AnsibleActionFail(f"Cannot render the template {path}: {error}") from error
    # A template that consists of one expression can render to a list or a dictionary instead of a string.
    return {"name": path, "text": text if isinstance(text, str) else engine.to_json(text)}
