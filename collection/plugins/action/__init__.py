# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ansible's main process imports this package while it reads a playbook, and each task is a fork of
that process. So what is done here is done once, where otherwise every task would do it again."""

import contextlib
import multiprocessing.util

import jinja2
from ansible.errors import AnsibleError

from ..plugin_utils import engine, internals
from . import run


def _start_engine(_: object) -> None:
    """Ansible takes longer to prepare a task than an engine takes to start, so the two go side by side."""
    if expected := internals.expected_module():
        with contextlib.suppress(AnsibleError, OSError):  # The task meets it again, and reports it.
            engine.start(*expected)


multiprocessing.util.register_after_fork(run, _start_engine)
# From 2.19, Ansible checks our tasks' arguments with the action `normal`.
internals.preload(action="ansible.legacy.normal", connection="local", shell="sh")
jinja2.Environment(trim_blocks=True).parse("")  # Compiles the regular expressions that read a template.
