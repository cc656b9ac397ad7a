# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The action plugin of every module: it does what only the controller can, then calls the engine."""

from __future__ import annotations

import functools
from typing import Any

from ..plugin_utils import defaults, files, internals, shared
from ..plugin_utils.calls import EngineAction
from ..plugin_utils.catalog import GUARDED


class ActionModule(EngineAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        task_vars = task_vars or {}
        task, loader, local = self.task, internals.loader_of(self), self.is_local()
        # The base class of ansible-core 2.16 refuses `async` in check mode, and such a task can be previewed.
        limit, task.async_val = task.async_val, 0
        super().run(tmp, task_vars)
        task.async_val = limit
        module = self.module_name()
        name = module.rpartition(".")[2]
        args = {**task.args, **defaults.of_other_name(self, module, task_vars)}
        request: dict[str, Any] = {
            "invoked_as": task.action,
            "args": args,
            "from_groups": defaults.from_groups(self, module),
            "check": bool(task.check_mode),
            "diff": bool(task.diff),
            "environment": self.environment(),
        }
        if local:
            search = functools.partial(self.find_file, "files")
            request["files"] = files.resolve(args, loader, search)
            if name == "k8s_cp":
                request["files"] |= files.resolve_upload(args, loader, search)
        # Most tasks need none of the modules imported below, and an import costs each task its time.
        if name == "k8s" and args.get("template") is not None:
            from ..plugin_utils import templates

            request["rendered"] = templates.render(self, args["template"], task_vars)
        if args.get("set_name"):
            from ..plugin_utils import claims

            request["caller"] = claims.caller(task, task_vars)

        run = shared.describe(task, task_vars, self.account(task_vars), is_module=True)
        writes_files = name.startswith(("helm", "kubeconfig", "k8s_cp"))
        run |= shared.describe_shadow(self, task_vars, writes_files)
        is_previewed = task.check_mode or name in GUARDED or name.endswith("_info") or (writes_files and run["shadow"])
        if run.get("preview", "off") != "off" and is_previewed:
            task.async_val = 0  # A job in the background could not reach the preview's memory.
        result = self.call(name, request, run, task_vars)
        if shared.conclude(result).get("assumed") and task.until:
            task.until = [True]  # Nothing will change while a preview waits.
        if limit != task.async_val and not task.poll:  # A later task will ask for the job.
            task.async_val = limit
            result |= self.call(name, {**request, "check": True, "diff": False}, {}, task_vars)
        if "hawser_claim" in result:
            claims.record(result.pop("hawser_claim"))
        for stream in ("stdout", "stderr"):
            if isinstance(result.get(stream), str):
                result.setdefault(f"{stream}_lines", result[stream].splitlines())
        return result

    def find_file(self, folder: str, name: str) -> str:
        """Looks in the task's role and beside its playbook, as Ansible's own actions do."""
        return str(internals.loader_of(self).path_dwim_relative_stack(self.task.get_search_path(), folder, name))
