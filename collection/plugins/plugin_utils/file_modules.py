# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Rewrites the arguments of Ansible's file modules, so that in a preview they write only into the shadow folder.

The shadow folder is a temporary copy of the paths that the preview changes. Each function here edits one module's
arguments in place, or raises CannotShadowError. An argument that is not listed for its module raises it too, because
a later ansible-core could add an option that writes somewhere else.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from ansible.module_utils.parsing.convert_bool import boolean

from .shadow import Shadow, Unsafe

Args = dict[str, Any]

ATTRIBUTES = ("mode", "owner", "group")
# The options that all file modules share. The SELinux options are left out because labels depend on the real path, and
# `attributes` because an immutable file could not be removed from the shadow folder.
COMMON = "mode owner group unsafe_writes follow backup validate _original_basename"
ARCHIVE_OPTION = re.compile(
    r"--(strip(-components)?|transform|xform|exclude|wildcards|no-anchored|no-same-(owner|permissions)"
    r"|show-(stored|transformed)-names)([= ].*)?|-j|[^-].*"
)
# These git settings are passed in the environment. They stop git from running hooks and background jobs, and from
# saving the password of a URL with the user's credential helper.
NO_HOOKS = "'core.hooksPath=/dev/null' 'core.fsmonitor=false' 'gc.auto=0' 'maintenance.auto=false'"
NO_HELPER = "'credential.helper='"
# The environment for git in check mode, where `git status` would otherwise rewrite the repository's index.
GIT_ONLY_LOOKS = {"GIT_OPTIONAL_LOCKS": "0", "GIT_CONFIG_PARAMETERS": NO_HOOKS}
GIT_PLACES = re.compile(r"GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|CONFIG_PARAMETERS|TRACE\w*)")


class Call(NamedTuple):
    """One call of a file module, whose arguments are being redirected into the shadow folder."""

    shadow: Shadow
    args: Args
    environment: dict[str, str]  # The task's environment. Variables that are added here are set for the module.
    run: Callable[[Args], Args]  # Runs the module at once, outside check mode, with the given arguments.

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.args.get(name)
        return default if value is None else bool(boolean(value, strict=False))

    def move(self, use: str, *names: str, inside: str = "") -> None:
        """Replaces the path in an option with its path in the shadow folder. `names` are the option and its aliases."""
        for name in names:
            if self.args.get(name) is not None:
                self.args[name] = self.shadow.path(use, self.args[name], inside)

    def first(self, *names: str) -> str:
        return next((str(self.args[name]) for name in reversed(names) if self.args.get(name) is not None), "")

    def sets_attributes(self) -> bool:
        return any(self.args.get(name) is not None for name in ATTRIBUTES)

    def move_folder(self, name: str, entries: list[str], sets_attributes: bool) -> None:
        """Redirects a destination folder, but copies only the entries that will be written into the shadow folder,
        because the destination may be as large as /tmp.
        """
        for answer in self.shadow.ask("tree", *(os.path.join(self.args[name], entry) for entry in entries)):
            if answer["unsafe"]:
                raise Unsafe(answer["unsafe"])
        self.move("file" if sets_attributes else "folder", name)


def _tempfile(call: Call) -> None:
    if "/" in f"{call.args.get('prefix')}{call.args.get('suffix')}":
        raise Unsafe("its prefix or suffix names a folder")
    if call.args.get("path") is None:
        call.args["path"] = call.shadow.path("temporary folder", "")
    else:
        call.move("folder", "path")


def _copy(call: Call) -> None:
    source = call.first("src")
    if call.flag("remote_src") and call.shadow.one("stat", source)["stat"].get("isdir"):
        entries = call.shadow.one("names", source)["paths"] or [] if source.endswith("/") else [_name_of(source)]
        call.move("read" if call.flag("local_follow", True) else "read with links", "src")
        if not source.endswith("/") and _name_of(call.args["src"]) != _name_of(source):
            raise Unsafe(f"{source} is a link to a folder that the preview has changed")
        call.move_folder("dest", entries, call.sets_attributes())
        return
    if call.flag("remote_src"):
        call.move("read", "src")
    call.move("file", "dest", inside=call.first("_original_basename") or _name_of(source))


def _name_of(path: str) -> str:
    return os.path.basename(path.rstrip("/"))


def _file(call: Call) -> None:
    names, state = ("path", "dest", "name"), call.args.get("state")
    if state == "hard":
        raise Unsafe("a hard link would share the user's file")
    if state == "link" and call.args.get("src") is not None:
        _link(call, names)
    elif state == "absent":
        call.move("removal", *names)
    elif call.args.pop("src", None) is not None and state is None and _is_link(call, call.first(*names)):
        raise Unsafe("it changes a link without state: link")
    elif call.flag("recurse"):
        call.move("tree", *names)
    else:
        call.move("file", *names, inside=call.first("_original_basename"))


def _is_link(call: Call, path: str) -> bool:
    return bool(call.shadow.one("stat link", path)["stat"].get("islnk"))


def _link(call: Call, names: tuple[str, ...]) -> None:
    """Redirects `state: link`, so that the new link points into the shadow folder too.

    The link's target is copied there only if the task sets a mode or an owner, which Ansible applies to the target.
    """
    path, source = call.first(*names), call.shadow.ask("locate link", call.args["src"])[0]["given"]
    target = os.path.join(os.path.dirname(path), source)
    if call.sets_attributes():
        call.shadow.path("file", target)
    elif call.shadow.one("stat", target)["stat"]["exists"]:
        present = call.shadow.one("stat link", path)["stat"]
        call.args.update({"follow": False, "force": call.flag("force") or not present["exists"] or present["islnk"]})
    call.args["src"] = f"{call.shadow.place.dir}/files{source}" if os.path.isabs(source) else source
    call.move("link", *names)


def _edit(call: Call) -> None:
    call.move("file", "path", "dest", "destfile", "name")


def _assemble(call: Call) -> None:
    call.move("read", "src")
    call.move("file", "dest")


def _get_url(call: Call) -> None:
    url = urlsplit(call.first("url"))
    if url.scheme == "file" and call.shadow.holds(source := call.shadow.path("read", unquote(url.path))):
        call.args["url"] = "file://" + source
    call.args.pop("tmp_dest", None)
    call.move("locate", "client_cert", "client_key", "ca_path")
    if call.shadow.one("stat", call.first("dest"))["stat"].get("isdir"):
        # A download into a folder is made twice. The server can choose the file's name, so a first download into a
        # scratch folder shows which file the real download will write.
        trial = call.run(_without_attributes(call.args) | {"dest": call.shadow.path("scratch", "")})
        call.move("file", "dest", inside=_name_of(url.path if trial.get("failed") else trial["dest"]) or "index.html")
    else:
        call.move("file", "dest")


def name_of_option(option: Any) -> str:
    """Returns the name of a command-line option without its value, which may be a secret."""
    return re.split(r"[= ]", str(option).strip())[0]


def _without_attributes(args: Args) -> Args:
    return {name: value for name, value in args.items() if name not in ATTRIBUTES}


def _unarchive(call: Call) -> None:
    options = call.args.get("extra_opts") or []
    for option in str(options).split(",") if not isinstance(options, list) else options:
        if not ARCHIVE_OPTION.fullmatch(str(option).strip()):
            raise Unsafe(f"it is not known what {name_of_option(option)} in extra_opts writes")
    if call.flag("remote_src") and "://" not in call.first("src"):
        call.move("read", "src")
    # The archive is unpacked twice. The first extraction, into a scratch folder, shows which files the archive writes,
    # and whether it has links that lead out of the destination.
    scratch = call.shadow.path("scratch", "")
    if call.run(_without_attributes(call.args) | {"dest": scratch}).get("failed"):
        # The module's own message is not passed on, because it may quote a URL that contains a token.
        raise Unsafe("its archive cannot be unpacked")
    counted = len(call.shadow.written)
    call.shadow.path("tree", scratch)
    del call.shadow.written[counted:]
    call.move_folder("dest", call.shadow.one("names", scratch)["paths"] or [], False)


def _git(call: Call) -> None:
    if names := sorted(filter(GIT_PLACES.fullmatch, call.environment)):
        raise Unsafe(f"its environment sets {names[0]}")
    repository = call.first("repo", "name")
    call.environment["GIT_CONFIG_PARAMETERS"] = NO_HOOKS + (f" {NO_HELPER}" if urlsplit(repository).password else "")
    if repository.startswith(("/", "~", "file://")):
        if call.shadow.holds(source := call.shadow.path("read with links", repository.removeprefix("file://"))):
            call.args.pop("name", None)
            call.args["repo"] = source
    elif repository.startswith("ssh://") or "://" not in repository:
        options = f"{call.first('ssh_opts')} -o UpdateHostKeys=no"
        if call.flag("accept_hostkey") or call.flag("accept_newhostkey") or "StrictHostKeyChecking" in options:
            counted = len(call.shadow.written)
            options += f" -o UserKnownHostsFile={call.shadow.path('file', '~/.ssh/known_hosts')}"
            del call.shadow.written[counted:]
        call.args["ssh_opts"] = options.strip()
    call.move("locate", "key_file")
    call.move("checkout", "dest")


class Writer(NamedTuple):
    prepare: Callable[[Call], None]
    arguments: str


URL_OPTIONS = "validate_certs client_cert client_key ca_path url_username url_password username password use_proxy"
EDITED = "path dest destfile name encoding"

WRITERS = {
    "tempfile": Writer(_tempfile, "state path prefix suffix"),
    "copy": Writer(_copy, "src dest content force directory_mode remote_src local_follow checksum decrypt"),
    "file": Writer(
        _file,
        "path dest name state src recurse force access_time access_time_format modification_time "
        "modification_time_format",
    ),
    "lineinfile": Writer(
        _edit,
        f"{EDITED} state regexp regex search_string line value insertafter insertbefore backrefs create firstmatch",
    ),
    "blockinfile": Writer(
        _edit,
        f"{EDITED} state marker marker_begin marker_end block content insertafter insertbefore create append_newline "
        "prepend_newline",
    ),
    "replace": Writer(_edit, f"{EDITED} regexp replace after before"),
    "assemble": Writer(_assemble, "src dest delimiter regexp remote_src ignore_hidden decrypt"),
    "get_url": Writer(
        _get_url,
        f"{URL_OPTIONS} url dest force checksum timeout headers tmp_dest http_agent force_basic_auth use_gssapi "
        "unredirected_headers decompress ciphers use_netrc",
    ),
    "unarchive": Writer(
        _unarchive,
        "src dest remote_src copy creates list_files keep_newer exclude include extra_opts validate_certs decrypt "
        "io_buffer_size",
    ),
    "git": Writer(
        _git,
        "repo name dest version remote refspec force depth clone update verify_commit gpg_allowlist gpg_whitelist "
        "accept_hostkey accept_newhostkey key_file ssh_opts bare recursive single_branch track_submodules umask",
    ),
}


def prepare(module: str, call: Call) -> None:
    writer = WRITERS[module]
    known = f"{COMMON} {writer.arguments}".split()
    if unknown := sorted(name for name, value in call.args.items() if name not in known and value is not None):
        raise Unsafe(f"its option {unknown[0]} cannot be shadowed")
    writer.prepare(call)
