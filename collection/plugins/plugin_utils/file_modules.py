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

from .shadow import CannotShadowError, Shadow

Args = dict[str, Any]

ATTRIBUTE_OPTIONS = ("mode", "owner", "group")
# The options that all file modules share. The SELinux options are left out because labels depend on the real path, and
# `attributes` because an immutable file could not be removed from the shadow folder.
COMMON_OPTIONS = "mode owner group unsafe_writes follow backup validate _original_basename"
SAFE_ARCHIVE_OPTION = re.compile(
    r"--(strip(-components)?|transform|xform|exclude|wildcards|no-anchored|no-same-(owner|permissions)"
    r"|show-(stored|transformed)-names)([= ].*)?|-j|[^-].*"
)
# These git settings are passed in the environment. They stop git from running hooks and background jobs, and from
# saving the password of a URL with the user's credential helper.
GIT_NO_HOOKS = "'core.hooksPath=/dev/null' 'core.fsmonitor=false' 'gc.auto=0' 'maintenance.auto=false'"
GIT_NO_CREDENTIAL_HELPER = "'credential.helper='"
# The environment for git in check mode, where `git status` would otherwise rewrite the repository's index.
GIT_READ_ONLY_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_CONFIG_PARAMETERS": GIT_NO_HOOKS}
UNSAFE_GIT_VARIABLE = re.compile(
    r"GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|CONFIG_PARAMETERS|TRACE\w*)"
)


class ModuleCall(NamedTuple):
    """One call of a file module, whose arguments are being redirected into the shadow folder."""

    shadow: Shadow
    args: Args
    environment: dict[str, str]  # The task's environment. Variables that are added here are set for the module.
    run: Callable[[Args], Args]  # Runs the module at once, outside check mode, with the given arguments.

    def bool_option(self, name: str, default: bool = False) -> bool:
        value = self.args.get(name)
        return default if value is None else bool(boolean(value, strict=False))

    def redirect(self, use: str, *names: str, inside: str = "") -> None:
        """Replaces the path in an option with its path in the shadow folder. `names` are the option and its aliases."""
        for name in names:
            if self.args.get(name) is not None:
                self.args[name] = self.shadow.path(use, self.args[name], inside)

    def last_given(self, *names: str) -> str:
        """Returns the value of an option that has several names. As in Ansible, a later alias overrides an earlier
        name.
        """
        return next((str(self.args[name]) for name in reversed(names) if self.args.get(name) is not None), "")

    def sets_attributes(self) -> bool:
        return any(self.args.get(name) is not None for name in ATTRIBUTE_OPTIONS)

    def redirect_folder(self, name: str, entries: list[str], sets_attributes: bool) -> None:
        """Redirects a destination folder, but copies only the entries that will be written into the shadow folder,
        because the destination may be as large as /tmp.
        """
        for answer in self.shadow.resolve("tree", *(os.path.join(self.args[name], entry) for entry in entries)):
            if answer["unsafe"]:
                raise CannotShadowError(answer["unsafe"])
        self.redirect("file" if sets_attributes else "folder", name)


def _tempfile(call: ModuleCall) -> None:
    if "/" in f"{call.args.get('prefix')}{call.args.get('suffix')}":
        raise CannotShadowError("its prefix or suffix names a folder")
    if call.args.get("path") is None:
        call.args["path"] = call.shadow.path("temporary folder", "")
    else:
        call.redirect("folder", "path")


def _copy(call: ModuleCall) -> None:
    source = call.last_given("src")
    if call.bool_option("remote_src") and call.shadow.resolve_one("stat", source)["stat"].get("isdir"):
        entries = (
            call.shadow.resolve_one("names", source)["paths"] or [] if source.endswith("/") else [_name_of(source)]
        )
        call.redirect("read" if call.bool_option("local_follow", True) else "read with links", "src")
        if not source.endswith("/") and _name_of(call.args["src"]) != _name_of(source):
            raise CannotShadowError(f"{source} is a link to a folder that the preview has changed")
        call.redirect_folder("dest", entries, call.sets_attributes())
        return
    if call.bool_option("remote_src"):
        call.redirect("read", "src")
    call.redirect("file", "dest", inside=call.last_given("_original_basename") or _name_of(source))


def _name_of(path: str) -> str:
    return os.path.basename(path.rstrip("/"))


def _file(call: ModuleCall) -> None:
    names, state = ("path", "dest", "name"), call.args.get("state")
    if state == "hard":
        raise CannotShadowError("a hard link would share the user's file")
    if state == "link" and call.args.get("src") is not None:
        _link(call, names)
    elif state == "absent":
        call.redirect("removal", *names)
    elif call.args.pop("src", None) is not None and state is None and _is_link(call, call.last_given(*names)):
        raise CannotShadowError("it changes a link without state: link")
    elif call.bool_option("recurse"):
        call.redirect("tree", *names)
    else:
        call.redirect("file", *names, inside=call.last_given("_original_basename"))


def _is_link(call: ModuleCall, path: str) -> bool:
    return bool(call.shadow.resolve_one("stat link", path)["stat"].get("islnk"))


def _link(call: ModuleCall, names: tuple[str, ...]) -> None:
    """Redirects `state: link`, so that the new link points into the shadow folder too.

    The link's target is copied there only if the task sets a mode or an owner, which Ansible applies to the target.
    """
    path, source = call.last_given(*names), call.shadow.resolve("locate link", call.args["src"])[0]["given"]
    target = os.path.join(os.path.dirname(path), source)
    if call.sets_attributes():
        call.shadow.path("file", target)
    elif call.shadow.resolve_one("stat", target)["stat"]["exists"]:
        present = call.shadow.resolve_one("stat link", path)["stat"]
        call.args.update(
            {"follow": False, "force": call.bool_option("force") or not present["exists"] or present["islnk"]}
        )
    call.args["src"] = f"{call.shadow.shadow_folder.dir}/files{source}" if os.path.isabs(source) else source
    call.redirect("link", *names)


def _edit(call: ModuleCall) -> None:
    call.redirect("file", "path", "dest", "destfile", "name")


def _assemble(call: ModuleCall) -> None:
    call.redirect("read", "src")
    call.redirect("file", "dest")


def _get_url(call: ModuleCall) -> None:
    url = urlsplit(call.last_given("url"))
    if url.scheme == "file" and call.shadow.contains(source := call.shadow.path("read", unquote(url.path))):
        call.args["url"] = "file://" + source
    call.args.pop("tmp_dest", None)
    call.redirect("locate", "client_cert", "client_key", "ca_path")
    if call.shadow.resolve_one("stat", call.last_given("dest"))["stat"].get("isdir"):
        # A download into a folder is made twice. The server can choose the file's name, so a first download into a
        # scratch folder shows which file the real download will write.
        trial = call.run(_without_attributes(call.args) | {"dest": call.shadow.path("scratch", "")})
        call.redirect(
            "file", "dest", inside=_name_of(url.path if trial.get("failed") else trial["dest"]) or "index.html"
        )
    else:
        call.redirect("file", "dest")


def name_of_option(option: Any) -> str:
    """Returns the name of a command-line option without its value, which may be a secret."""
    return re.split(r"[= ]", str(option).strip())[0]


def _without_attributes(args: Args) -> Args:
    return {name: value for name, value in args.items() if name not in ATTRIBUTE_OPTIONS}


def _unarchive(call: ModuleCall) -> None:
    options = call.args.get("extra_opts") or []
    for option in str(options).split(",") if not isinstance(options, list) else options:
        if not SAFE_ARCHIVE_OPTION.fullmatch(str(option).strip()):
            raise CannotShadowError(f"it is not known what {name_of_option(option)} in extra_opts writes")
    if call.bool_option("remote_src") and "://" not in call.last_given("src"):
        call.redirect("read", "src")
    # The archive is unpacked twice. The first extraction, into a scratch folder, shows which files the archive writes,
    # and whether it has links that lead out of the destination.
    scratch = call.shadow.path("scratch", "")
    if call.run(_without_attributes(call.args) | {"dest": scratch}).get("failed"):
        # The module's own message is not passed on, because it may quote a URL that contains a token.
        raise CannotShadowError("its archive cannot be unpacked")
    counted = len(call.shadow.written)
    call.shadow.path("tree", scratch)
    del call.shadow.written[counted:]
    call.redirect_folder("dest", call.shadow.resolve_one("names", scratch)["paths"] or [], False)


def _git(call: ModuleCall) -> None:
    if names := sorted(filter(UNSAFE_GIT_VARIABLE.fullmatch, call.environment)):
        raise CannotShadowError(f"its environment sets {names[0]}")
    repository = call.last_given("repo", "name")
    call.environment["GIT_CONFIG_PARAMETERS"] = GIT_NO_HOOKS + (
        f" {GIT_NO_CREDENTIAL_HELPER}" if urlsplit(repository).password else ""
    )
    if repository.startswith(("/", "~", "file://")):
        if call.shadow.contains(source := call.shadow.path("read with links", repository.removeprefix("file://"))):
            call.args.pop("name", None)
            call.args["repo"] = source
    elif repository.startswith("ssh://") or "://" not in repository:
        options = f"{call.last_given('ssh_opts')} -o UpdateHostKeys=no"
        if (
            call.bool_option("accept_hostkey")
            or call.bool_option("accept_newhostkey")
            or "StrictHostKeyChecking" in options
        ):
            counted = len(call.shadow.written)
            options += f" -o UserKnownHostsFile={call.shadow.path('file', '~/.ssh/known_hosts')}"
            del call.shadow.written[counted:]
        call.args["ssh_opts"] = options.strip()
    call.redirect("locate", "key_file")
    call.redirect("checkout", "dest")


class WritingModule(NamedTuple):
    """A file module's function that redirects its paths, and the names of the arguments that are known to be safe."""

    prepare: Callable[[ModuleCall], None]
    arguments: str


URL_OPTIONS = "validate_certs client_cert client_key ca_path url_username url_password username password use_proxy"
EDITOR_OPTIONS = "path dest destfile name encoding"

WRITING_MODULES = {
    "tempfile": WritingModule(_tempfile, "state path prefix suffix"),
    "copy": WritingModule(_copy, "src dest content force directory_mode remote_src local_follow checksum decrypt"),
    "file": WritingModule(
        _file,
        "path dest name state src recurse force access_time access_time_format modification_time "
        "modification_time_format",
    ),
    "lineinfile": WritingModule(
        _edit,
        f"{EDITOR_OPTIONS} state regexp regex search_string line value insertafter insertbefore backrefs create "
        "firstmatch",
    ),
    "blockinfile": WritingModule(
        _edit,
        f"{EDITOR_OPTIONS} state marker marker_begin marker_end block content insertafter insertbefore create "
        "append_newline prepend_newline",
    ),
    "replace": WritingModule(_edit, f"{EDITOR_OPTIONS} regexp replace after before"),
    "assemble": WritingModule(_assemble, "src dest delimiter regexp remote_src ignore_hidden decrypt"),
    "get_url": WritingModule(
        _get_url,
        f"{URL_OPTIONS} url dest force checksum timeout headers tmp_dest http_agent force_basic_auth use_gssapi "
        "unredirected_headers decompress ciphers use_netrc",
    ),
    "unarchive": WritingModule(
        _unarchive,
        "src dest remote_src copy creates list_files keep_newer exclude include extra_opts validate_certs decrypt "
        "io_buffer_size",
    ),
    "git": WritingModule(
        _git,
        "repo name dest version remote refspec force depth clone update verify_commit gpg_allowlist gpg_whitelist "
        "accept_hostkey accept_newhostkey key_file ssh_opts bare recursive single_branch track_submodules umask",
    ),
}


def redirect_arguments(module: str, call: ModuleCall) -> None:
    """Redirects a file module's paths into the shadow folder, or raises CannotShadowError."""
    writer = WRITING_MODULES[module]
    known = f"{COMMON_OPTIONS} {writer.arguments}".split()
    if unknown := sorted(name for name, value in call.args.items() if name not in known and value is not None):
        raise CannotShadowError(f"its option {unknown[0]} cannot be shadowed")
    writer.prepare(call)
