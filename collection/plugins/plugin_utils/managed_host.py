# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the engine through a task's connection: on a managed host, under become, or asynchronously."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import os
import shlex
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleError

from . import engine

MISSING = "hawser-engine-missing-for"

# Sets $cache to a folder that only this user can write, if there is one or one can be made.
FIND_CACHE = """
for cache in "$HOME/.cache/hawser" "${TMPDIR:-/tmp}/hawser-$(id -u)" ""; do
  case "$cache" in "$HOME"/.cache/*) [ -O "$HOME" ] || continue;; "") break;; esac
  [ -d "$cache" ] || (umask 077; mkdir -p "$cache") 2>/dev/null
  [ -O "$cache" ] && [ ! -L "$cache" ] && chmod 700 "$cache" 2>/dev/null && break
done
"""

# Replaces the shell with the engine, or says which platform lacks it.
START = """
system=$(uname -s | tr A-Z a-z); machine=$(uname -m)
case $machine in x86_64) machine=amd64;; aarch64) machine=arm64;; esac
case $system-$machine in %(digests)s *) digest=;; esac
if [ -n "$digest" ]; then %(find_cache)s engine=$cache/$digest/%(binary)s
else engine=$(command -v %(binary)s); fi
[ -n "$engine" ] && [ -x "$engine" ] && %(then)s
%(drain)s echo %(missing)s $system-$machine
"""

# Each upload has its own name until it is whole and checked, so parallel forks cannot collide.
INSTALL = """
%(find_cache)s
[ -n "$cache" ] || { echo "neither the home folder nor the temporary folder is usable" >&2; exit 1; }
umask 077; mkdir -p "$cache/%(digest)s" && part=$(mktemp "$cache/%(digest)s/part.XXXXXX") || exit 1
trap 'rm -f "$part"' EXIT
cat %(upload)s > "$part" || exit 1
sum=$(sha256sum < "$part" || shasum -a 256 < "$part" || openssl dgst -sha256 < "$part") 2>/dev/null
case $sum in *%(digest)s*) ;; *) echo "the copy does not match its checksum" >&2; exit 1;; esac
chmod 700 "$part" && mv -f "$part" "$cache/%(digest)s/%(binary)s"
"""


def run(
    action: Any, name: str, request: bytes, task_vars: dict[str, Any], local: bool, path: str | None
) -> dict[str, Any]:
    binary, connection = engine.binary_for(name), action._connection
    builds = _builds(binary)

    def script(then: str, drain: str = "") -> str:
        digests = " ".join(f"{platform}) digest={digest};;" for platform, (_, digest) in builds.items())
        values = {"digests": digests, "find_cache": FIND_CACHE, "binary": binary, "missing": MISSING}
        start = START % {**values, "then": then, "drain": drain}
        if local:  # Usually the controller's own copy will do.
            start = f'engine={shlex.quote(engine.find(binary))}; [ -x "$engine" ] && {then}\n{start}'
        return "/bin/sh -c " + shlex.quote(f"PATH={shlex.quote(path)}\n{start}" if path else start)

    def start(command: str, stdin: bytes | None) -> dict[str, Any]:
        answer: dict[str, Any] = action._low_level_execute_command(command, in_data=stdin)
        last = answer["stdout"].split()[-2:] if len(answer["stdout"]) < 65536 else []
        if last[:1] == [MISSING]:
            _upload(action, binary, last[1], builds)
            answer = action._low_level_execute_command(command, in_data=stdin)
        return answer

    serve = script('exec "$engine" ansible', drain="cat > /dev/null;")
    needs_terminal = connection.become and connection.become.require_tty
    if not action._task.async_val and connection.has_pipelining and not needs_terminal:
        answer = start(serve, request)
        return engine.decode(answer["rc"], answer["stdout"], answer["stderr"])

    # Ansible's own machinery is needed, so a small Python module relays the request.
    start(script("exit 0"), None)
    environment, action._task.environment = action._task.environment, []  # It is in the request.
    try:
        result: dict[str, Any] = action._execute_module(
            module_name=f"hawser.k8s.{name}",
            module_args={"command": serve, "request": request.decode()},
            task_vars=task_vars,
            wrap_async=action._task.async_val and not connection.has_native_async,
        )
    finally:
        action._task.environment = environment
    return result


def _builds(binary: str) -> dict[str, tuple[str, str]]:
    """Returns the path and checksum of each build of a binary, by platform."""
    pattern = os.path.join(glob.escape(engine.ENGINES), "*", binary)
    paths = {os.path.basename(os.path.dirname(path)): path for path in glob.glob(pattern)}
    with contextlib.suppress(AnsibleError):  # The managed host may have its own.
        paths[engine.own_platform()] = engine.find(binary)
    return {platform: (path, _checksum(path)) for platform, path in paths.items()}


def _checksum(path: str) -> str:
    if os.path.exists(path + ".sha256"):
        with open(path + ".sha256", encoding="ascii") as recorded:
            return recorded.read().split()[0]
    with open(path, "rb") as file:
        return hashlib.sha256(file.read()).hexdigest()


def _upload(action: Any, binary: str, platform: str, builds: dict[str, tuple[str, str]]) -> None:
    if platform not in builds:
        raise AnsibleActionFail(
            f"This host is {platform}, and there is no {binary} for it. Build one with "
            f"'make dist PLATFORMS={platform}', then either put hawser and hawser-helm on the host's PATH "
            f"or copy them to {os.path.join(engine.ENGINES, platform)} on the controller."
        )
    source, digest = builds[platform]
    folder = action._connection._shell.tmpdir or action._make_tmp_path()
    upload = action._transfer_file(source, action._connection._shell.join_path(folder, binary))
    action._fixup_perms2((folder, upload), execute=False)
    script = INSTALL % {"find_cache": FIND_CACHE, "digest": digest, "binary": binary, "upload": shlex.quote(upload)}
    answer = action._low_level_execute_command("/bin/sh -c " + shlex.quote(script))
    if answer["rc"] != 0:
        reason = (answer["stderr"] + answer["stdout"]).strip()
        raise AnsibleActionFail(f"Cannot install {binary} on the managed host: {reason}")
