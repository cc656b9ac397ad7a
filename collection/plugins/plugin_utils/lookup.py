# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The base of every lookup."""

from __future__ import annotations

from typing import Any

from ansible.plugins.lookup import LookupBase

from . import engine, files


class EngineLookup(LookupBase):
    plugin = ""
    takes_terms = False

    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        kwargs.pop("wantlist", None)
        if self.takes_terms:
            kwargs["_terms"] = self._flatten(terms)
        values: list[Any] = engine.evaluate("lookup", self.plugin, kwargs, files.resolve(kwargs, self._loader))
        return values
