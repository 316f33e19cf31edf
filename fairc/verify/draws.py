"""Draws a group's members from the normal form, and counts their outcomes."""

from __future__ import annotations

import numpy as np

from fairc.verify.circuit import circuit_of
from fairc.verify.contract import Floats, Integers
from fairc.verify.normal_form import UNDERFLOW, NormalForm
from fairc.verify.pieces import EXPONENTIAL, GAUSSIAN, UNIFORM, Pieces
from fairc.verify.rational import settle
from fairc.verify.scoring import FAVOURED, LEFT_OUT, REFUSED, UNSURE, Scorer

_MOST_TIES = 200
"""Distinct near-ties settled exactly in one batch. The rest count against both ends of the rate."""


class _Picker:
    """Picks one piece of a given owner, from a guide table that starts the search nearby."""

    def __init__(self, owner: Integers, mass: Floats, owners: int) -> None:
        starts = np.searchsorted(owner, np.arange(owners + 1))
        self._first, self._count = starts[:-1], np.diff(starts)
        # Each owner's shares add up to 1, so the running total passes its number at its end.
        running = np.cumsum(mass / np.bincount(owner, mass, owners)[owner])
        self._ends = running - np.concatenate([[0.0], running])[self._first][owner]
        self._ends[starts[1:][self._count > 0] - 1] = 2.0
        marks = (np.arange(len(owner)) - self._first[owner]) / self._count[owner]
        found = np.searchsorted(owner * 4 + self._ends, owner * 4 + marks - 1e-9)
        self._guide = np.maximum(found, self._first[owner])

    def pick(self, owner: Integers, uniform: Floats) -> Integers:
        index = self._guide[self._first[owner] + (uniform * self._count[owner]).astype(np.int64)]
        behind = np.flatnonzero(self._ends[index] <= uniform)
        while len(behind):
            index[behind] += 1
            behind = behind[self._ends[index[behind]] <= uniform[behind]]
        return index


class GraphSampler:
    def __init__(self, form: NormalForm) -> None:
        self._form, circuit = form, circuit_of(form)
        self._scorer = Scorer(circuit)
        self._laws = []
        for column, source in enumerate(circuit.sources):
            law, passed = form.marginals[source].bounded().classify(circuit.steps[column].cuts)
            picker = _Picker(law.owner, law.mass + 1e-300, form.strata)
            self._laws.append((law, picker, circuit.first_class[column] + passed))
        self._sources = circuit.sources
        self._ties: dict[tuple[float, ...], int] = {}
        self.batch = int(np.clip((1 << 19) // max(len(self._laws), 1), 1024, 16_384))

    def count(self, group: int, size: int, random: np.random.Generator) -> Integers:
        """Of `size` draws from one group's strata: how many are refused, favoured and unsure."""
        form = self._form
        members = np.flatnonzero((form.group == group) & (form.weight > UNDERFLOW))
        if not len(members):
            return np.zeros(3, dtype=np.int64)
        weights = form.weight[members]
        strata = np.repeat(members, random.multinomial(size, weights / weights.sum()))
        values = np.empty((len(self._laws), size))
        rows = np.empty((len(self._laws), size), dtype=np.int64)
        for column, (law, picker, row) in enumerate(self._laws):
            index = picker.pick(strata, random.random(size))
            values[column], rows[column] = _inside(law, index, random), row[index]
        outcomes = self._scorer.score(strata, values, rows)
        fresh = 0
        for draw in np.flatnonzero(outcomes == UNSURE):
            key = (form.conditions[strata[draw]].index, *values[:, draw].tolist())
            if key not in self._ties and fresh < _MOST_TIES:
                fresh += 1
                self._ties[key] = self._settle(strata[draw], key[1:])
            outcomes[draw] = self._ties.get(key, UNSURE)
        return np.bincount(outcomes, minlength=4)[[REFUSED, FAVOURED, UNSURE]]

    def _settle(self, stratum: int, values: tuple[float, ...]) -> int:
        point = {s: [(value, value)] for s, value in zip(self._sources, values, strict=True)}
        counted = settle(self._form.conditions[stratum], point)
        if counted is False:
            return LEFT_OUT
        favoured = counted and settle(self._form.target, point)
        return UNSURE if favoured is None else FAVOURED if favoured else REFUSED


def _inside(law: Pieces, index: Integers, random: np.random.Generator) -> Floats:
    """A value inside each indexed piece."""
    values, shapes = law.low[index], law.shape[index]
    for shape in (UNIFORM, GAUSSIAN, EXPONENTIAL):
        at = np.flatnonzero(shapes == shape)
        if not len(at):
            continue
        piece, uniform = index[at], random.random(len(at))
        low, high, scale = law.low[piece], law.high[piece], law.scale[piece]
        if shape == UNIFORM:
            drawn = low + (high - low) * uniform
        elif shape == EXPONENTIAL:
            drawn = low - scale * np.log1p(uniform * np.expm1((low - high) / scale))
        else:
            from scipy.special import ndtr, ndtri

            # Work in the lower tail, where the distribution function keeps its precision.
            centre = law.centre[piece]
            scale = np.where(low + high > 2 * centre, -scale, scale)
            near, far = ndtr((low - centre) / scale), ndtr((high - centre) / scale)
            drawn = centre + scale * ndtri(near + (far - near) * uniform)
        values[at] = np.clip(drawn, np.nextafter(low, np.inf), np.nextafter(high, -np.inf))
    return values
