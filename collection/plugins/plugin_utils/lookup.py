# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The base class of Hawser's lookup plugins, which pass their options to the engine."""

from __future__ import annotations

import contextlib
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from . import engine
from .process_state import STATE

# A task's worker may be the first process to import this file. Starting the engine now lets it boot while Python
# imports the remaining modules.
with contextlib.suppress(AnsibleError, OSError):
    engine.prestart("k8s")


def _calls_in(arguments: dict[str, Any]) -> int:
    """Counts the calls of lookup() and query() that are written directly in a task's arguments."""
    return sum(text.count("lookup(") + text.count("query(") for text in arguments.values() if isinstance(text, str))


class EngineLookup(LookupBase):
    plugin = ""
    takes_terms = False

    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        engine.prestart(self.plugin)
        from . import file_options, internals, run_context

        # Ansible needs these plugins next, so load them while the engine is still starting.
        internals.preload_plugins(connection="local", shell="sh")
        kwargs.pop("wantlist", None)
        if self.takes_terms:
            kwargs["_terms"] = [
                item for term in terms for item in (term if isinstance(term, (list, tuple)) else [term])
            ]
        decrypted = file_options.resolve_file_options(kwargs, internals.data_loader(self))
        recorder = STATE.recorder
        if recorder and recorder.records_lookups and self.plugin == "kustomize":
            recorder.record_lookup_file(kwargs.get("dir", "."))
        elif recorder and recorder.records_lookups and kwargs.get("src"):
            recorder.record_lookup_file(kwargs["src"])
        task = internals.current_task()
        run = run_context.describe_run(task, variables or {}) | run_context.describe_shadow(None, {}, False)
        last = task is not None and not internals.has_loop_or_retries(task) and _calls_in(task.args) == 1
        values: list[Any] = engine.run_lookup_or_filter("lookup", self.plugin, kwargs, last, files=decrypted, run=run)
        return values
