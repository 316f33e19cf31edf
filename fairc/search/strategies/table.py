"""The strategies by name."""

from __future__ import annotations

from functools import partial

from fairc.errors import FaircError
from fairc.inputs.spelling import suggest
from fairc.search.strategies.aequitas import aequitas
from fairc.search.strategies.genetic import genetic
from fairc.search.strategies.guided import guided
from fairc.search.strategies.random import random_search
from fairc.search.trial import Strategy

DEFAULT_STRATEGY = "guided"

STRATEGIES: dict[str, Strategy] = {
    "guided": guided,
    "random": random_search,
    "aequitas-random": partial(aequitas, directions=False, axes=False),
    "aequitas-semi": partial(aequitas, directions=True, axes=False),
    "aequitas-full": partial(aequitas, directions=True, axes=True),
    "genetic": genetic,
}


def strategy_named(name: str) -> Strategy:
    if not isinstance(name, str) or name not in STRATEGIES:
        raise FaircError(f"--strategy: there is no strategy {name!r}; {suggest(name, STRATEGIES)}")
    return STRATEGIES[name]
