# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Starts the engine, which is Hawser's Go binary, on the controller, and exchanges JSON requests and results with
it.
"""

from __future__ import annotations

import base64
import contextlib
import datetime
import gc
import json
import multiprocessing.util
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Set
from typing import Any

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from .catalog import HELM_BINARY_MODULES, VERSION
from .process_state import STATE

ENGINES_FOLDER = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), "engines")
PROGRESS_PREFIX = "progress "  # The engine starts a progress line with this prefix, to tell it from the result.
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def binary_for(plugin: str) -> str:
    """Returns the name of the binary that serves a plugin. Only hawser-helm links Helm's and kubectl's libraries."""
    return "hawser-helm" if plugin in (*HELM_BINARY_MODULES, "command", "module") else "hawser"


def platform_name(system: str, machine: str) -> str:
    return f"{system.lower()}-{ARCHITECTURES.get(machine, machine)}"


def controller_platform() -> str:
    return platform_name(os.uname().sysname, os.uname().machine)


def find_binary(binary: str) -> str:
    """Returns the path of a binary. The collection's own copy is preferred to PATH, because its version matches."""
    bundled = os.path.join(ENGINES_FOLDER, controller_platform(), binary)
    if os.path.exists(bundled):
        return bundled
    if on_path := shutil.which("hawser"):
        beside = os.path.join(os.path.dirname(os.path.realpath(on_path)), binary)
        if os.path.exists(beside):
            return beside
    raise AnsibleError(
        f"The collection hawser.k8s has no {binary} for {controller_platform()}, and none is on PATH. "
        "Put hawser and hawser-helm on PATH ('make install' does), "
        "or install the collection archive for this platform."
    )


def _to_json_value(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return list(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode()
    return str(value)  # A value from Ansible Vault is decrypted when it is converted to a string.


def to_json(value: object) -> str:
    try:
        return json.dumps(value, default=_to_json_value, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise AnsibleError(f"A value cannot be written as JSON; put it in quotes: {error}") from error


def encode_request(kind: str, name: str, **request: Any) -> bytes:
    return to_json({"version": VERSION, "kind": kind, "name": name, **request}).encode()


def decode_result(code: int, stdout: str, stderr: str) -> dict[str, Any]:
    """Parses an engine's output. If it holds no result, returns a failure with the exit code and standard error."""
    try:
        # The result is the last line. On a managed host, a login script may have printed other lines before it.
        result: dict[str, Any] = json.loads(stdout[stdout.rfind("\n", 0, -2) + 1 :])
    except ValueError:
        return {"failed": True, "msg": f"The Hawser engine ended with status {code} and no result: {stderr.strip()}"}
    # A kubeconfig's credential plugin explains its failure on the standard error that it shares with the engine.
    if stderr.strip() and unpack_run_updates(result).get("hawser_run", {}).get("exec_plugin_failed"):
        result["msg"] += f"; it said: {stderr.strip()}"
    return result


def unpack_run_updates(result: dict[str, Any]) -> dict[str, Any]:
    """Decodes a result's private `hawser_run` key in place. The engine sends it as base64 so that Ansible keeps it."""
    if isinstance(result.get("hawser_run"), str):
        result["hawser_run"] = json.loads(base64.b64decode(result["hawser_run"]))
    return result


def _reap(process: Any) -> None:
    """Waits for an engine to exit, so that it leaves no zombie in a container whose PID 1 does not reap orphans."""
    with contextlib.suppress(BrokenPipeError):
        process.stdin.close()
    with process.stdout:
        process.stdout.read()
    process.wait()


class EngineProcess:
    """A running engine. It answers one request after another, and exits when its standard input closes."""

    def __init__(self, binary: str, cwd: str | None) -> None:
        self._owner = os.getpid()
        self._environment: dict[str, str] | None = None
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (The file must stay open while the engine runs.)
        # Only a task's worker process is tuned, so that the setting ends with the task.
        if multiprocessing.parent_process():
            # Ansible copies a result several times, and with a large result the garbage collector would run again and
            # again.
            gc.set_threshold(max(gc.get_threshold()[0], 50_000))
        ansible = multiprocessing.parent_process() or multiprocessing.current_process()
        command, pipe = [find_binary(binary), "ansible", str(ansible.pid)], subprocess.PIPE
        self._process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._errors, cwd=cwd)
        self.close = multiprocessing.util.Finalize(self, _reap, [self._process], exitpriority=0)

    def can_serve(self, environment: Mapping[str, str]) -> bool:
        """Returns whether this process can take another request. A request with a different environment needs a new
        process, because Go reads some variables, such as HTTPS_PROXY, only once.
        """
        is_open = self._owner == os.getpid() and not self._process.stdin.closed and self._process.poll() is None
        return is_open and self._environment in (None, environment)

    def send_without_waiting(self, request: bytes) -> None:
        """Sends a request on which the engine works until it is terminated."""
        self._process.stdin.write(request + b"\n")
        self._process.stdin.flush()

    def terminate(self) -> None:
        self._process.terminate()
        self.close()

    def send(
        self, request: bytes, environment: Mapping[str, str], show: Callable[[str], None], last: bool
    ) -> dict[str, Any]:
        """Sends a request and returns its result.

        If the first request is also the `last`, the engine's input is closed at once, so that it exits while Ansible
        handles the result.
        """
        last = last and self._environment is None
        self._environment = dict(environment)
        start, process = self._errors.seek(0, os.SEEK_END), self._process
        try:
            # If the engine has already exited, its standard error is reported below.
            with contextlib.suppress(BrokenPipeError):
                process.stdin.write(request + b"\n")
                process.stdin.flush()
                if last:
                    process.stdin.close()
            while (line := process.stdout.readline().decode()).startswith(PROGRESS_PREFIX):
                show(line)
        except BaseException:  # The task has timed out, or the user has pressed Ctrl-C.
            self.terminate()
            raise
        self._errors.seek(start)
        return decode_result(0 if line else process.wait(), line, self._errors.read().decode(errors="replace"))


def prestart(name: str, cwd: str | None = None) -> None:
    """Starts an engine ahead of its first request, so that it boots while Python does other work."""
    key = (binary_for(name), cwd)
    if key not in STATE.engines and multiprocessing.parent_process():
        STATE.engines[key] = EngineProcess(*key)


def run(
    name: str,
    request: bytes,
    cwd: str | None = None,
    environment: Mapping[str, str] | None = None,
    show: Callable[[str], None] = print,
    last: bool = False,
) -> dict[str, Any]:
    """Sends a request to an engine, and keeps the engine for the task's other loop items, retries and lookups.

    Ansible starts a host's next task only when this worker has exited, and the worker waits for its engine. A caller
    that expects no further request passes `last`, so that the engine exits early. If another request does come, it
    gets a new engine.
    """
    key, environment = (binary_for(name), cwd), environment or {}
    engine = STATE.engines.pop(key, None)
    if engine is None or not engine.can_serve(environment):
        engine, last = EngineProcess(*key), last and engine is None
    result = engine.send(request, environment, show, last)
    # Helm's plugin commands keep global state, so an engine that has run them is not reused.
    if multiprocessing.parent_process() and not name.startswith("helm_plugin"):
        STATE.engines[key] = engine
    else:
        engine.close()
    return result


def close_all() -> None:
    """Waits for this process's engines to exit. It is for a process that ends without running Python's exit
    handlers.
    """
    for engine in STATE.engines.values():
        engine.close()


def run_lookup_or_filter(kind: str, name: str, args: Mapping[str, Any], last: bool = False, **request: Any) -> Any:
    """Runs a lookup or a filter in the engine, prints its warnings, and returns its value."""
    result = run(name, encode_request(kind, name, invoked_as=name, args=args, **request), last=last)
    for warning in result.get("warnings", ()):
        Display().warning(warning)
    if result.get("failed"):
        raise AnsibleError(result["msg"])
    return result["value"]
