# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The base of every lookup."""

from __future__ import annotations

import contextlib
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from . import engine, files, internals, shared

# In a task's fork, Ansible next reads the lookup's documentation, and the engine starts meanwhile.
with contextlib.suppress(AnsibleError, OSError):  # The lookup meets it again, and reports it.
    engine.start("k8s")


class EngineLookup(LookupBase):
    plugin = ""
    takes_terms = False

    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        engine.start(self.plugin)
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
