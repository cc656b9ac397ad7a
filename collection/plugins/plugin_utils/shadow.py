# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Translates between real paths and paths in a preview's shadow folder.

The shadow folder is a temporary copy of the paths that a preview changes, so that the real files stay untouched. The
engine maintains it (see internal/input/shadow). A request names a path and a `use`, which says what the caller will
do with the path, for example "read", "file" (write it) or "removal".
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from . import engine, internals
from .shadow_folders import ShadowFolder

WRITING_USES = ("file", "folder", "tree", "checkout", "link", "removal", "temporary folder", "scratch")
MAX_PATHS_PER_REQUEST = 100  # A request to a managed host goes on a command line, whose length is limited.


class CannotShadowError(Exception):
    """Raised when a module's file access cannot safely be redirected into the shadow folder. The message says why."""


class Shadow:
    """Translates paths for one task, using the shadow folder of one user on one host.

    Without an `action`, it uses the shadow folder of the user who runs Ansible on the controller.
    """

    def __init__(self, shadow_folder: ShadowFolder, action: Any = None, folder: str | None = None) -> None:
        self.shadow_folder = shadow_folder
        self.written: list[dict[str, Any]] = []  # The paths that have been handed out for writing.
        self._action = action
        self._folder = folder or (internals.data_loader(action).get_basedir() if action else None)
        # Maps each path that has been handed out to the real path that was asked for.
        self._given: dict[str, str] = {}

    def resolve(self, use: str, *paths: Any, inside: str = "") -> list[dict[str, Any]]:
        """Returns the engine's answer for each path. Its key "path" is the path to use, and "unsafe" says why there is
        none.

        If a path is a folder, `inside` names the entry in it that is meant, as when copy's dest is a folder.
        """
        answers: list[dict[str, Any]] = []
        for start in range(0, len(paths), MAX_PATHS_PER_REQUEST):
            batch = [str(path) for path in paths[start : start + MAX_PATHS_PER_REQUEST]]
            result = self._send([{"use": use, "path": path, "inside": inside} for path in batch], use in WRITING_USES)
            if result.get("failed"):
                raise CannotShadowError(result["msg"])
            answers += result.get("answers") or [{"given": path, "path": path, "paths": None} for path in batch]
            self.written += result.get("written") or []
        self._given |= {one["path"]: one["given"] for one in answers if one["path"] and one["given"]}
        return answers

    def resolve_one(self, use: str, path: Any, inside: str = "") -> dict[str, Any]:
        answer = self.resolve(use, path, inside=inside)[0]
        if answer.get("unsafe"):
            raise CannotShadowError(answer["unsafe"])
        return answer

    def path(self, use: str, path: Any, inside: str = "") -> str:
        """Returns the path to use in place of a real path, or raises CannotShadowError."""
        return str(self.resolve_one(use, path, inside)["path"])

    def _send(self, queries: list[dict[str, str]], writes: bool) -> dict[str, Any]:
        """Sends queries to the engine. A read gets an empty result if the preview has written nothing on the host."""
        direct = self._action is None or self._action.runs_engine_as_child()
        needs_existing_shadow = not writes and not queries[0]["use"].startswith("stat")
        if direct and needs_existing_shadow and not os.path.isdir(self.shadow_folder.dir):
            return {}
        named = {"HOME", "TMPDIR", *re.findall(r"\$\{?(\w+)", " ".join(one["path"] for one in queries))}
        variables = self._action.environment() if self._action else {}
        environment = {name: value for name, value in variables.items() if name in named}
        run = {"shadow": self.shadow_folder.describe()}
        request = engine.encode_request("internal", "shadow", call=queries, run=run, environment=environment)
        try:
            if direct:
                return engine.run("shadow", request, self._folder)
            from . import managed_host

            needs = self.shadow_folder.dir if needs_existing_shadow else ""
            return managed_host.run_short_request(self._action, "shadow", request, needs)
        except AnsibleConnectionFailure:
            raise
        except AnsibleError as error:
            raise CannotShadowError(str(error)) from error

    def contains(self, path: str) -> bool:
        return path.startswith(self.shadow_folder.dir + "/")

    def to_real_paths(self, text: str) -> str:
        """Replaces each shadow path in a string with the real path that it stands for."""
        if self._given.get(text, text) != text:
            return self._given[text]
        if self.shadow_folder.dir not in text:
            return text
        for path in sorted(filter(self.contains, self._given), key=len, reverse=True):
            text = re.sub(re.escape(path) + r"(?![\w.-])", lambda _, p=path: self._given[p], text)  # type: ignore[misc]
        return re.sub(re.escape(self.shadow_folder.dir) + r"/(files|view-\d+)\b", "", text)

    def restore_real_paths(self, result: Any) -> Any:
        if isinstance(result, str):
            return self.to_real_paths(result)
        if isinstance(result, Mapping):
            return {self.restore_real_paths(key): self.restore_real_paths(value) for key, value in result.items()}
        return [self.restore_real_paths(item) for item in result] if isinstance(result, list) else result
