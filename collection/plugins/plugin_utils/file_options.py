# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the files that a task's options name on the controller, and decrypts those that Ansible Vault protects."""

from __future__ import annotations

import base64
import os
from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleError

from . import internals

FILE_OPTIONS = (
    "src",
    "kubeconfig",
    "kubeconfig_path",
    "ca_cert",
    "ssl_ca_cert",
    "client_cert",
    "cert_file",
    "client_key",
    "key_file",
)
VAULT_HEADER = b"$ANSIBLE_VAULT;"


def resolve_file_options(
    args: dict[str, Any], loader: Any, search: Callable[[str], str] = os.path.expanduser
) -> dict[str, str]:
    """Replaces each path in `args` with the path at which the file is found.

    Returns the decrypted content of each vault-encrypted file in base64, by path.
    """
    decrypted = {}
    for option in FILE_OPTIONS:
        value = args.get(option)
        if not isinstance(value, str) or not value or "://" in value or "\n" in value:
            continue
        several = option.startswith("kubeconfig") and not os.path.exists(value)
        paths = [_find_or_keep(path, search) for path in (value.split(os.pathsep) if several else [value]) if path]
        args[option] = os.pathsep.join(paths)
        for path in paths:
            inside = [entry.path for entry in os.scandir(path)] if os.access(path + "/.", os.R_OK) else [path]
            for file in filter(_is_encrypted, inside):
                decrypted[os.path.normpath(file)] = _decrypted(file, loader)
    values_files = args.get("values_files") or []
    for name in values_files if isinstance(values_files, list) else [values_files]:
        file = os.path.join(loader.get_basedir(), os.path.expanduser(str(name)))
        if _is_encrypted(file):
            decrypted[str(name)] = _decrypted(file, loader)
    return decrypted


def resolve_upload(args: dict[str, Any], loader: Any, search: Callable[[str], str]) -> dict[str, str]:
    """Resolves the local_path of a k8s_cp upload, and returns its content in base64 if it is vault-encrypted.

    A folder keeps its trailing slash, and the files in it are not decrypted.
    """
    given = args.get("local_path")
    if not isinstance(given, str) or not given or args.get("state") == "from_pod":
        return {}
    path = _find_or_keep(given, search)
    args["local_path"] = os.path.join(path, "") if os.path.basename(given) in ("", ".", "..") else path
    return {path: _decrypted(path, loader)} if _is_encrypted(path) else {}


def _decrypted(path: str, loader: Any) -> str:
    return base64.b64encode(internals.read_decrypted(loader, path)).decode()


def _find_or_keep(path: str, search: Callable[[str], str]) -> str:
    try:
        return os.path.normpath(path if os.path.isabs(path) else search(path))
    except AnsibleError:
        return path  # The engine reports a missing file. With become, it may find a file that this user cannot see.


def _is_encrypted(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(VAULT_HEADER)) == VAULT_HEADER
