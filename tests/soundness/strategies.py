"""Hypothesis strategies for the text of whole programs."""

from hypothesis import strategies as st

WHOLE = [0, 1, 2, -1, 3, -2]
AWKWARD = [0, 1, 0.1, 0.2, 0.3, -1, 0.5, 3, -0.1, 1 / 3, 0.7]
EXTREME = [0, 1, 1e-9, 1e9, -1, -1e9, 3e-9, 0.1, 1e9 + 1, -1e-9]
TEXTS = ['"a"', '"b"', '"c"']
SHARES = [
    (0.5, 0.5),
    (0.25, 0.25, 0.5),
    (0.1, 0.2, 0.7),
    (0.3, 0, 0.7),
    (0.999999, 1e-6),
    (0.333333, 0.333333, 0.333333),
    (1,),
]
ORDERS = [">", ">=", "<", "<=", "==", "!="]
NAMES = ["x", "y", "z", "w"]


class _Writer:
    """Writes valid code at random. Numbers come from a short list, so that ties are common."""

    def __init__(self, draw, continuous, smooth):
        self._draw, self._continuous, self._smooth = draw, continuous, smooth
        self._numbers = self.pick([WHOLE] if continuous else [WHOLE, AWKWARD, EXTREME])
        self._draws_left = 7
        self._groups = self.pick([[], ["p", "q"], ["p", "q", "r"]])
        self._names = []
        self._has_text = False

    def pick(self, choices):
        return choices[self._draw(st.integers(0, len(choices) - 1))]

    def constant(self):
        return repr(self.pick(self._numbers))

    def table(self, value):
        return "[" + ", ".join(f"({value()}, {share})" for share in self.pick(SHARES)) + "]"

    def outcome(self):
        return self.pick([*map(repr, self._numbers), "missing"])

    def law(self):
        self._draws_left -= 1
        if self._continuous and self.pick([True, True, False]):
            return self.pick(
                [
                    "uniform(-1, 2)",
                    "gaussian(0.5, 2)",
                    "gaussian(0, 4, -1, 3)",
                    "exponential(0.8)",
                    "poisson(1.5)",
                    "step([(-2, 1, 0.5), (0, 3, 0.5)])",
                    "mixture([(0, 0.3), (missing, 0.1), (gaussian(1, 1), 0.6)])",
                    "mixture([(uniform(0, 2), 0.5), (1, 0.2), (exponential(2), 0.3)])",
                ]
            )
        if self.pick([False, False, False, True]):
            inner = f"categorical({self.table(self.outcome)})"
            return f"mixture([({self.outcome()}, 0.4), ({inner}, 0.6)])"
        return f"categorical({self.table(self.outcome)})"

    def text_law(self):
        self._draws_left -= 1
        other = self.pick([*TEXTS, "missing"])
        return f'categorical([("a", 0.5), ("b", 0.25), ({other}, 0.25)])'

    def text(self):
        kind = self.pick(["constant", "draw", "choice"])
        if kind == "draw" and self._draws_left > 0:
            return self.text_law()
        if kind == "choice":
            return f"(t if {self.condition(0)} else {self.pick([*TEXTS, 'missing'])})"
        return self.pick(TEXTS)

    def number(self, depth):
        kinds = ["variable", "variable", "variable", "constant"]
        if depth:
            kinds += ["sum", "sum", "weighted", "weighted", "product", "extreme", "choice"]
            kinds += ["quotient", "power", "unary", "condition", "draw"] + [
                "curve"
            ] * 3 * self._smooth

        def part():
            return self.number(depth - 1)

        def variable():
            return self.pick(self._names)

        match self.pick(kinds):
            case "constant":
                return f"({self.constant()})"
            case "sum":
                return f"({part()} {self.pick('+-')} {part()})"
            case "weighted":
                first, second = (f"{self.constant()} * {part()}" for _ in range(2))
                return f"({first} + {second} - {variable()} / {self.pick([1, 3, 10])})"
            case "product":
                return f"({part()} * {part()})"
            case "quotient":
                return f"({part()} / {variable()})"
            case "power":
                return f"({variable()} ** {self.pick([2, 3, -1, 0, -2, 1])})"
            case "extreme":
                return f"{self.pick(['max', 'min'])}({part()}, {self.pick([part, lambda: 0])()})"
            case "unary":
                return f"{self.pick(['abs', '-'])}({part()})"
            case "choice":
                other = self.pick([part, part, self.outcome])
                return f"({part()} if {self.condition(depth - 1)} else {other()})"
            case "condition":
                return self.condition(depth - 1)
            case "draw" if self._draws_left > 0:
                return self.law()
            case "curve":
                curve = self.pick(["exp", "log", "sigmoid", "tanh", 0.5, -1.5, variable()])
                if curve in ("exp", "log", "sigmoid", "tanh"):
                    return f"{curve}({part()})"
                return (
                    f"(abs({variable()}) ** {curve})"
                    if self.pick([0, 1])
                    else f"({variable()} ** {curve})"
                )
        return variable()

    def condition(self, depth):
        kinds = ["threshold", "threshold", "threshold", "order", "member", "missing", "number"]
        kinds += ["text"] * self._has_text + ["join", "join", "not"] * bool(depth)
        match self.pick(kinds):
            case "threshold":
                return f"({self.number(depth)} {self.pick(ORDERS)} {self.constant()})"
            case "order":
                return f"({self.number(depth)} {self.pick(ORDERS)} {self.number(depth)})"
            case "member":
                listed = f"[{self.constant()}, {self.constant()}]"
                return f"({self.number(depth)} {self.pick(['in', 'not in'])} {listed})"
            case "missing":
                return f"({self.number(depth)} is {self.pick(['not ', ''])}missing)"
            case "text":
                tests = ['== "a"', '!= "b"', 'in ["a", "c"]', 'not in ["d"]', "is missing", "== t"]
                return f"(t {self.pick(tests)})"
            case "join":
                first, second = self.condition(depth - 1), self.condition(depth - 1)
                return f"({first} {self.pick(['or', 'and'])} {second})"
            case "not":
                return f"(not {self.condition(depth - 1)})"
        return self.number(depth)

    def group_mark(self, name, condition):
        if not self._groups:
            return f"sensitiveAttribute({condition})"
        return f'sensitiveGroup("{name}", {condition})'

    def statement(self, depth):
        kinds = ["assign", "assign", "assign", "draw", "draw", "constant", "clip", "mark"]
        kinds += ["text"] * self._has_text + ["if"] * 5 * bool(depth)
        name = self.pick(self._names)
        match self.pick(kinds):
            case "draw" if self._draws_left > 0:
                return [f"{name} = {self.law()}"]
            case "constant":
                return [f"{name} = {self.outcome()}"]
            case "clip":
                limit = self.number(0)
                return [f"if {name} {self.pick(ORDERS)} {limit}:", f"    {name} = {limit}"]
            case "text":
                return [f"t = {self.text()}"]
            case "mark":
                mark = self.pick(["qualified", "assume", "fairnessTarget", "group"])
                if mark == "group":
                    return [self.group_mark(self.pick(["p", "q"]), self.condition(1))]
                return [f"{mark}({self.condition(1)} or {self.condition(0)})"]
            case "if":
                lines = []
                for head in self.pick([["if"], ["if", "else"], ["if", "elif", "else"]]):
                    test = self.pick([lambda: self.condition(1), lambda: f"g == {self.pick('01')}"])
                    lines.append("else:" if head == "else" else f"{head} {test()}:")
                    lines += ["    " + line for line in self.block(depth - 1, 1, 2)]
                return lines
        return [f"{name} {self.pick(['=', '+=', '=', '-='])} {self.number(self.pick([1, 2]))}"]

    def block(self, depth, fewest, most):
        count = self.pick(range(fewest, most + 1))
        return [line for _ in range(count) for line in self.statement(depth)]

    def population(self):
        # Simulation, which judges continuous programs, would never meet a rare group.
        share = self.pick([0.25] if self._continuous else [0.25, 1e-6])
        lines = [f"g = categorical([(0, {share}), (1, {0.75 - share}), (2, 0.25)])"]
        self._names = NAMES[: self.pick([2, 3, 1])]
        lines += [f"{name} = {self.law()}" for name in self._names]
        self._has_text = self.pick([False, False, True])
        if self._has_text:
            lines.append(f"t = {self.text_law()}")
        for value, name in enumerate(self._groups or ["p"]):
            lines.append(self.group_mark(name, f"g == {value}"))
        if len(self._groups) == 3 and self.pick([False, True]):
            lines[-1] = lines[-1][:-1] + ', excluded="too few")'
        if self._groups and self.pick([False, False, True]):
            lines.append(f'referenceGroup("{self.pick("pq")}")')
        return lines + self.block(2, 0, 3)

    def decision(self):
        lines = [f"{NAMES[0]} += {self.constant()} * g"] * self.pick([1, 0]) + self.block(2, 0, 3)
        target = self.pick(
            [
                lambda: f"{self.number(2)} {self.pick(ORDERS[:4])} {self.number(1)}",
                lambda: f"{' + '.join(self._names)} {self.pick(ORDERS)} {self.constant()}",
                lambda: self.condition(2),
            ]
        )
        if self.pick([False, False, False, True]):
            return [*lines, f"if {self.condition(1)}:", f"    fairnessTarget({target()})"]
        return [*lines, f"fairnessTarget({target()})"]


class _ForestWriter(_Writer):
    """Writes a sum of small trees, whose leaves come from a short list so that votes tie."""

    def law(self):
        if self._continuous:
            return super().law()
        values = [*self._numbers[self.pick([0, 1, 2]) :][:4], self.pick(["missing", 0])]
        return f"categorical([{', '.join(f'({value}, 0.2)' for value in values)}])"

    def split(self):
        name = self.pick([*self._names, "g"])
        tests = [f"{name} {self.pick(ORDERS)} {self.constant()}"] * 3 + [f"{name} is missing"]
        tests += [f"{name} in [{self.constant()}, {self.constant()}]"]
        return self.pick(tests + ['t == "a"', 't not in ["b", "c"]'] * self._has_text)

    def tree(self, depth, leaves):
        if not depth:
            return [f"score += {self.pick(leaves)}"]
        then, otherwise = (self.tree(self.pick(range(depth)[::-1]), leaves) for _ in range(2))
        indented = [["    " + line for line in arm] for arm in (then, otherwise)]
        return [f"if {self.split()}:", *indented[0], "else:", *indented[1]]

    def block(self, depth, fewest, most):
        return []

    def decision(self):
        leaves = self.pick([[0, 1], [-1, 1, 0.5], AWKWARD, EXTREME])
        count = self.pick([3, 2, 8, 20])
        trees = [line for _ in range(count) for line in self.tree(self.pick([2, 1, 3]), leaves)]
        bar = sum(self.pick(leaves) for _ in range(count))
        return ["score = 0", *trees, f"fairnessTarget(score {self.pick(ORDERS[:4])} {bar})"]


@st.composite
def forests(draw, continuous=False):
    writer = _ForestWriter(draw, continuous, smooth=False)
    return "\n".join(writer.population()), "\n".join(writer.decision())


@st.composite
def programs(draw, continuous=False, smooth=False):
    """A program's population and decision. Only a `smooth` one has irrational functions."""
    writer = _Writer(draw, continuous, smooth)
    return "\n".join(writer.population()), "\n".join(writer.decision())
