# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A connection plugin that runs commands and copies files in a pod by calling Hawser's engine.

The credentials go to the engine on its standard input, so that they never appear on a command line.
"""

from __future__ import annotations

import base64
import os
from typing import Any, NoReturn

from ansible.errors import AnsibleConnectionFailure, AnsibleError, AnsibleFileNotFound
from ansible.utils.display import Display

from ..plugin_utils import engine, internals

DOCUMENTATION = """
name: kubectl
extends_documentation_fragment: hawser.k8s.kubectl
"""

# `make generate` rewrites EXAMPLES from the plugin's declaration in Go.
EXAMPLES = r"""
- hosts: web-0
  gather_facts: false
  vars:
    ansible_connection: hawser.k8s.kubectl
    ansible_kubectl_namespace: shop
  tasks:
    - ansible.builtin.raw: cat /etc/os-release
"""


class NotForMitogen:
    """Raises an error with advice when Mitogen tries to use this plugin.

    Mitogen replaces a connection that is named plain `kubectl` with its own, and then iterates over this plugin's
    connection_options to build the flags of the kubectl program.
    """

    def __iter__(self) -> NoReturn:
        raise AnsibleError("Under Mitogen, set ansible_connection to kubernetes.core.kubectl instead of kubectl.")


class Connection(internals.StatelessConnection):
    transport = "hawser.k8s.kubectl"
    has_pipelining = True
    connection_options = NotForMitogen()

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = False) -> tuple[int, bytes, bytes]:
        super().exec_command(cmd, in_data=in_data, sudoable=sudoable)
        Display().vvv(f"EXEC {cmd}", host=self.play_context.remote_addr)
        command = [self.play_context.executable or "/bin/sh", "-c", cmd]
        result = self._call(command=command, stdin=base64.b64encode(in_data or b""))
        return result["rc"], base64.b64decode(result["stdout"] or ""), base64.b64decode(result["stderr"] or "")

    def put_file(self, in_path: str, out_path: str) -> None:
        super().put_file(in_path, out_path)
        Display().vvv(f"PUT {in_path} TO {out_path}", host=self.play_context.remote_addr)
        if not os.path.exists(in_path):
            raise AnsibleFileNotFound(f"file or module does not exist: {in_path}")
        self._call(put=in_path, remote=os.path.join("/", out_path))

    def fetch_file(self, in_path: str, out_path: str) -> None:
        super().fetch_file(in_path, out_path)
        Display().vvv(f"FETCH {in_path} TO {out_path}", host=self.play_context.remote_addr)
        self._call(fetch=out_path, remote=os.path.join("/", in_path))

    def _call(self, **call: Any) -> dict[str, Any]:
        call["host"] = self.play_context.remote_addr
        # Ansible has already resolved each option from the host's variables and the environment. An unset option is
        # sent as "", so that the engine does not look it up again.
        args = {name: "" if value is None else value for name, value in self.get_options().items()}
        args["kubectl_local_env_vars"] = args["kubectl_local_env_vars"] or {}
        run = {"read_only": os.environ.get("HAWSER_READ_ONLY", "")} if internals.is_check_run() else {}
        request = engine.encode_request("connection", "kubectl", invoked_as="kubectl", args=args, call=call, run=run)
        result = engine.run("kubectl", request)
        if result.get("failed"):
            raise (AnsibleConnectionFailure if result.get("unreachable") else AnsibleError)(result["msg"])
        return result
