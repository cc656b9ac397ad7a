# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

import subprocess
import sys

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: relay
author: The Hawser authors
short_description: Start the engine for a task that needs a Python module
description: Hawser's action plugin uses it for async, and where a connection cannot pipeline. It is not for playbooks.
options:
  command: {description: The shell command that starts the engine., type: str, required: true}
  request: {description: The task as the engine reads it., type: str, required: true}
"""


def main() -> None:
    module = AnsibleModule(
        argument_spec={"command": {"required": True}, "request": {"required": True, "no_log": True}},
        supports_check_mode=True,
    )
    # The engine stops when its parent process ends. `exec` replaces the shell, so that this module is that parent.
    command = "exec " + module.params["command"]
    request = module.params["request"].encode()
    # Mitogen replaces sys.stdout, so the engine's output must be captured and written there, not inherited.
    engine = subprocess.run(command, shell=True, input=request, capture_output=True, check=False)
    sys.stdout.write(engine.stdout.decode())
    sys.stderr.write(engine.stderr.decode(errors="replace"))
    sys.exit(engine.returncode)


if __name__ == "__main__":
    main()
