"""Hypothesis strategies for well-formed programs, with awkward names, texts and numbers."""

import math

from hypothesis import strategies as st

from fairc.ir import distributions as d
from fairc.ir import nodes as n
from fairc.ir.literals import KEYWORDS

texts = st.text(st.characters(exclude_categories=()), max_size=5) | st.lists(
    st.sampled_from([*"\\\"'`#()[], \t\r\n\x0c\x85\u2028\ufeff", "\\u{a}", "#:", "a"]), max_size=4
).map("".join)
names = texts | st.sampled_from([*sorted(KEYWORDS), "x", "inf", "max", "step", "F", "class", "âge"])
numbers = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-3, 3).map(float)
_moderate = st.floats(-100, 100)
_positive = st.floats(0.01, 100)


def _tuples(items, low=1, high=3):
    return st.lists(items, min_size=low, max_size=high).map(tuple)


@st.composite
def _weighted(draw, items):
    values = draw(_tuples(items))
    weights = [draw(st.integers(0 if index else 1, 9)) for index in range(len(values))]
    return values, tuple(weight / sum(weights) for weight in weights)


@st.composite
def _gaussians(draw):
    mean, variance = draw(_moderate), draw(_positive)
    reach = _positive | st.just(math.inf)
    return d.Gaussian(mean, variance, mean - draw(reach), mean + draw(reach))


_ranges = st.builds(lambda low, width: (low, low + width), _moderate, _positive)
_components = st.one_of(
    _gaussians(),
    _ranges.map(lambda ends: d.Uniform(*ends)),
    st.builds(d.Exponential, _positive),
    st.builds(d.Poisson, _positive),
    _weighted(_ranges).map(lambda w: d.Step(tuple((*c, p) for c, p in zip(*w, strict=True)))),
    _weighted(numbers | st.none()).map(lambda w: d.Categorical(*w)),
)
number_distributions = _components | _weighted(_components | numbers | st.none()).map(
    lambda w: d.Mixture(*w)
)
text_distributions = _weighted(texts | st.none()).map(lambda w: d.Categorical(*w))


@st.composite
def expressions(draw, number_names, text_names, depth=3, text=False):
    """A well-typed expression over variables of those names."""

    def inner(text=False):
        return draw(expressions(number_names, text_names, depth - 1, text))

    def several():
        return tuple(inner() for _ in range(draw(st.integers(2, 3))))

    def flagged(kind):
        operands = several()
        return kind(operands, (False, *(draw(st.booleans()) for _ in operands[1:])))

    def member(text):
        values = draw(_tuples(texts if text else numbers, 0))
        return n.Member(inner(text), values, draw(st.booleans()))

    def pick(*options):
        return draw(st.sampled_from(options))

    if depth == 0 or draw(st.integers(0, 3)) == 0:
        variables = st.sampled_from(text_names if text else number_names).map(n.Variable)
        constants = (texts if text else numbers | st.booleans()).map(n.Constant)
        draws = (text_distributions if text else number_distributions).map(n.Draw)
        return draw(variables | constants | draws)
    if text:
        return n.Conditional(inner(), inner(True), pick(n.Constant(None), n.Constant("other")))
    return pick(
        lambda: flagged(n.Sum),
        lambda: flagged(n.Product),
        lambda: n.Negation(inner()),
        lambda: n.Power(inner(), inner()),
        lambda: n.Call(pick("max", "min"), several()),
        lambda: n.Call(pick("abs", "exp", "log", "sigmoid", "tanh"), (inner(),)),
        lambda: n.Compare(pick("<", "<=", ">", ">=", "==", "!="), inner(), inner()),
        lambda: n.Compare(pick("==", "!="), inner(True), inner(True)),
        lambda: member(pick(False, True)),
        lambda: n.IsMissing(inner(pick(False, True)), pick(False, True)),
        lambda: n.And(several()),
        lambda: n.Or(several()),
        lambda: n.Not(inner()),
        lambda: n.Conditional(inner(), inner(), inner()),
    )()


@st.composite
def _blocks(draw, number_names, text_names, depth):
    values = expressions(number_names, text_names, 2)
    kinds = [
        st.builds(n.Comment, texts),
        st.builds(n.Assign, st.sampled_from(number_names), values),
        st.builds(
            n.Assign, st.sampled_from(text_names), expressions(number_names, text_names, 1, True)
        ),
        st.builds(n.Mark, st.sampled_from(["qualified", "assume", "fairnessTarget"]), values),
        st.builds(n.Return, st.none() | values),
    ]
    if depth:
        bodies = _blocks(number_names, text_names, depth - 1)
        kinds.append(st.builds(n.If, _tuples(st.tuples(values, bodies)), bodies))
    return draw(_tuples(st.one_of(kinds), 0))


@st.composite
def programs(draw):
    a, b, word = draw(st.lists(names, min_size=3, max_size=3, unique=True))
    start = (
        n.Assign(a, n.Draw(draw(number_distributions))),
        n.Assign(b, n.Constant(draw(numbers | st.none()))),
        n.Assign(word, n.Draw(draw(text_distributions))),
    )
    conditions = expressions([a, b], [word])
    groups = draw(st.just([]) | st.lists(texts, min_size=2, max_size=3, unique=True))
    marks = [n.Group(name, draw(conditions), draw(st.none() | texts)) for name in groups]
    if not groups:
        marks.append(n.Mark("sensitiveAttribute", draw(conditions)))
    elif draw(st.booleans()):
        marks.append(n.Reference(groups[0]))
    blocks = _blocks([a, b], [word], 2)
    target = n.Mark("fairnessTarget", draw(conditions))
    return n.Code((*draw(blocks.map(lambda block: start + block)), *marks), (target, *draw(blocks)))
