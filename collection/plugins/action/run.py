# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The action plugin behind every Hawser module.

It does the work that needs the controller (templates, the role's search path, Ansible Vault), and then sends the
task to the engine, which is the Go program that talks to the cluster.
"""

from __future__ import annotations

import functools
from typing import Any

from ..plugin_utils import file_options, internals, module_defaults, run_context
from ..plugin_utils.catalog import OBJECT_WRITING_MODULES
from ..plugin_utils.engine_action import EngineAction
from ..plugin_utils.process_state import STATE


class ActionModule(EngineAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        task_vars = task_vars or {}
        task, loader, local = self.task, internals.data_loader(self), self.is_local()
        # In ansible-core 2.16, ActionBase.run refuses `async` in check mode. Hawser can preview such a task, so the
        # keyword is hidden during that call.
        limit, task.async_val = task.async_val, 0
        super().run(tmp, task_vars)
        task.async_val = limit
        module = self.module_name()
        name = module.rpartition(".")[2]
        args = {**task.args, **module_defaults.defaults_of_other_name(self, module, task_vars)}
        request: dict[str, Any] = {
            "invoked_as": task.action,
            "args": args,
            "from_groups": module_defaults.options_from_action_groups(self, module),
            "check": bool(task.check_mode),
            "diff": bool(task.diff),
            "environment": self.environment(),
        }
        if local:
            search = functools.partial(self.find_file, "files")
            request["files"] = file_options.resolve_file_options(args, loader, search)
            if name == "k8s_cp":
                request["files"] |= file_options.resolve_upload(args, loader, search)
        # These modules are imported on demand, because few tasks need them and each import slows a task down.
        if name == "k8s" and args.get("template") is not None:
            from ..plugin_utils import templates

            request["rendered"] = templates.render(self, args["template"], task_vars)
        if args.get("set_name"):
            from ..plugin_utils import prune_sets

            request["caller"] = prune_sets.describe_caller(task, task_vars)

        run = run_context.describe_run(task, task_vars, self.account_name(task_vars), is_module=True)
        writes_files = name.startswith(("helm", "kubeconfig", "k8s_cp"))
        run |= run_context.describe_shadow(self, task_vars, writes_files)
        is_previewed = (
            task.check_mode
            or name in OBJECT_WRITING_MODULES
            or name.endswith("_info")
            or (writes_files and run["shadow"])
        )
        if run.get("preview", "off") != "off" and is_previewed:
            # Run in the foreground, because an async job cannot read or add to the writes that the preview remembers.
            task.async_val = 0
        if STATE.history and task.async_val and name in OBJECT_WRITING_MODULES and not task.check_mode:
            STATE.history.lock_before_async(self, name, request, run, task_vars)
        result = self.call(name, request, run, task_vars)
        if run_context.take_run_updates(result).get("assumed") and task.until:
            # The cluster does not change during a preview, so retrying until it does would only time out.
            task.until = [True]
        # With `poll: 0`, a later async_status task needs a job ID, so a job is started that repeats the task in check
        # mode.
        if limit != task.async_val and not task.poll:
            task.async_val = limit
            result |= self.call(name, {**request, "check": True, "diff": False}, {}, task_vars)
        if "hawser_claim" in result:
            prune_sets.record_claim(result.pop("hawser_claim"))
        for stream in ("stdout", "stderr"):
            if isinstance(result.get(stream), str):
                result.setdefault(f"{stream}_lines", result[stream].splitlines())
        return result

    def find_file(self, folder: str, name: str) -> str:
        """Finds a file in the task's role or beside its playbook, as Ansible's own action plugins do."""
        return str(internals.data_loader(self).path_dwim_relative_stack(self.task.get_search_path(), folder, name))
