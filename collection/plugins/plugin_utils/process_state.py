# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The collection's only process-wide state.

Ansible creates callback, action and lookup plugins itself, and offers no way to pass an object from one to another.
So they share STATE: the callbacks fill it in Ansible's main process, and each task's worker process inherits a copy.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from .engine import EngineProcess
    from .history import History
    from .recorder import Recorder


class GivenRunFolder(NamedTuple):
    """A run folder that was created for this process, with the key that encrypts its files."""

    path: str
    key: bytes
    is_owned_by_cli: bool


class ProcessState:
    def __init__(self) -> None:
        # The running engines, by binary and working directory. A task's action and its lookups share them.
        self.engines: dict[tuple[str, str | None], EngineProcess] = {}
        # If this is None, the run folder lies in Ansible's temporary folder.
        self.given_run_folder: GivenRunFolder | None = None
        # The recorder exists if the plan callback or the report callback is enabled.
        self.recorder: Recorder | None = None
        self.is_plan_callback_enabled = False
        # This is set if the run is recorded in a named history, or takes that history's lock for its preview.
        self.history: History | None = None
        # In a plan's preview, this returns the shadow folder for an action, given its variables and whether it writes.
        self.locate_shadow: Callable[[Any, Mapping[str, Any], bool], Any] | None = None


STATE = ProcessState()
