# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Builds the shell commands for a managed host that start or install the engine, and list or remove shadow folders."""

from __future__ import annotations

import shlex
from collections.abc import Mapping

MISSING_ENGINE_MARKER = "hawser-engine-missing-for"
SHADOW_LIST_MARKER = "hawser-survey"

# Runs %(body)s for each cache folder that the current user owns, after making it private to that user.
FOR_EACH_CACHE_FOLDER = """
for cache in "$HOME/.cache/hawser" "${TMPDIR:-/tmp}/hawser-$(id -u)" "/var/tmp/hawser-$(id -u)"; do
  case $cache in "$HOME"/.cache/*)
    [ -O "$HOME" ] && { [ -O "$HOME/.cache" ] || [ ! -e "$HOME/.cache" ]; } || continue;;
  esac;
  %(make)s
  [ -O "$cache" ] && [ ! -L "$cache" ] && chmod 700 "$cache" 2>/dev/null || continue;
  %(body)s
done;
"""

DETECT_PLATFORM = """
set -- $(uname -sm);
case $1 in Linux) system=linux;; Darwin) system=darwin;; *) system=$(echo "$1" | tr A-Z a-z);; esac;
case $2 in x86_64) machine=amd64;; aarch64) machine=arm64;; *) machine=$2;; esac;
"""

# An upload has a unique temporary name until its checksum is verified, so that parallel tasks cannot collide.
INSTALL_IN_CACHE = """
mkdir -p "$cache/%(digest)s" 2>/dev/null && [ -O "$cache/%(digest)s" ] || continue;
part=$(mktemp "$cache/%(digest)s/part.XXXXXX" 2>/dev/null) || continue;
chmod 700 "$part"; [ -x "$part" ] || { rm -f "$part"; continue; };
trap 'rm -f "$part"' EXIT; trap 'exit 1' HUP TERM PIPE;
cat %(upload)s > "$part" || exit 1;
sum=$(sha256sum < "$part" || shasum -a 256 < "$part" || openssl dgst -sha256 < "$part") 2>/dev/null;
case $sum in
  *%(digest)s*) mv -f "$part" "$cache/%(digest)s/%(binary)s"; exit;;
  "") echo "it has no sha256sum, shasum or openssl to check the copy with" >&2;;
  *) echo "the copy does not match its checksum" >&2;;
esac;
exit 1;
"""


def start_engine(
    binary: str, digests: Mapping[str, str], then: str, local_copy: str | None, drain: bool, first: str
) -> str:
    """Returns a command that runs `first`, finds the engine, and runs `then` with its path in $engine.

    If the host has no engine, the command prints MISSING_ENGINE_MARKER and the host's platform.
    """
    attempt = '[ -x "$engine" ] && serve;'
    cached = f'engine=$cache/$digest/{binary}; [ -O "$cache/$digest" ] && [ -O "$engine" ] && {attempt}'
    choices = " ".join(f"{shlex.quote(platform)}) digest={digest};;" for platform, digest in digests.items())
    return _command(
        first,
        f"serve() {{ {then}; }};",
        f"engine={shlex.quote(local_copy)}; {attempt}" if local_copy else "",
        DETECT_PLATFORM,
        f"case $system-$machine in {choices} *) digest=;; esac;",
        'if [ -n "$digest" ]; then',
        FOR_EACH_CACHE_FOLDER % {"make": "", "body": cached},
        f"else engine=$(PATH=$PATH:/usr/local/bin:$HOME/.local/bin; command -v {binary}); {attempt} fi;",
        "cat > /dev/null;" if drain else "",
        f"echo {MISSING_ENGINE_MARKER} $system-$machine",
    )


def install_engine(binary: str, digest: str, upload: str | None) -> str:
    """Returns a command that installs the engine from the file `upload`, or from standard input if that is None."""
    body = INSTALL_IN_CACHE % {"digest": digest, "binary": binary, "upload": shlex.quote(upload) if upload else ""}
    return _command(
        "umask 077;",
        FOR_EACH_CACHE_FOLDER % {"make": 'mkdir -p "$cache" 2>/dev/null;', "body": body},
        "" if upload else "cat > /dev/null;",
        'echo "this user can write and run programs in none of ~/.cache, /tmp and /var/tmp" >&2; exit 1',
    )


def list_shadows(temporary: str) -> str:
    """Returns a command that prints the user's ID, the temporary folder, and the shadow folders in it.

    Shadow folders that are more than a day old are printed a second time, with "./" in front.
    """
    return _command(
        f"cd {shlex.quote(temporary)} || exit;" if temporary else 'cd "${TMPDIR:-/tmp}" || exit;',
        f"echo {SHADOW_LIST_MARKER}; id -u; pwd -P; ls -1d hawser-shadow-* 2>/dev/null;",
        'find . ! -name . -prune -name "hawser-shadow-*" -mtime +0 2>/dev/null; exit 0',
    )


def remove_shadows(shadows: list[str]) -> str:
    """Returns a command that removes shadow folders, including any read-only folders inside them."""
    return _command(
        f"for shadow in {' '.join(map(shlex.quote, shadows))}; do",
        'rm -rf "$shadow" 2>/dev/null || { chmod -R u+rwX "$shadow"; rm -rf "$shadow"; }; done',
    )


def _command(*parts: str) -> str:
    # The script is joined into one line, because a login shell such as csh rejects a newline inside quotes.
    return "/bin/sh -c " + shlex.quote(" ".join(line.strip() for part in parts for line in part.splitlines()))
