# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Detects when a preview uses random numbers or the current time, and makes a second preview get different values.

The engine compares the two previews. A field that differs between them cannot be predicted, so the plan marks it as
known only when applied.
"""

from __future__ import annotations

import datetime
import functools
import inspect
import os
import random
import re
import time
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

import jinja2

from . import internals

TEMPLATE_PLUGIN_MODULE = re.compile(r"\.(lookup|filter|test)\.|^jinja2\.(filters|utils)$")
# Random numbers that these modules draw, such as the name of a temporary file, never reach a template's result.
IGNORED_MODULE = re.compile(r"^(importlib|tempfile|ansible_collections\.(hawser|kubernetes\.core))\b")
# Ansible's `random`, `shuffle` and `random_choice` often pick among a few values, so two previews could agree by luck.
# Their random numbers are forced to differ.
RANDOM_CHOICE_MODULE = re.compile(r"^ansible\.plugins\.(filter|lookup)\.(\w+_)?(core|random_choice)(_\w+)?$")
# Numbers are forced to be even or odd only this many times, because a template may loop until it draws a certain value.
MAX_FORCED_DRAWS = 10_000

DATE_VARIABLE = re.compile(r"\b(ansible_date_time|date_time|template_run_date)\b")
RANDOM_COMMAND = re.compile(
    r"\b(openssl\s+(rand|genrsa|genpkey)|uuidgen|pwgen|mkpasswd|shuf|genkey|uuid4|secrets\.token_\w+)\b"
    r"|/dev/u?random|/random/uuid|\$\{?S?RANDOM\b"
)
MKTEMP_COMMAND = re.compile(r"\bmktemp\b")
DATE_COMMAND = r"\s*(\w+=\S*\s+)*(\S*bin/)?date(\s|$|[)`])"
CLOCK_COMMAND = re.compile(rf"(^|[;|&(`\n]){DATE_COMMAND}")
SECONDS_PER_DAY = 24 * 3600
SEQUENCE_OR_REDIRECTION = re.compile(r"[\n;&]|(?<!2)>")

DATE_FACT_FORMATS = {
    "year": "%Y",
    "month": "%m",
    "weekday": "%A",
    "weekday_number": "%w",
    "weeknumber": "%W",
    "day": "%d",
    "hour": "%H",
    "minute": "%M",
    "second": "%S",
    "epoch": "%s",
    "epoch_int": "%s",
    "date": "%Y-%m-%d",
    "time": "%H:%M:%S",
    "iso8601_micro": "%Y-%m-%dT%H:%M:%S.%fZ",
    "iso8601": "%Y-%m-%dT%H:%M:%SZ",
    "iso8601_basic": "%Y%m%dT%H%M%S%f",
    "iso8601_basic_short": "%Y%m%dT%H%M%S",
}


def _calling_plugin() -> str:
    """Returns the Python module of the lookup, filter or test plugin that is asking for a random number, or ""."""
    frame: FrameType | None = inspect.currentframe()
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if IGNORED_MODULE.search(module) and module != __name__:
            return ""
        if TEMPLATE_PLUGIN_MODULE.search(module):
            return module
        frame = frame.f_back
    return ""


class NondeterminismWatcher:
    """Patches Python's random number sources and Ansible's time sources to report each use during a preview.

    It must be created before Ansible forks its workers. `shift` is the number of seconds that a second preview adds
    to the clock, and is 0 in the first preview.
    """

    def __init__(self, record: Callable[[str], None], shift: int) -> None:
        self._record = record
        self._shift = shift
        self._forced_draws = 0
        self.is_clock_far_ahead = shift > SECONDS_PER_DAY
        self._watch_random_numbers()
        self._watch_templates()
        internals.wrap_tests_and_filters(self._filter)
        for lookup in ("pipe", "lines"):
            internals.wrap_lookup(lookup, self._run_commands)
        if shift:
            internals.on_host_variables(self._shift_facts)

    def _watch_random_numbers(self) -> None:
        """Patches Python's own random sources, which catches the plugins of every collection.

        A generator with an explicit seed is not reported, because it gives the same numbers in every run.
        """
        module: Any = random
        # random.choice.__self__ is the hidden Random instance behind the functions of the random module.
        for source in (module.SystemRandom, module.choice.__self__, module):
            source.getrandbits = self._recording(source.getrandbits, forces_parity=True)
            source.random = self._recording(source.random)
        module.SystemRandom.randbytes = self._recording(module.SystemRandom.randbytes)
        os.urandom = self._recording(os.urandom)
        seed, recording_seed = module.Random.seed, self._recording(module.Random.seed)

        def seed_or_record(generator: Any, a: Any = None, version: int = 2) -> None:
            (recording_seed if a is None else seed)(generator, a, version)

        module.Random.seed = seed_or_record

    def _recording(self, draw: Callable[..., Any], forces_parity: bool = False) -> Callable[..., Any]:
        def draw_and_record(*args: Any) -> Any:
            drawn = draw(*args)
            if plugin := _calling_plugin():
                self._record("random")
            if (
                forces_parity
                and RANDOM_CHOICE_MODULE.search(plugin)
                and args[-1] > 1
                and self._forced_draws < MAX_FORCED_DRAWS
            ):
                self._forced_draws += 1
                # The first preview gets even numbers and the second gets odd numbers, so the two always differ.
                return drawn & ~1 | bool(self._shift)
            return drawn

        return draw_and_record

    def _watch_templates(self) -> None:
        preprocess = jinja2.Environment.preprocess

        def watching_preprocess(environment: Any, source: str, *args: Any, **kwargs: Any) -> Any:
            if DATE_VARIABLE.search(source):
                self._record("clock")
                source = re.sub(r"\btemplate_run_date\b", "now()", source) if self._shift else source
            now = environment.globals.get("now")
            if now and not hasattr(now, "is_watched"):
                environment.globals["now"] = self._watched_now(now)
            return preprocess(environment, source, *args, **kwargs)

        jinja2.Environment.preprocess = watching_preprocess

    def _watched_now(self, now: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(now)
        def watched(utc: Any = False, fmt: Any = None) -> Any:
            self._record("clock")
            moment = now(utc) + datetime.timedelta(seconds=self._shift)
            return moment.strftime(fmt) if fmt else moment

        watched.is_watched = True  # type: ignore[attr-defined]
        return watched

    def _filter(self, name: str, plugin: Callable[..., Any]) -> Callable[..., Any]:
        if name.removeprefix("ansible.builtin.").removeprefix("ansible.legacy.") != "strftime":
            return plugin

        @functools.wraps(plugin)
        def strftime(string_format: Any, second: Any = None, *args: Any, **kwargs: Any) -> Any:
            if second is None:
                self._record("clock")
                second = time.time() + self._shift
            return plugin(string_format, second, *args, **kwargs)

        return strftime

    def _shift_facts(self, variables: dict[str, Any]) -> None:
        """Moves the date_time facts forward for templates. The stored facts stay as they are, because a fact cache
        would carry the wrong date into later runs.
        """
        moment = datetime.datetime.now() + datetime.timedelta(seconds=self._shift)
        later = {name: moment.strftime(form) for name, form in DATE_FACT_FORMATS.items()}
        if isinstance(facts := variables.get("ansible_facts"), Mapping) and "date_time" in facts:
            variables["ansible_facts"] = {**facts, "date_time": {**facts["date_time"], **later}}
            if "ansible_date_time" in variables:
                variables["ansible_date_time"] = variables["ansible_facts"]["date_time"]

    def record_if_nondeterministic(self, text: str) -> bool:
        """Records and returns whether a command's text names a source of random values or of the time, such as
        `openssl rand` or `date`.
        """
        is_random, is_clock = RANDOM_COMMAND.search(text) or MKTEMP_COMMAND.search(text), CLOCK_COMMAND.search(text)
        for source, found in (("random", is_random), ("clock", is_clock)):
            if found:
                self._record(source)
        return bool(is_random or is_clock)

    def _shifted_output(self, text: str, printed: Any) -> Any:
        """Changes each number in the output of `date` by one in a second preview, because that program reads the
        real clock and would often print the same as in the first preview.
        """
        is_only_date = re.match(DATE_COMMAND, text) and not SEQUENCE_OR_REDIRECTION.search(text.strip())
        if not (self.is_clock_far_ahead and is_only_date and isinstance(printed, str)):
            return printed
        # Every other number is lowered by one, so that the result is still a valid date.
        neighbours = {"00": "01", "01": "02", "0": "1", "1": "2"}
        return re.sub(
            r"\d\d?", lambda found: neighbours.get(found[0], f"{int(found[0]) - 1:0{len(found[0])}}"), printed
        )

    def _run_commands(self, terms: list[Any], lookup: Callable[[list[Any]], Any]) -> Any:
        text = "\n".join(map(str, terms))
        self.record_if_nondeterministic(text)
        return [self._shifted_output(text, printed) for printed in lookup(terms)]

    def adjust_command_result(self, text: str, result: dict[str, Any]) -> dict[str, Any]:
        """Checks a command that the preview has run for randomness or the time, and returns its adjusted result."""
        if self.record_if_nondeterministic(text) and isinstance(result.get("stdout"), str):
            result["stdout"] = self._shifted_output(text, result["stdout"])
            result["stdout_lines"] = result["stdout"].splitlines()
        return result

    def fake_skipped_output(self, text: str, result: dict[str, Any]) -> None:
        """Gives a random stdout to a skipped command that would only print a random value or the time, so that the
        two previews show which fields depend on it.
        """
        is_generator = not SEQUENCE_OR_REDIRECTION.search(text.strip()) and not MKTEMP_COMMAND.search(text)
        if result.get("skipped") and is_generator and self.record_if_nondeterministic(text):
            prints_words = re.match(DATE_COMMAND, text) and not re.search(r"\s\+\S+$", text.strip())
            printed = os.urandom(16).hex(" ", 8) if prints_words else os.urandom(16).hex()
            result.update(stdout=printed, stdout_lines=[printed])

    def disable_fact_caching(self, task: Any) -> None:
        """Turns off `cacheable` in a second preview, so that a fact cache does not keep values from the shifted
        clock.
        """
        if self._shift and task.args.get("cacheable") and internals.has_persistent_fact_cache():
            task.args["cacheable"] = False
