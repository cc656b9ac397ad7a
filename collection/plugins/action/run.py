# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The action plugin of every module: it does what only the controller can, then calls the engine."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleActionFail

from ..plugin_utils import defaults, engine, files, internals, progress, shared
from ..plugin_utils.catalog import GUARDED


class ActionModule(internals.Action):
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

        host = str(task_vars.get("inventory_hostname", ""))
        run = shared.describe(task, task_vars, self.account(host, local, task_vars), is_module=True)
        if run.get("preview", "off") != "off" and (task.check_mode or name in GUARDED or name.endswith("_info")):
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

    def call(
        self, name: str, request: dict[str, Any], run: dict[str, Any], task_vars: dict[str, Any]
    ) -> dict[str, Any]:
        task, local = self.task, self.is_local()
        show = progress.shower(str(task_vars.get("inventory_hostname", "")))
        if local and not self.connection.become and not task.async_val:
            encoded = engine.encode("module", name, **request, run=run, progress="" if task.no_log else "-")
            folder = internals.loader_of(self).get_basedir()
            return engine.run(name, encoded, folder, request["environment"], show, last=not internals.repeats(task))
        from ..plugin_utils import managed_host

        def send(run: dict[str, Any]) -> dict[str, Any]:
            with progress.from_host(self, show) as path:
                encoded = engine.encode("module", name, **request, run=run, progress=path)
                return managed_host.run(self, name, encoded, task_vars, local)

        return shared.carry(run, send, bool(task.async_val), request["check"])

    def account(self, host: str, local: bool, task_vars: dict[str, Any]) -> str:
        """Names the user on a host as whom the engine runs. Each has a state of their own."""
        task = self.task
        where = "local" if local else f"{task.delegate_to or host} {task_vars.get('ansible_user', task.remote_user)}"
        return f"{where} {self.connection.become.get_option('become_user')}" if self.connection.become else where

    def find_file(self, folder: str, name: str) -> str:
        """Looks in the task's role and beside its playbook, as Ansible's own actions do."""
        return str(internals.loader_of(self).path_dwim_relative_stack(self.task.get_search_path(), folder, name))

    def environment(self) -> dict[str, str]:
        # managed_host takes the environment off the task, so it is kept for the next attempt of `until`.
        merged: dict[str, str] = vars(self.task).setdefault("hawser_environment", {})
        layers = self.task.environment
        for layer in filter(None, layers if isinstance(layers, list) else [layers]):
            variables = self.templar.template(layer)
            if not isinstance(variables, Mapping):
                raise AnsibleActionFail(f"environment must be a dictionary, not {type(variables).__name__}")
            merged.update({key: str(value) for key, value in variables.items()})
        return merged
