# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Has the engine preview the playbook a second time if the first preview used random values or the current time.

Comparing the two previews shows which fields cannot be predicted.
"""

from __future__ import annotations

import inspect
import json
import os
import sys
from typing import Any

from ansible.utils.display import Display

from . import journal_queries, run_context, run_folder


def clock_shift() -> int:
    """Returns the number of seconds that a second preview adds to the clock, or 0 in any other run."""
    return int(os.environ.get("HAWSER_SECOND_PREVIEW") or 0) if run_folder.is_owned_by_cli() else 0


class PromptAnswers:
    """Records what the user types at vars_prompt and pause, and replays it in a second preview, which must not ask."""

    def __init__(self) -> None:
        self.given: dict[str, list[str]] = {"variables": [], "pauses": []}

    def watch(self) -> None:
        """Patches Ansible's prompts. A second preview reads the first preview's answers from file descriptor 3."""
        display: Any = Display
        ask_variable, pause, main_process = display.do_var_prompt, display.prompt_until, os.getpid()
        if is_second := bool(clock_shift()):
            with open(3, encoding="utf-8") as handover:
                self.given = json.load(handover)

        def ask_variable_once(*args: Any, **kwargs: Any) -> Any:
            call = inspect.signature(ask_variable).bind(*args, **kwargs)
            # A second preview has no terminal, so Ansible takes the prompt's default. The recorded answer is passed as
            # that.
            if is_second and self.given["variables"]:
                call.arguments["default"] = self.given["variables"].pop(0)
                # The recorded answer is already hashed with this fixed salt, so it must not be hashed again.
                if call.arguments.get("salt"):
                    call.arguments["encrypt"] = None
            answer = ask_variable(*call.args, **call.kwargs)
            if not is_second:
                self.given["variables"].append(answer)
            return answer

        def pause_once(*args: Any, **kwargs: Any) -> Any:
            # A worker forwards its prompt to the main process, so only the main process records or replays the answer.
            is_asking = os.getpid() == main_process
            if is_asking and is_second and self.given["pauses"]:
                return self.given["pauses"].pop(0).encode("latin-1")
            answer = pause(*args, **kwargs)
            if is_asking and not is_second:
                self.given["pauses"].append(answer.decode("latin-1"))
            return answer

        display.do_var_prompt, display.prompt_until = ask_variable_once, pause_once


def run_if_needed(answers: PromptAnswers) -> None:
    """Runs the second preview if it is needed.

    A preview that is compared with a saved plan needs none, because the plan already says which fields are unknown.
    """
    if clock_shift() or run_context.plan_path() or not run_folder.is_nondeterministic():
        return
    if not (reason := journal_queries.query_journal("chance")["reason"]):
        return
    # The second preview repeats this process's command line, which is not safe if another program embeds Ansible.
    if "ansible-playbook" not in os.path.basename(sys.argv[0]):
        Display().warning(
            f"The preview drew on {reason}, and only under ansible-playbook can it find what that affects."
        )
        return
    Display().display(f"The preview drew on {reason}. It is made once more, to find what that affects.", stderr=True)
    journal_queries.query_journal("preview again", command=[sys.executable, *sys.orig_argv[1:]], answers=answers.given)
