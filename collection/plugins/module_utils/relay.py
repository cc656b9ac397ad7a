# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The body of every module. Only async, and become methods that need a terminal, come this way."""

from __future__ import annotations

import subprocess
import sys

from ansible.module_utils.basic import AnsibleModule


def main() -> None:
    module = AnsibleModule(
        argument_spec={"command": {"required": True}, "request": {"required": True, "no_log": True}},
        supports_check_mode=True,
    )
    request = module.params["request"].encode()
    # exec leaves no shell between this process and the engine, which stops when its parent does.
    sys.exit(subprocess.run("exec " + module.params["command"], shell=True, input=request, check=False).returncode)
