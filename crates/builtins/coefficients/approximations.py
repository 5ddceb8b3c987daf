"""What the math functions approximate. Each weight turns an error into one relative to the final result."""

from dataclasses import dataclass

from mpmath import mp, mpf  # type: ignore[import-untyped]

from fit import Curve, Problem


@dataclass(frozen=True)
class Approximation:
    name: str
    formula: str
    problem: Problem
    terms: int
    denominator_terms: int = 1


def relative(target: Curve, low: mpf, high: mpf, leading: tuple[mpf, ...] = ()) -> Problem:
    return Problem(target, lambda x: 1 / target(x), low, high, leading)


def tail(function: Curve, head: Curve, power: int, low: mpf, high: mpf) -> Problem:
    """P(x), where function(x) = head(x) + x^power P(x)."""
    return Problem(lambda x: (function(x) - head(x)) / x**power, lambda x: x**power / function(x), low, high)


def squared_tail(function: Curve, head: Curve, power: int, reach: mpf) -> Problem:
    """P(z), where function(x) = head(x) + x^power P(x^2) for |x| up to `reach`."""
    plain = tail(function, head, power, mpf(0), reach)
    return Problem(lambda z: plain.target(mp.sqrt(z)), lambda z: plain.weight(mp.sqrt(z)), mpf(0), reach**2)


def odd(function: Curve, reach: mpf) -> Problem:
    return squared_tail(function, lambda x: x, 3, reach)


def even(function: Curve, reach: mpf) -> Problem:
    return squared_tail(function, lambda _: mpf(1), 2, reach)


def exponentials(single: bool) -> list[Approximation]:
    # A reduction may overshoot a little.
    half = mpf("0.502")
    reach, reach10 = half * mp.ln2, half * mp.log10(2)
    exp2 = relative(lambda x: 2**x, -half, half, (mpf(1),))
    exp10 = relative(lambda x: 10**x, -reach10, reach10, (mpf(1),))
    expm1 = tail(mp.expm1, lambda x: x, 2, -reach, reach)
    return [
        Approximation("exp_tail", "(e^x - 1 - x) / x^2", expm1, 5 if single else 10),
        Approximation("exp2_near_zero", "2^x", exp2, 7 if single else 12),
        Approximation("exp10_near_zero", "10^x", exp10, 7 if single else 12),
        Approximation("sinh_tail", "(sinh r - r) / r^3 at x = r^2", odd(mp.sinh, reach), 2 if single else 5),
        Approximation("cosh_tail", "(cosh r - 1) / r^2 at x = r^2", even(mp.cosh, reach), 3 if single else 5),
    ]


def logarithms(single: bool) -> list[Approximation]:
    low, high = mp.sqrt(0.5), mp.sqrt(2)
    reach = 2 * (high - 1) / (high + 1)

    def log_of_ratio(s: mpf) -> mpf:
        return mp.log((2 + s) / (2 - s))

    ratio = "log((2 + s) / (2 - s))"
    if single:
        short = Approximation(
            "log1p_tail", "(log(1 + x) - x) / x^2", tail(mp.log1p, lambda x: x, 2, low - 1, high - 1), 8
        )
    else:
        short = Approximation(
            "log_ratio_tail", f"({ratio} - s) / s^3 at x = s^2", odd(log_of_ratio, reach), 7
        )
    twelfth = mpf(1 / 12) if not single else mpf(round(2**27 / 12)) / 2**27
    long = squared_tail(log_of_ratio, lambda s: s + twelfth * s**3, 5, reach)
    return [
        short,
        Approximation(
            "log_ratio_rest", f"({ratio} - s - s^3 / 12) / s^5 at x = s^2", long, 3 if single else 7
        ),
        Approximation("cbrt_estimate", "x^(1/3)", relative(mp.cbrt, low, high), 4 if single else 10),
    ]


def circular(single: bool) -> list[Approximation]:
    # The quadrant of a large argument is picked with a rounded product, which widens the range.
    reach = mp.pi / 4 + (mpf("0.02") if single else mpf("0.0001"))
    return [
        Approximation("sin_tail", "(sin r - r) / r^3 at x = r^2", odd(mp.sin, reach), 3 if single else 6),
        Approximation("cos_tail", "(cos r - 1) / r^2 at x = r^2", even(mp.cos, reach), 3 if single else 6),
        Approximation(
            "asin_tail", "(asin r - r) / r^3 at x = r^2", odd(mp.asin, mpf(0.5)), 5 if single else 12
        ),
        Approximation(
            "atan_tail", "(atan r - r) / r^3 at x = r^2", odd(mp.atan, mpf(1)), 8 if single else 19
        ),
    ]


def special(single: bool) -> list[Approximation]:
    erf_reach, erfc_reach = limits(single)["ERF_IS_ONE"], limits(single)["ERFC_IS_ZERO"]
    erf = relative(lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z), mpf(0), erf_reach**2)
    erfc = relative(lambda x: mp.erfc(x) * mp.exp(x * x), mpf(0), erfc_reach, (mpf(1),))
    gamma = relative(lambda x: (mp.rgamma(1 + x) - 1) / x, mpf(-0.5), mpf(0.5))

    log_gamma = relative(lambda x: mp.loggamma(2 + x) / x, mpf(-0.5), mpf(0.5))

    def stirling(z: mpf) -> mpf:
        r = 1 / mp.sqrt(z)
        return (mp.loggamma(r) - (r - 0.5) * mp.log(r) + r - mp.log(2 * mp.pi) / 2) * r

    series = Problem(stirling, mp.sqrt, mpf(0), 1 / limits(single)["STIRLING_FROM"] ** 2)
    return [
        Approximation("erf_ratio", "erf(r) / r at x = r^2", erf, *((6, 6) if single else (13, 13))),
        Approximation("erfc_ratio", "erfc(x) e^(x^2)", erfc, *((5, 6) if single else (10, 11))),
        Approximation("log_gamma_slope", "log gamma(2 + x) / x", log_gamma, 8 if single else 17),
        Approximation("reciprocal_gamma_tail", "(1 / gamma(1 + x) - 1) / x", gamma, 9 if single else 16),
        Approximation(
            "stirling_tail",
            "r times the rest of Stirling's formula at x = 1 / r^2",
            series,
            2 if single else 6,
        ),
    ]


def for_gpus() -> list[Approximation]:
    """Where a reciprocal is cheap, these are shorter than a quotient of two polynomials."""
    tanh = odd(mp.tanh, limits(True)["TANH_REACH"])
    return [
        Approximation("tan_tail", "(tan r - r) / r^3 at x = r^2", odd(mp.tan, mp.pi / 4 + mpf("0.02")), 6),
        Approximation("tanh_tail", "(tanh r - r) / r^3 at x = r^2", tanh, 4),
    ]


def limits(single: bool) -> dict[str, mpf]:
    """The ends of ranges, which the code has to know too."""
    return {
        "ERF_IS_ONE": mpf(3.875 if single else 5.875),
        "ERFC_IS_ZERO": mpf(10.25 if single else 27.5),
        "STIRLING_FROM": mpf(8.5),
        **({"TANH_REACH": mpf(0.5625)} if single else {}),
    }


def approximations(single: bool) -> list[Approximation]:
    common = [*exponentials(single), *logarithms(single), *circular(single), *special(single)]
    return common + for_gpus() if single else common
