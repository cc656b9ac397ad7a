# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Lets Ansible's own lookups, tests and includes see the files that a preview has written on the controller.

A preview writes files into a temporary shadow folder in place of their real paths, so readers must look there first.
"""

from __future__ import annotations

import contextlib
import functools
import glob
import os
from collections.abc import Callable, Iterator
from typing import Any

from ansible.errors import AnsibleError

from . import file_readers, internals
from .shadow import CannotShadowError, Shadow
from .shadow_folders import ShadowFolder

# Ansible's Jinja tests that take a path, and whether each of them follows a symbolic link.
PATH_TESTS = dict.fromkeys(("exists", "file", "is_file", "directory", "is_dir", "same_file", "is_same_file"), True)
PATH_TESTS |= dict.fromkeys(("link", "is_link", "link_exists"), False)


class ControllerFileRedirector:
    """Patches Ansible's file searches to look in the controller's shadow folder first.

    Ansible searches with os.path.exists and glob.glob, so those functions are replaced for the duration of each
    search.
    """

    def __init__(self, shadow_folder: ShadowFolder, current_step: Callable[[], Any]) -> None:
        self._shadow_folder = shadow_folder
        self._current_step = current_step
        self._lists_names = False
        internals.wrap_file_search(self._search)
        internals.redirect_included_files(self._shadow_or_real_path)
        internals.wrap_tests_and_filters(self._test)
        for lookup in ("fileglob", "first_found"):
            internals.wrap_lookup(lookup, self._list_names)
        for lookup in ("pipe", "lines"):
            internals.wrap_lookup(lookup, self._run_commands)
        internals.wrap_lookup("password", self._keep_password)

    def _shadow(self) -> Shadow | None:
        return (
            Shadow(self._shadow_folder, folder=internals.current_playbook_folder())
            if os.path.isdir(self._shadow_folder.dir)
            else None
        )

    def _shadow_or_real_path(self, path: Any) -> str:
        """Returns the shadow folder's copy of a file if there is one, and otherwise the real path.

        This does not call the engine, so it is fast enough for Ansible's main process. It cannot tell that the
        preview has removed a file.
        """
        written = f"{self._shadow_folder.dir}/files{os.path.realpath(os.fsdecode(path))}"
        return written if os.path.isfile(written) else os.fsdecode(path)

    def _search(self, search: Callable[[], str]) -> str:
        """Runs Ansible's search for a file that a task, a lookup or vars_files names, and returns the path to read."""
        shadow = self._shadow()
        if shadow is None or self._lists_names:
            return search()
        if self._current_step() is None:
            exists = os.path.exists
            os.path.exists = lambda path: exists(self._shadow_or_real_path(path))
            try:
                return self._shadow_or_real_path(search())
            finally:
                os.path.exists = exists
        with _reading_through(shadow):
            found = search()
        with _as_ansible_error():
            return shadow.path("read", found)

    def _list_names(self, terms: list[Any], lookup: Callable[[list[Any]], Any]) -> Any:
        """Runs fileglob or first_found so that it finds the preview's files, but returns their real paths."""
        shadow = self._shadow()
        if shadow is None or self._lists_names:
            return lookup(terms)
        self._lists_names = True
        try:
            with _reading_through(shadow):
                return lookup(terms)
        finally:
            self._lists_names = False

    def _run_commands(self, terms: list[Any], lookup: Callable[[list[Any]], Any]) -> Any:
        if (shadow := self._shadow()) is None:
            return lookup(terms)
        with _as_ansible_error():
            if (step := self._current_step()) and any(
                file_readers.has_unredirectable_path(shadow, str(term)) for term in terms
            ):
                step.record(missesShadow=True)
            terms = [file_readers.redirect_paths_in_command(shadow, str(term)) for term in terms]
        return shadow.restore_real_paths(lookup(terms))

    def _keep_password(self, terms: list[Any], lookup: Callable[[list[Any]], Any]) -> Any:
        """Runs the password lookup in the shadow folder, because it creates a folder and a lock file even to read."""
        shadow = Shadow(self._shadow_folder, folder=internals.current_playbook_folder())
        with (
            _as_ansible_error(),
            internals.redirect_resolved_paths(lambda path: path if path == os.devnull else shadow.path("file", path)),
        ):
            return lookup(terms)

    def _test(self, name: str, test: Callable[..., Any]) -> Callable[..., Any]:
        name = name.removeprefix("ansible.builtin.").removeprefix("ansible.legacy.")
        if name not in PATH_TESTS:
            return test

        def locate(path: Any) -> Any:
            # A Jinja test expands neither ~ nor $VARIABLE. The engine would expand them, so such a path is left as it
            # is.
            if not isinstance(path, str) or path[:1] in ("", "~") or "$" in path or not (shadow := self._shadow()):
                return path
            with _as_ansible_error():
                return shadow.resolve("locate" if PATH_TESTS[name] else "locate link", os.path.abspath(path))[0]["path"]

        return functools.wraps(test)(lambda *args, **kwargs: test(*map(locate, args), **kwargs))


@contextlib.contextmanager
def _as_ansible_error() -> Iterator[None]:
    try:
        yield
    except CannotShadowError as error:
        raise AnsibleError(f"The preview cannot read it: {error}") from error


@contextlib.contextmanager
def _reading_through(shadow: Shadow) -> Iterator[None]:
    originals = (os.path.exists, os.path.isfile, glob.glob)

    def install(functions: Any) -> None:
        os.path.exists, os.path.isfile, glob.glob = functions

    def ask(use: str, path: Any) -> dict[str, Any]:
        # Restore the real functions during the call, because Python uses them to start the engine.
        install(originals)
        try:
            with _as_ansible_error():
                return shadow.resolve(use, os.fsdecode(path))[0]
        finally:
            install(replacements)

    def shadow_glob(pattern: Any, **_: Any) -> list[Any]:
        return [
            os.fsencode(path) if isinstance(pattern, bytes) else path for path in ask("glob", pattern)["paths"] or ()
        ]

    replacements = (
        lambda path: originals[0](ask("locate", path)["path"]),
        lambda path: originals[1](ask("locate", path)["path"]),
        shadow_glob,
    )
    install(replacements)
    try:
        yield
    finally:
        install(originals)
