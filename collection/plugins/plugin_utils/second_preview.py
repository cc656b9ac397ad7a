# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Has the engine preview the playbook once more, if the first preview has drawn on chance or the clock."""

from __future__ import annotations

import os
import sys

from ansible.utils.display import Display

from . import folder, questions, shared


def clock_shift() -> int:
    """Returns how many seconds later a second preview is to believe it to be, or 0 in any other run."""
    return int(os.environ.get("HAWSER_SECOND_PREVIEW") or 0) if folder.is_owned() else 0


def make_if_needed() -> None:
    """A preview that is compared with a plan needs none, since the plan says what is unknown."""
    if clock_shift() or shared.plan_path() or not folder.has_chance():
        return
    if not (reason := questions.ask("chance")["reason"]):
        return
    if "ansible-playbook" not in os.path.basename(sys.argv[0]):  # The program round Ansible must not be started again.
        Display().warning(
            f"The preview drew on {reason}, and only under ansible-playbook can it find what that affects."
        )
        return
    Display().display(f"The preview drew on {reason}. It is made once more, to find what that affects.", stderr=True)
    questions.ask("preview again", command=[sys.executable, *sys.orig_argv[1:]], terminal=os.isatty(0))
