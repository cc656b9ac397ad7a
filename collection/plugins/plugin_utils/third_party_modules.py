# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Points other collections' Kubernetes modules at the engine's local API proxy, so that a plan covers their writes."""

from __future__ import annotations

import base64
from collections.abc import Callable
from typing import Any

from . import commands, internals
from .engine_action import EngineAction

Args = dict[str, Any]

MODULES = {"operator_sdk.util.k8s_status", "community.okd.k8s", "kubevirt.core.kubevirt_vm"}
# The options that say how to reach a cluster, with their aliases. They go to the engine, and the module is given the
# address of the proxy instead.
CONNECTION_OPTIONS = (
    "kubeconfig context host api_key username password client_cert cert_file client_key key_file ca_cert ssl_ca_cert "
    "validate_certs verify_ssl proxy no_proxy proxy_headers impersonate_user impersonate_groups persist_config"
)
# Ansible runs several commands for a module, but sets the task's environment only for the command that starts the
# module. This variable identifies that command.
MARKER_VARIABLE = "HAWSER_MODULE_COMMAND"


def run(action: EngineAction, handler: Any, args: Args, run_module: Callable[[Args], Args], task_vars: Args) -> Args:
    """Has the engine start the module as its child, so that the API proxy lasts exactly as long as the module runs."""
    task, environment = action.task, action.environment()
    names = CONNECTION_OPTIONS.split()
    connection = {name: value for name, value in args.items() if name in names and value is not None}
    args = {name: value for name, value in args.items() if name not in names}
    if task_vars.get("ansible_check_mode") and args.get("wait"):
        args["wait"] = False  # The cluster does not change during a preview, so waiting would only time out.
    outcome: Args = {}

    def start(command: str, stdin: bytes | str | None) -> Args:
        content = stdin.encode() if isinstance(stdin, str) else stdin or b""
        request = connection | {"script": command, "stdin": base64.b64encode(content).decode()}
        outcome.update(commands.call_engine(action, "module", request, task_vars, False))
        return {"rc": 1, "stdout": "", "stderr": ""} | outcome

    layers, is_checking = task.environment, task.check_mode
    # The engine passes the task's environment to the module. If it stayed on the task, a variable such as K8S_AUTH_HOST
    # would override the variables that point at the proxy.
    task.environment, task.check_mode = [{MARKER_VARIABLE: "1"}], False
    try:
        with internals.intercept_marked_commands(handler, MARKER_VARIABLE, start):
            result = run_module(args)
    finally:
        task.environment, task.check_mode = layers, is_checking
        environment.pop(MARKER_VARIABLE, None)
    return outcome if outcome.get("failed") else result
