# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The code of every Hawser module when it is run as an ordinary Python module.

Tasks normally go to Hawser's action plugin and never get here. The Python modules exist for ansible-lint, and for
other action plugins that run a module by name.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from typing import Any

from ansible.module_utils import basic

from .installed import ENGINES, VERSION


def run(name: str, binary: str, options: dict[str, Any]) -> None:
    module = basic.AnsibleModule(argument_spec=options, supports_check_mode=True)
    if module.params.get("template") is not None:
        module.fail_json(msg="template works only in a task of its own. Render it first, and pass it as definition.")
    path = _find(binary)
    if not path:
        module.fail_json(
            msg=f"An action plugin runs the module {name} by name, which needs {binary} on this host. "
            f"Put hawser and hawser-helm {VERSION} on its PATH, or delegate the task to localhost."
        )
        return
    request = {
        "version": VERSION,
        "kind": "module",
        "name": name,
        "invoked_as": name,
        "args": _without_aliases(module.params, options),
        "check": module.check_mode,
        "diff": getattr(module, "_diff", False),
    }
    engine = subprocess.run([path, "ansible"], input=json.dumps(request).encode(), capture_output=True, check=False)
    if engine.returncode != 0:
        said = engine.stderr.decode(errors="replace").strip()
        module.fail_json(msg=f"The Hawser engine ended with status {engine.returncode} and no result: {said}")
    result = json.loads(engine.stdout)
    result.pop("hawser_run", None)  # This key is meant for Hawser's action plugin, not for the user.
    for warning in result.pop("warnings", ()):
        module.warn(warning)
    finish = module.fail_json if result.get("failed") else module.exit_json
    finish(**result)


def _find(binary: str) -> str | None:
    bundled = os.path.join(ENGINES, binary)
    # ENGINES is a folder on the controller. On a managed host another user could own that path, so the binary is
    # trusted only if it belongs to root or to the current user.
    if ENGINES and os.access(bundled, os.X_OK) and os.stat(bundled).st_uid in (0, os.getuid()):
        return bundled
    folders = [os.environ.get("PATH", os.defpath), "/usr/local/bin", os.path.expanduser("~/.local/bin")]
    return shutil.which(binary, path=os.pathsep.join(folders))


def _without_aliases(value: Any, options: dict[str, Any] | None) -> Any:
    """Keeps only the canonical name of each option, because AnsibleModule.params also contains the alias used."""
    if options is None or value is None:
        return value
    if isinstance(value, list):
        return [_without_aliases(item, options) for item in value]
    given = (name for name in options if value.get(name) is not None)
    return {name: _without_aliases(value[name], options[name].get("options")) for name in given}
