# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ansible's main process imports this package while it reads a playbook, and each task is a fork of
that process. So what is done here is done once, where otherwise every task would do it again."""

import gc

import jinja2
from ansible.plugins.loader import action_loader, connection_loader, shell_loader

from . import run  # noqa: F401

action_loader.get("ansible.legacy.normal", class_only=True)  # Ansible checks our tasks' arguments with it.
connection_loader.get("local", class_only=True)
shell_loader.get("sh", class_only=True)
jinja2.Environment(trim_blocks=True).parse("")  # Compiles the regular expressions that read a template.

# Ansible copies a result several times, and Python's collector would walk a large one again and again.
gc.set_threshold(max(gc.get_threshold()[0], 50_000))
