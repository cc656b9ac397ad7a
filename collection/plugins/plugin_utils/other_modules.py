# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the modules of other collections that write objects against an endpoint, as commands are."""

from __future__ import annotations

import base64
from collections.abc import Callable
from typing import Any

from . import commands, internals
from .calls import EngineAction

Args = dict[str, Any]

MODULES = {"operator_sdk.util.k8s_status", "community.okd.k8s", "kubevirt.core.kubevirt_vm"}
# The options that name a cluster, with their aliases. The engine takes them, and the module gets the endpoint.
CONNECTION = (
    "kubeconfig context host api_key username password client_cert cert_file client_key key_file ca_cert ssl_ca_cert "
    "validate_certs verify_ssl proxy no_proxy proxy_headers impersonate_user impersonate_groups persist_config"
)
# Ansible puts a task's variables only before the command that starts its module, which is how that is told from others.
MARK = "HAWSER_MODULE_COMMAND"


def run(action: EngineAction, handler: Any, args: Args, run_module: Callable[[Args], Args], task_vars: Args) -> Args:
    """Has the engine start the module, so that the endpoint lasts exactly as long as the module runs."""
    task, environment = action.task, action.environment()
    names = CONNECTION.split()
    connection = {name: value for name, value in args.items() if name in names and value is not None}
    args = {name: value for name, value in args.items() if name not in names}
    if task_vars.get("ansible_check_mode") and args.get("wait"):
        args["wait"] = False  # Nothing will change while a preview waits.
    outcome: Args = {}

    def start(command: str, stdin: bytes | str | None) -> Args:
        content = stdin.encode() if isinstance(stdin, str) else stdin or b""
        request = connection | {"script": command, "stdin": base64.b64encode(content).decode()}
        outcome.update(commands.call(action, "module", request, task_vars, False))
        return {"rc": 1, "stdout": "", "stderr": ""} | outcome

    layers, is_checking = task.environment, task.check_mode
    # The engine passes the others on. Left on the task, they would win over those that name the endpoint.
    task.environment, task.check_mode = [{MARK: "1"}], False
    try:
        with internals.replacing_command(handler, MARK, start):
            result = run_module(args)
    finally:
        task.environment, task.check_mode = layers, is_checking
        environment.pop(MARK, None)
    return outcome if outcome.get("failed") else result
