# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The action plugin of every module: it does what only the controller can, then calls the engine."""

from __future__ import annotations

import functools
import os
from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils import engine, files


class ActionModule(ActionBase):
    _supports_async = True

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        task_vars = task_vars or {}
        super().run(tmp, task_vars)
        task, connection = self._task, self._connection
        name, args = task.action.rpartition(".")[2], dict(task.args)
        local = connection.transport == "local" or getattr(connection, "_remote_is_local", False)
        # managed_host takes the environment off the task, so it is kept for the next attempt of `until`.
        environment: dict[str, Any] = task.__dict__.setdefault("_hawser_environment", {})
        if task.environment:
            self._compute_environment_string(environment)
        request: dict[str, Any] = {
            "invoked_as": task.action,
            "args": args,
            "check": bool(task.check_mode),
            "diff": bool(task.diff),
            "report": "HAWSER_REPORT_ACTIVE" in os.environ and not task.no_log,
            "environment": {key: str(value) for key, value in environment.items()},
        }
        if local:
            search = functools.partial(self._find_needle, "files")
            request["files"] = files.resolve(args, self._loader, search)
            if name == "k8s_cp":
                request["files"] |= files.resolve_upload(args, self._loader, search)
        # Most tasks need none of the modules imported below, and an import costs each task its time.
        if name == "k8s" and args.get("template") is not None:
            from ..plugin_utils import templates

            request["rendered"] = templates.render(self, args["template"], task_vars)
        if args.get("set_name"):
            from ..plugin_utils import claims

            request["caller"] = claims.caller(task, task_vars)

        encoded = engine.encode("module", name, **request)
        if local and not connection.become and not task.async_val:
            result = engine.run(name, encoded, cwd=self._loader.get_basedir())
        else:
            from ..plugin_utils import managed_host

            result = managed_host.run(self, name, encoded, task_vars, local)

        if "hawser_claim" in result:
            claims.record(result.pop("hawser_claim"))
        for stream in ("stdout", "stderr"):
            if isinstance(result.get(stream), str):
                result.setdefault(f"{stream}_lines", result[stream].splitlines())
        return result
