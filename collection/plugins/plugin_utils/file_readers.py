# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Has the modules and lookups that read files look in the shadow first."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean

from . import internals
from .shadow import Shadow, Unsafe

Args = dict[str, Any]
Run = Callable[[Args], Args]

PATH_OPTION = re.compile(r"path|src|dest|file|chdir|creates|removes|\w+_(path|file|dir)")
# In a command, a word with a slash or an extension.
PATH_WORD = re.compile(r"""(?<![^\s"'=<>(])(?!-)[\w.~@+-]*(?:/|\w\.[A-Za-z])[\w./@+-]*(?![^\s"';|&)])""")


def read(module: str, shadow: Shadow, args: Args, run: Run) -> Args:
    """Runs stat, slurp or find."""
    if module == "find":
        return _find(shadow, args, run)
    follows = module != "stat" or boolean(args.get("follow") or False, strict=False)
    for name in ("path", "dest", "name", "src"):
        if args.get(name) is not None:
            args[name] = shadow.path("locate" if follows else "locate link", args[name])
    return run(args)


def _find(shadow: Shadow, args: Args, run: Run) -> Args:
    """Searches the disk and the shadow, and keeps each entry from the one that it counts in."""
    given: Any = next((args.pop(name) for name in ("paths", "path", "name") if args.get(name) is not None), [])
    answers = shadow.ask("layers", *(given if isinstance(given, list) else str(given).split(",")))
    folders = {layer: one["given"] for one in answers for layer in one["paths"] or [one["given"]]}
    result = run(args | {"paths": list(folders)})
    if result.get("failed") or all(layer == path for layer, path in folders.items()):
        return result
    found, files = result["files"], {}
    for file, located in zip(found, shadow.ask("locate link", *(file["path"] for file in found)), strict=True):
        layer = max((layer for layer in folders if file["path"].startswith(layer)), key=len)
        is_hidden = shadow.place.dir in file["path"].removeprefix(layer)
        if not is_hidden and shadow.holds(located["path"]) == shadow.holds(layer):
            path = os.path.join(folders[layer], file["path"].removeprefix(layer).lstrip("/"))
            files[path] = file | {"path": path}
    return result | {"files": list(files.values()), "matched": len(files)}


def redirect_other(shadow: Shadow, args: Args, is_command: bool) -> None:
    """Gives any other module those of its paths that the shadow has taken over.

    For example, a certificate is made in a folder from tempfile, or a command with check_mode: false reads a template.
    """

    def moved(words: list[str]) -> dict[str, str]:
        answers = zip(words, shadow.ask("if shadowed", *words), strict=True)
        return {word: one["path"] for word, one in answers if shadow.holds(one["path"]) and not one.get("unsafe")}

    def in_text(text: Any) -> Any:
        words = moved(PATH_WORD.findall(str(text)))
        return PATH_WORD.sub(lambda word: words.get(word[0], word[0]), str(text)) if words else text

    for name, value in list(args.items()):
        if is_command and name in ("_raw_params", "cmd", "argv") and value:
            args[name] = [in_text(word) for word in value] if isinstance(value, list) else in_text(value)
        elif isinstance(value, str) and PATH_OPTION.fullmatch(name) and "\n" not in value and "://" not in value:
            args[name] = moved([value]).get(value, value)


class ControllerFiles:
    """Ansible finds the controller's files with os.path.exists and glob.glob, which see the shadow while it does."""

    def __init__(self, shadow: Callable[[], Shadow | None]) -> None:
        """Takes a function that returns None while there is nothing to see."""
        self._shadow = shadow
        self._lists_names = False
        internals.around_file_search(self._search)
        for lookup in ("fileglob", "first_found"):
            internals.around_lookup(lookup, self._list_names)

    def _search(self, search: Callable[[], str]) -> str:
        """Returns the path at which to read the file that a task or a lookup names."""
        shadow = self._shadow()
        if shadow is None or self._lists_names:
            return search()
        with _seeing(shadow):
            found = search()
        with _as_ansible_error():
            return shadow.path("read", found)

    def _list_names(self, lookup: Callable[[], Any]) -> Any:
        """Runs a lookup whose results are paths, which must be the user's."""
        shadow = self._shadow()
        if shadow is None or self._lists_names:
            return lookup()
        self._lists_names = True
        try:
            with _seeing(shadow):
                return lookup()
        finally:
            self._lists_names = False


@contextlib.contextmanager
def _as_ansible_error() -> Iterator[None]:
    try:
        yield
    except Unsafe as error:
        raise AnsibleError(f"The preview cannot read it: {error}") from error


@contextlib.contextmanager
def _seeing(shadow: Shadow) -> Iterator[None]:
    originals = (os.path.exists, os.path.isfile, glob.glob)

    def install(functions: Any) -> None:
        os.path.exists, os.path.isfile, glob.glob = functions

    def ask(use: str, path: Any) -> dict[str, Any]:
        install(originals)  # Starting an engine uses them too.
        try:
            with _as_ansible_error():
                return shadow.ask(use, os.fsdecode(path))[0]
        finally:
            install(seeing)

    def seeing_glob(pattern: Any, **_: Any) -> list[Any]:
        return [
            os.fsencode(path) if isinstance(pattern, bytes) else path for path in ask("glob", pattern)["paths"] or ()
        ]

    seeing = (
        lambda path: originals[0](ask("locate", path)["path"]),
        lambda path: originals[1](ask("locate", path)["path"]),
        seeing_glob,
    )
    install(seeing)
    try:
        yield
    finally:
        install(originals)
