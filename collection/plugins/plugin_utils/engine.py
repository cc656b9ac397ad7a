# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the engine on the controller, and exchanges one request for one result with it."""

from __future__ import annotations

import datetime
import json
import os
import shutil
import subprocess
from collections.abc import Mapping, Set
from typing import Any

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from .catalog import SECOND_ENGINE, VERSION

ENGINES = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), "engines")
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def binary_for(plugin: str) -> str:
    return "hawser-helm" if plugin in SECOND_ENGINE else "hawser"


def platform_name(system: str, machine: str) -> str:
    return f"{system.lower()}-{ARCHITECTURES.get(machine, machine)}"


def own_platform() -> str:
    return platform_name(os.uname().sysname, os.uname().machine)


def find(binary: str) -> str:
    """Prefers the collection's own engine, whose version is sure to match, to one on PATH."""
    bundled = os.path.join(ENGINES, own_platform(), binary)
    if os.path.exists(bundled):
        return bundled
    if on_path := shutil.which("hawser"):
        beside = os.path.join(os.path.dirname(os.path.realpath(on_path)), binary)
        if os.path.exists(beside):
            return beside
    raise AnsibleError(
        f"The collection hawser.k8s has no {binary} for {own_platform()}, and none is on PATH. "
        "Put hawser and hawser-helm on PATH ('make install' does), "
        "or install the collection archive for this platform."
    )


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return list(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode()
    return str(value)  # A vault-encrypted string decrypts itself.


def to_json(value: object) -> str:
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise AnsibleError(f"A value cannot be written as JSON; put it in quotes: {error}") from error


def encode(kind: str, name: str, **request: Any) -> bytes:
    return to_json({"version": VERSION, "kind": kind, "name": name, **request}).encode()


def decode(code: int, stdout: str, stderr: str) -> dict[str, Any]:
    try:
        # The result is the last line; a login script may have printed others.
        result: dict[str, Any] = json.loads(stdout[stdout.rfind("\n", 0, -2) + 1 :])
    except ValueError:
        return {"failed": True, "msg": f"The Hawser engine ended with status {code} and no result: {stderr.strip()}"}
    if "credential plugin" in result.get("msg", "") and stderr.strip():
        result["msg"] += f"; it said: {stderr.strip()}"
    return result


def run(name: str, request: bytes, cwd: str | None = None) -> dict[str, Any]:
    command, pipe = [find(binary_for(name)), "ansible"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd) as process:
        try:
            stdout, stderr = process.communicate(request)
        except BaseException:  # A task timeout, or Ctrl-C.
            process.terminate()
            raise
    return decode(process.returncode, stdout.decode(), stderr.decode(errors="replace"))


def evaluate(kind: str, name: str, args: Mapping[str, Any], files: Mapping[str, str] | None = None) -> Any:
    """Runs a lookup or a filter."""
    result = run(name, encode(kind, name, invoked_as=name, args=args, files=files))
    for warning in result.get("warnings", ()):
        Display().warning(warning)
    if result.get("failed"):
        raise AnsibleError(result["msg"])
    return result["value"]
