# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The base class of action plugins that call the engine, either on the controller or on a managed host."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.errors import AnsibleActionFail

from . import engine, internals, progress, run_context
from .process_state import STATE


class EngineAction(internals.ActionAdapter):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        return dict(super().run(tmp, task_vars))

    def runs_engine_as_child(self) -> bool:
        """Returns whether the task is local and has no become, so that this worker can start the engine itself."""
        return self.is_local() and not self.connection.become

    def call(
        self, name: str, request: dict[str, Any], run: dict[str, Any], task_vars: dict[str, Any], kind: str = "module"
    ) -> dict[str, Any]:
        """Sends a request to the engine's plugin `name`, wherever the task runs, and returns the result."""
        task, local = self.task, self.is_local()
        show = progress.printer_for(str(task_vars.get("inventory_hostname", "")))
        if self.runs_engine_as_child() and not task.async_val:
            encoded = engine.encode_request(kind, name, **request, run=run, progress="" if task.no_log else "-")
            folder = internals.data_loader(self).get_basedir()
            is_last_request = not internals.has_loop_or_retries(task)
            return engine.run(name, encoded, folder, request["environment"], show, last=is_last_request)
        from . import managed_host

        def send(run: dict[str, Any]) -> dict[str, Any]:
            with progress.follow_remote_file(self, show) as path:
                encoded = engine.encode_request(kind, name, **request, run=run, progress=path)
                return managed_host.run(self, name, encoded, task_vars, local)

        result = run_context.send_with_run_files(run, send, bool(task.async_val), request["check"])
        for lock in result.get("hawser_run", {}).get("locks", ()):
            if STATE.history:
                STATE.history.keep_lock_on_host(self, task_vars, run["host_state"], lock)
        return result

    def target_host(self, task_vars: Mapping[str, Any]) -> str:
        return str(self.task.delegate_to or task_vars.get("inventory_hostname", ""))

    def account_name(self, task_vars: Mapping[str, Any]) -> str:
        """Returns a name for the host and the user that the engine runs as.

        Cached credentials and known secrets are kept under that name, so that no user sees those of another.
        """
        user = task_vars.get("ansible_user", self.task.remote_user)
        where = "local" if self.is_local() else f"{self.target_host(task_vars)} {user}"
        return f"{where} {self.connection.become.get_option('become_user')}" if self.connection.become else where

    def environment(self) -> dict[str, str]:
        """Returns the variables of the task's `environment` keyword, rendered and merged into one dictionary."""
        # managed_host.run clears task.environment. The merged variables are saved on the task, so that the next attempt
        # of `until` still has them.
        merged: dict[str, str] = vars(self.task).setdefault("hawser_environment", {})
        layers = self.task.environment
        for layer in filter(None, layers if isinstance(layers, list) else [layers]):
            variables = self.templar.template(layer)
            if not isinstance(variables, Mapping):
                raise AnsibleActionFail(f"environment must be a dictionary, not {type(variables).__name__}")
            merged.update({key: str(value) for key, value in variables.items()})
        return merged

    @contextlib.contextmanager
    def extra_environment(self, variables: Mapping[str, str]) -> Iterator[None]:
        layers = self.task.environment
        self.task.environment = [*(layers if isinstance(layers, list) else [layers]), dict(variables)]
        try:
            yield
        finally:
            self.task.environment = layers
