# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The base of every lookup."""

from __future__ import annotations

from typing import Any

from ansible.plugins.lookup import LookupBase

from . import engine


class EngineLookup(LookupBase):
    plugin = ""
    takes_terms = False

    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        engine.start(self.plugin)
        # Ansible compiles these again in each task's fork, so the engine starts meanwhile.
        from . import files, internals, shared

        kwargs.pop("wantlist", None)
        if self.takes_terms:
            kwargs["_terms"] = [
                item for term in terms for item in (term if isinstance(term, (list, tuple)) else [term])
            ]
        decrypted = files.resolve(kwargs, internals.loader_of(self))
        if shared.Callbacks.note_file and self.plugin == "kustomize":
            shared.Callbacks.note_file(kwargs.get("dir", "."))
        elif shared.Callbacks.note_file and kwargs.get("src"):
            shared.Callbacks.note_file(kwargs["src"])
        run = shared.describe(internals.running_task(), variables or {})
        values: list[Any] = engine.evaluate("lookup", self.plugin, kwargs, files=decrypted, run=run)
        return values
