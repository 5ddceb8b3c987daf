"""Near-minimax polynomial and rational approximations, with coefficients that a format can hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mpmath import mp, mpf  # type: ignore[import-untyped]

Curve = Callable[[mpf], mpf]

NODES_PER_UNKNOWN = 12
ROUNDS = 12


@dataclass(frozen=True)
class Problem:
    """Make `weight * (P / Q - target)` small between `low` and `high`, where Q(0) is 1."""

    target: Curve
    weight: Curve
    low: mpf
    high: mpf
    # The lowest coefficients of P, where they are prescribed.
    leading: tuple[mpf, ...] = ()


@dataclass(frozen=True)
class Fit:
    """Coefficients from the lowest power up, and the worst weighted error at the nodes."""

    numerator: list[mpf]
    denominator: list[mpf]
    error: mpf


def rounded(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +value


def horner(coefficients: Sequence[mpf], x: mpf) -> mpf:
    total = mpf(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


class LeastSquares:
    """The normal equations of weighted rows, each of which ends with its right-hand side."""

    def __init__(self, rows: list[list[mpf]], weights: list[mpf]) -> None:
        columns = list(zip(*([weight * cell for cell in row] for row, weight in zip(rows, weights))))
        self.products = [[mp.fdot(a, b) for b in columns] for a in columns[:-1]]

    def solve(self, known: Sequence[mpf]) -> list[mpf]:
        """All unknowns, given the first ones."""
        free = self.products[len(known) :]
        matrix = mp.matrix([row[len(known) : -1] for row in free])
        right = mp.matrix([row[-1] - mp.fdot(zip(row, known)) for row in free])
        return [*known, *mp.lu_solve(matrix, right)]


def fit(problem: Problem, terms: int, denominator_terms: int, bits: int) -> Fit:
    """Lawson's reweighted least squares on `P - target * Q`, divided by the last round's Q."""
    unknowns = terms + denominator_terms - 1
    count = NODES_PER_UNKNOWN * unknowns
    middle, radius = (problem.high + problem.low) / 2, (problem.high - problem.low) / 2
    nodes = [middle + radius * mp.cospi(mpf(2 * i + 1) / (2 * count)) for i in range(count)]
    targets = [problem.target(x) for x in nodes]
    weights = [abs(problem.weight(x)) for x in nodes]
    rows = [
        [*(x**k for k in range(terms)), *(-y * x**k for k in range(1, denominator_terms)), y]
        for x, y in zip(nodes, targets)
    ]

    def judge(solution: list[mpf]) -> tuple[list[mpf], list[mpf]]:
        below = [horner([mpf(1), *solution[terms:]], x) for x in nodes]
        values = [horner(solution[:terms], x) / q for x, q in zip(nodes, below)]
        return below, [w * abs(value - y) for w, value, y in zip(weights, values, targets)]

    emphasis, denominators = [mpf(1)] * count, [mpf(1)] * count
    for step in range(ROUNDS):
        system = LeastSquares(rows, [w * mp.sqrt(e) / q for w, e, q in zip(weights, emphasis, denominators)])
        denominators, errors = judge(system.solve(problem.leading))
        # The errors say little until the denominator has settled.
        if step >= ROUNDS // 3:
            emphasis = [e * error for e, error in zip(emphasis, errors)]

    # Each coefficient makes up for the rounding of those before it.
    settled = list(problem.leading)
    while len(settled) < unknowns:
        settled.append(rounded(system.solve(settled)[len(settled)], bits))
    return Fit(settled[:terms], [mpf(1), *settled[terms:]], max(judge(settled)[1]))
