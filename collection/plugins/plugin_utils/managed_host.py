# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the engine through a task's connection, which is needed on a managed host, with become, and with async."""

from __future__ import annotations

import contextlib
import functools
import glob
import hashlib
import os
import shlex
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleError

from . import engine, host_scripts


def run(action: Any, name: str, request: bytes, task_vars: dict[str, Any], local: bool) -> dict[str, Any]:
    """Sends a task's request to the engine through the task's connection, and installs the engine there if needed."""
    binary = engine.binary_for(name)
    serve = _script(binary, 'exec "$engine" ansible', local, drain=True)
    if action.can_pipe_stdin() and not action.task.async_val:
        answer = _start(action, binary, serve, request)
        return engine.decode_result(answer["rc"], answer["stdout"], answer["stderr"])

    # Async tasks and connections without pipelining can only run Python modules, so a small module relays the request.
    _start(action, binary, _script(binary, "exit 0", local, drain=False), None)
    # The request already contains the environment. If it stayed on the task, Ansible would put it on the command line
    # of the module and of each async poll, where other users could read it.
    action.task.environment = []
    arguments = {"command": serve, "request": request.decode()}
    result: dict[str, Any] = action.run_module("hawser.k8s.internal.relay", arguments, task_vars)
    return result


def run_short_request(action: Any, name: str, request: bytes, needs: str) -> dict[str, Any]:
    """Sends a short request on the command line, which works with every connection. The request must hold no secret.

    If the folder `needs` does not exist on the host, the result is empty and no engine is started or installed.
    """
    binary = engine.binary_for(name)
    serve = f'{{ printf %s {shlex.quote(request.decode())} | "$engine" ansible; exit; }}'
    first = f"[ -d {shlex.quote(needs)} ] || {{ echo {{}}; exit; }};" if needs else ""
    answer = _start(action, binary, _script(binary, serve, action.is_local(), drain=False, first=first), None)
    return engine.decode_result(answer["rc"], answer["stdout"], answer["stderr"])


def _script(binary: str, then: str, local: bool, drain: bool, first: str = "") -> str:
    digests = {platform: digest for platform, (_, digest) in _builds(binary).items()}
    # On the controller, the engine needs no upload unless the become user cannot read it.
    local_copy = engine.find_binary(binary) if local else None
    return host_scripts.start_engine(binary, digests, then, local_copy, drain, first)


def _start(action: Any, binary: str, command: str, stdin: bytes | None) -> dict[str, Any]:
    answer: dict[str, Any] = action.run_command(command, stdin)
    if platform := _platform_without_engine(answer):
        _upload(action, binary, platform, _builds(binary), action.can_pipe_stdin())
        answer = action.run_command(command, stdin)
    return answer


def _platform_without_engine(answer: dict[str, Any]) -> str | None:
    """Returns the host's platform, such as linux-arm64, if the start script found no engine there, and otherwise
    None.
    """
    last = answer["stdout"][-200:].split()[-2:]
    return (
        str(last[1])
        if len(last) == 2 and last[0] == host_scripts.MISSING_ENGINE_MARKER and "}" not in last[1]
        else None
    )


@functools.cache
def _builds(binary: str) -> dict[str, tuple[str, str]]:
    """Returns the path and the checksum of each available build of a binary, by platform."""
    pattern = os.path.join(glob.escape(engine.ENGINES_FOLDER), "*", binary)
    paths = {os.path.basename(os.path.dirname(path)): path for path in glob.glob(pattern)}
    # A missing local build is not an error, because the managed host may have the engine on its PATH.
    with contextlib.suppress(AnsibleError):
        paths[engine.controller_platform()] = engine.find_binary(binary)
    return {platform: (path, _checksum(path)) for platform, path in paths.items()}


def _checksum(path: str) -> str:
    if os.path.exists(path + ".sha256"):
        with open(path + ".sha256", encoding="ascii") as recorded:
            return recorded.read().split()[0]
    with open(path, "rb") as file:
        return hashlib.sha256(file.read()).hexdigest()


def _upload(action: Any, binary: str, platform: str, builds: dict[str, tuple[str, str]], piped: bool) -> None:
    if platform not in builds:
        raise AnsibleActionFail(
            f"This host is {platform}, and there is no {binary} for it. Build one with "
            f"'make dist PLATFORMS={platform}', then either put hawser and hawser-helm on the host's PATH "
            f"or copy them to {os.path.join(engine.ENGINES_FOLDER, platform)} on the controller."
        )
    source, digest = builds[platform]
    if piped:  # Piping needs no temporary folder on the host, so it also works for a user without a home folder.
        with open(source, "rb") as file:
            answer = action.run_command(host_scripts.install_engine(binary, digest, None), file.read())
    else:
        upload = action.upload(source, binary)
        answer = action.run_command(host_scripts.install_engine(binary, digest, upload))
    if answer["rc"] != 0:
        reason = (answer["stderr"] + answer["stdout"]).strip()
        raise AnsibleActionFail(f"Cannot install {binary} on the managed host: {reason}")
