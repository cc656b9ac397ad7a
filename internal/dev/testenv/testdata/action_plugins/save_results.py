"""Writes `content` to `dest`. Ansible's copy would run two modules, which doubles the time of a short playbook."""

from pathlib import Path

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        Path(self._task.args["dest"]).write_text(self._task.args["content"], encoding="utf-8")
        return {}
