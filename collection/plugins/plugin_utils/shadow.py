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
from .shadow_places import Place

WRITING = ("file", "folder", "tree", "checkout", "link", "removal", "temporary folder", "scratch")
LONGEST_BATCH = 100  # A request to a managed host goes on a command line, whose length is limited.


class Unsafe(Exception):
    """Raised when a module's file access cannot safely be redirected into the shadow folder. The message says why."""


class Shadow:
    """Translates paths for one task, using the shadow folder of one user on one host.

    Without an `action`, it uses the shadow folder of the user who runs Ansible on the controller.
    """

    def __init__(self, place: Place, action: Any = None, folder: str | None = None) -> None:
        self.place = place
        self.written: list[dict[str, Any]] = []  # The paths that have been handed out for writing.
        self._action = action
        self._folder = folder or (internals.loader_of(action).get_basedir() if action else None)
        # Maps each path that has been handed out to the real path that was asked for.
        self._given: dict[str, str] = {}

    def ask(self, use: str, *paths: Any, inside: str = "") -> list[dict[str, Any]]:
        answers: list[dict[str, Any]] = []
        for start in range(0, len(paths), LONGEST_BATCH):
            batch = [str(path) for path in paths[start : start + LONGEST_BATCH]]
            result = self._send([{"use": use, "path": path, "inside": inside} for path in batch], use in WRITING)
            if result.get("failed"):
                raise Unsafe(result["msg"])
            answers += result.get("answers") or [{"given": path, "path": path, "paths": None} for path in batch]
            self.written += result.get("written") or []
        self._given |= {one["path"]: one["given"] for one in answers if one["path"] and one["given"]}
        return answers

    def one(self, use: str, path: Any, inside: str = "") -> dict[str, Any]:
        answer = self.ask(use, path, inside=inside)[0]
        if answer.get("unsafe"):
            raise Unsafe(answer["unsafe"])
        return answer

    def path(self, use: str, path: Any, inside: str = "") -> str:
        return str(self.one(use, path, inside)["path"])

    def _send(self, questions: list[dict[str, str]], writes: bool) -> dict[str, Any]:
        """Sends a request to the engine. A read gets an empty result if the preview has written nothing on that
        host.
        """
        direct = self._action is None or self._action.is_direct()
        if direct and not writes and not os.path.isdir(self.place.dir) and not questions[0]["use"].startswith("stat"):
            return {}
        named = {"HOME", "TMPDIR", *re.findall(r"\$\{?(\w+)", " ".join(one["path"] for one in questions))}
        variables = self._action.environment() if self._action else {}
        environment = {name: value for name, value in variables.items() if name in named}
        run = {"shadow": self.place.describe()}
        request = engine.encode("internal", "shadow", call=questions, run=run, environment=environment)
        try:
            if direct:
                return engine.run("shadow", request, self._folder)
            from . import managed_host

            needs = "" if writes or questions[0]["use"].startswith("stat") else self.place.dir
            return managed_host.ask(self._action, "shadow", request, needs)
        except AnsibleConnectionFailure:
            raise
        except AnsibleError as error:
            raise Unsafe(str(error)) from error

    def holds(self, path: str) -> bool:
        return path.startswith(self.place.dir + "/")

    def real(self, text: str) -> str:
        """Replaces each shadow path in a string with the real path that it stands for."""
        if self._given.get(text, text) != text:
            return self._given[text]
        if self.place.dir not in text:
            return text
        for path in sorted(filter(self.holds, self._given), key=len, reverse=True):
            text = re.sub(re.escape(path) + r"(?![\w.-])", lambda _, p=path: self._given[p], text)  # type: ignore[misc]
        return re.sub(re.escape(self.place.dir) + r"/(files|view-\d+)\b", "", text)

    def restore(self, result: Any) -> Any:
        if isinstance(result, str):
            return self.real(result)
        if isinstance(result, Mapping):
            return {self.restore(key): self.restore(value) for key, value in result.items()}
        return [self.restore(item) for item in result] if isinstance(result, list) else result
