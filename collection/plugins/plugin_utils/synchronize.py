# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Redirects ansible.posix.synchronize in a preview, so that it copies between the shadow folders of its two hosts."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from .file_modules import ModuleCall, name_of_option
from .shadow import CannotShadowError, Shadow

MODULE = "ansible.posix.synchronize"
KNOWN_OPTIONS = (
    "src dest dest_port mode archive checksum compress existing_only delete dirs recursive links copy_links perms "
    "times owner group rsync_timeout set_remote_user use_ssh_args ssh_connection_multiplexing rsync_opts partial "
    "verify_host private_key delay_updates quiet"
)
# The rsync options that are safe in a preview, because they only choose which files and attributes are copied.
SAFE_RSYNC_OPTION = re.compile(
    r"--(exclude|include|chmod|chown|bwlimit|timeout|max-size|min-size)[= ].*|--(exclude|include|delete(-\w+)?"
    r"|checksum|size-only|update|ignore-existing|ignore-times|omit-dir-times|prune-empty-dirs|cvs-exclude|numeric-ids"
    r"|no-(motd|perms|owner|group|times)|verbose|quiet|progress|stats|human-readable)|-[avqzrcuhCO]+"
)
HOST_AND_PATH = re.compile(r"((?:\[[^]]*\]|[^/:]*):)?(.*)", re.DOTALL)


def require_redirectable(args: dict[str, object]) -> None:
    """Raises CannotShadowError unless the task can be redirected.

    It needs the task's original arguments, before the synchronize action adds a host name to src or dest.
    """
    if unknown := sorted(
        name for name, value in args.items() if name not in KNOWN_OPTIONS.split() and value is not None
    ):
        raise CannotShadowError(f"its option {unknown[0]} cannot be shadowed")
    options = args.get("rsync_opts") or []
    for option in options if isinstance(options, list) else str(options).split(","):
        if not SAFE_RSYNC_OPTION.fullmatch(str(option).strip()):
            raise CannotShadowError(f"it is not known what {name_of_option(option)} in rsync_opts writes")
    if any(re.search(r"[:*?\[]", str(args.get(name))) for name in ("src", "dest")):
        raise CannotShadowError("its src or dest names a host of its own, or has a wildcard")


def redirect_arguments(call: ModuleCall, shadow_of: Callable[[bool], Shadow]) -> None:
    """Redirects src and dest. `shadow_of(is_remote)` returns the shadow folder on either end of rsync's connection."""
    source_host, source = _split(call.args["src"])
    dest_host, dest = _split(call.args["dest"])
    reader, writing = shadow_of(bool(source_host)), ModuleCall(shadow_of(bool(dest_host)), *call[1:])
    located = reader.path("read" if call.bool_option("copy_links") else "read with links", source)
    takes_content = os.path.basename(source) in ("", ".")
    if not takes_content and os.path.basename(located) != os.path.basename(source):
        raise CannotShadowError(f"{source} is a link to a folder that the preview has changed")
    call.args.update({"src": source_host + located, "dest": dest})
    if not takes_content:
        writing.redirect("tree", "dest", inside=os.path.basename(source))
    elif call.bool_option("delete") or "--delete" in str(call.args.get("rsync_opts")):
        writing.redirect("tree", "dest")
    else:
        writing.redirect_folder("dest", reader.resolve_one("names", source)["paths"] or [], True)
    call.args["dest"] = dest_host + call.args["dest"]


def _split(path: str) -> tuple[str, str]:
    match = HOST_AND_PATH.fullmatch(path)
    return (match[1] or "", match[2]) if match else ("", path)
