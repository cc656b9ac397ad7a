# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Does the setup that every task needs, once for the whole run.

Ansible's main process imports this package while it reads a playbook, and forks a worker process for each task. The
workers inherit whatever is loaded here.
"""

import contextlib
import multiprocessing.util

import jinja2
from ansible.errors import AnsibleError

from ..plugin_utils import engine, internals
from . import run


def _start_engine(_: object) -> None:
    """Starts the engine as soon as Ansible forks a worker, so that it boots while Ansible prepares the task."""
    if expected := internals.predict_local_module():
        # The task will hit the same error when it calls the engine, and reports it then.
        with contextlib.suppress(AnsibleError, OSError):
            engine.prestart(*expected)


multiprocessing.util.register_after_fork(run, _start_engine)
# From ansible-core 2.19, Ansible loads the action plugin `normal` to check the arguments of Hawser's tasks.
internals.preload_plugins(action="ansible.legacy.normal", connection="local", shell="sh")
# Parsing an empty template makes Jinja compile its lexer, which each worker would otherwise do again.
jinja2.Environment(trim_blocks=True).parse("")
