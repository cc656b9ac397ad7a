# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Records the results of Ansible's password lookup as secrets, so that reports mask them in every object."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from .steps import record_in_journal

MIN_PASSWORD_LENGTH = 12


def long_ones(drawn: Iterable[Any]) -> list[str]:
    """Leaves out short results, because playbooks also use the lookup for random suffixes of names."""
    return [str(password) for password in drawn if len(password) >= MIN_PASSWORD_LENGTH]


def look_up_and_record(terms: list[Any], lookup: Callable[[list[Any]], Any]) -> Any:
    drawn = lookup(terms)
    record_in_journal({"passwords": dict.fromkeys(long_ones(drawn), True)})
    return drawn
