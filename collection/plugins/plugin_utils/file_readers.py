# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Lets modules that read files see what a preview has written, by giving them paths in the preview's shadow folder."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from .shadow import Shadow

Args = dict[str, Any]
Run = Callable[[Args], Args]

PATH_OPTION = re.compile(r"path|src|dest|file|chdir|creates|removes|\w+_(path|file|dir)")
COMMAND_OPTIONS = ("_raw_params", "cmd", "argv")
# Matches the words of a command that look like paths, because they contain a slash or a file extension.
PATH_WORD = re.compile(r"""(?<![^\s"'=<>(])(?!-)[\w.~@+-]*(?:/|\w\.[A-Za-z])[\w./@+-]*(?![^\s"';|&)])""")


def run_reading_module(module: str, shadow: Shadow, args: Args, run: Run) -> Args:
    """Runs stat, slurp or find, with each path replaced by its copy in the shadow folder if there is one."""
    if module == "find":
        return _find(shadow, args, run)
    follows = module != "stat" or boolean(args.get("follow") or False, strict=False)
    for name in ("path", "dest", "name", "src"):
        if args.get(name) is not None:
            args[name] = shadow.path("locate" if follows else "locate link", args[name])
    return run(args)


def _find(shadow: Shadow, args: Args, run: Run) -> Args:
    """Runs find on both the real folder and its shadow, and merges the results as if the preview's writes were real."""
    given: Any = next((args.pop(name) for name in ("paths", "path", "name") if args.get(name) is not None), [])
    answers = shadow.resolve("layers", *(given if isinstance(given, list) else str(given).split(",")))
    folders = {layer: one["given"] for one in answers for layer in one["paths"] or [one["given"]]}
    result = run(args | {"paths": list(folders)})
    if result.get("failed") or all(layer == path for layer, path in folders.items()):
        return result
    found, files = result["files"], {}
    for file, located in zip(found, shadow.resolve("locate link", *(file["path"] for file in found)), strict=True):
        layer = max((layer for layer in folders if file["path"].startswith(layer)), key=len)
        is_hidden = shadow.shadow_folder.dir in file["path"].removeprefix(layer)
        if not is_hidden and shadow.contains(located["path"]) == shadow.contains(layer):
            path = os.path.join(folders[layer], file["path"].removeprefix(layer).lstrip("/"))
            files[path] = file | {"path": path}
    return result | {"files": list(files.values()), "matched": len(files)}


def shadowed_paths(shadow: Shadow, paths: list[str]) -> dict[str, str]:
    """Maps each path that the preview has written to its copy in the shadow folder. Other paths are left out."""
    answers = zip(paths, shadow.resolve("if shadowed", *paths), strict=True)
    return {path: one["path"] for path, one in answers if shadow.contains(one["path"]) and not one.get("unsafe")}


def redirect_paths_in_command(shadow: Shadow, command: str) -> str:
    paths = shadowed_paths(shadow, PATH_WORD.findall(command))
    return PATH_WORD.sub(lambda word: paths.get(word[0], word[0]), command) if paths else command


def has_unredirectable_path(shadow: Shadow, command: str) -> bool:
    """Returns whether a plain word of a command, such as `build`, is the name of a path that the preview has
    changed.

    Such a word cannot be redirected, because in `kustomize build .` it could be either a subcommand or a folder.
    """
    words = [word for word in command.split()[1:] if re.fullmatch(r"\.\.?|\w[\w-]*", word)]
    return any(shadow.contains(layer) for one in shadow.resolve("layers", *words) for layer in one["paths"] or ())


def redirect_path_arguments(shadow: Shadow, args: Args) -> None:
    """Redirects the path arguments of any other module, where the preview has written those paths.

    For example, a module makes a certificate in a folder from tempfile, or a command with `check_mode: false` reads
    a file that template has written.
    """
    for name, value in list(args.items()):
        if name in COMMAND_OPTIONS and isinstance(value, list):
            args[name] = [redirect_paths_in_command(shadow, str(word)) for word in value]
        elif name in COMMAND_OPTIONS:
            args[name] = redirect_paths_in_command(shadow, str(value))
        elif isinstance(value, str) and "\n" not in value and "://" not in value:
            args[name] = shadowed_paths(shadow, [value]).get(value, value)
