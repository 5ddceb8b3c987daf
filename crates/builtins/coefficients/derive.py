"""Writes the constants and polynomials of `cl/math`. Needs mpmath, and takes no arguments."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mpmath import mp, mpf  # type: ignore[import-untyped]

from approximations import Approximation, approximations, limits
from fit import fit, rounded

OUTPUT = Path(__file__).resolve().parent.parent / "cl" / "math" / "derived"
BANNER = "// Written by crates/builtins/coefficients/derive.py. Change that script, not this file."
# Horner's rule has the fewest operations, but a longer chain of them leaves the processor waiting.
LONGEST_CHAIN = 6
# The lowest terms decide the rounding error, so they always follow Horner's rule.
HORNER_TERMS = 2
TWO_OVER_PI_WORDS = 19


@dataclass(frozen=True)
class Format:
    name: str
    bits: int
    exponent_bits: int
    suffix: str

    def literal(self, value: mpf) -> str:
        digits, exponent = float(rounded(value, self.bits)).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


FLOAT = Format("float", 24, 8, "f")
DOUBLE = Format("double", 53, 11, "")


def pieces(name: str, value: mpf, sizes: list[int]) -> dict[str, mpf]:
    """Numbers of so many bits each, whose sum is `value`."""
    found: dict[str, mpf] = {}
    for size in sizes:
        found[f"{name}_{len(found) + 1}"] = rounded(value - sum(found.values()), size)
    return found


def constants(form: Format) -> dict[str, mpf]:
    # The product of a piece this short and an exponent is exact.
    short = [form.bits - form.exponent_bits, form.bits]
    return {
        "PI": mp.pi,
        "ONE_OVER_PI": 1 / mp.pi,
        "LN2": mp.ln2,
        "LOG2_E": 1 / mp.ln2,
        "LOG2_10": mp.ln10 / mp.ln2,
        "LOG10_2": mp.log10(2),
        "SQRT_HALF": mp.sqrt(0.5),
        "CBRT_2": mp.cbrt(2),
        "LOG_SQRT_TWO_PI": mp.log(2 * mp.pi) / 2,
        **pieces("LN2", +mp.ln2, short),
        **pieces("LOG10_2", mp.log10(2), short),
        **pieces("LOG10_E", 1 / mp.ln10, [form.bits] * 2),
        **pieces("HALF_PI", mp.pi / 2, [form.bits] * 3),
        **limits(form == FLOAT),
    }


def polynomial(form: Format, name: str, coefficients: list[mpf], is_chain: bool) -> Iterator[str]:
    """Statements that leave the value at `x` in a variable of this name."""
    terms = [form.literal(coefficient) for coefficient in coefficients]
    serial = len(terms) - 1 if is_chain or len(terms) <= LONGEST_CHAIN else HORNER_TERMS
    # Estrin's scheme: neighbours are joined, then neighbouring pairs, and so on.
    parts, power = terms[serial:], 1
    while len(parts) > 1:
        factor = "x" if power == 1 else f"x{power}"
        joined = []
        for i in range(0, len(parts) - 1, 2):
            joined.append(f"{name}{serial + i * power}_{2 * power}")
            yield f"    real {joined[-1]} = mul_add({parts[i + 1]}, {factor}, {parts[i]});"
        parts, power = joined + parts[2 * len(joined) :], 2 * power
    yield f"    real {name} = {parts[0]};"
    for term in reversed(terms[:serial]):
        yield f"    {name} = mul_add({name}, x, {term});"


def statements(form: Format, numerator: list[mpf], denominator: list[mpf], is_chain: bool) -> list[str]:
    body = list(polynomial(form, "p", numerator, is_chain))
    if len(denominator) > 1:
        body += polynomial(form, "q", denominator, is_chain)
    squares = {"x2": "x", "x4": "x2", "x8": "x4", "x16": "x8"}.items()
    used = [(power, root) for power, root in squares if any(f" {power}," in line for line in body)]
    return [f"    real {power} = {root} * {root};" for power, root in used] + body


def function(form: Format, approximation: Approximation) -> Iterator[str]:
    problem = approximation.problem
    found = fit(problem, approximation.terms, approximation.denominator_terms, form.bits)
    error = mp.nstr(found.error * 2**form.bits, 2)
    yield ""
    yield f"// {approximation.formula}"
    yield f"// for x from {mp.nstr(problem.low, 4)} to {mp.nstr(problem.high, 4)}, to {error} / 2^{form.bits}."
    yield f"static real {approximation.name}(real x) {{"
    chain, tree = (statements(form, found.numerator, found.denominator, is_chain) for is_chain in (True, False))
    # A GPU has other threads to run meanwhile.
    yield from chain if chain == tree else ["#ifdef FOR_GPU", *chain, "#else", *tree, "#endif"]
    yield f"    return {'rough_quotient(p, q)' if approximation.denominator_terms > 1 else 'p'};\n}}"


def defines(form: Format, values: dict[str, mpf]) -> Iterator[str]:
    return (f"#define {name} ({form.literal(value)})" for name, value in values.items())


def header(form: Format) -> Iterator[str]:
    yield from defines(form, constants(form))
    for approximation in approximations(form == FLOAT):
        yield from function(form, approximation)


def reduction_header() -> Iterator[str]:
    yield "// Pieces of pi / 2. The product of any but the last and an integer below 2^20 is exact."
    yield from defines(DOUBLE, pieces("SHORT_HALF_PI", mp.pi / 2, [33, 33, 33, 53]))
    yield ""
    yield "// The bits of 2 / pi, with the binary point after the first word."
    yield "static constant ulong TWO_OVER_PI[] = {"
    with mp.workprec(64 * (TWO_OVER_PI_WORDS + 2)):
        words = [int(mp.ldexp(2 / mp.pi, 64 * i)) % 2**64 for i in range(TWO_OVER_PI_WORDS + 1)]
    for first in range(0, len(words), 4):
        yield "    " + " ".join(f"{word:#018x}," for word in words[first : first + 4])
    yield "};"


def main() -> None:
    mp.prec = 500
    OUTPUT.mkdir(exist_ok=True)
    for name, lines in {
        "float": header(FLOAT),
        "double": header(DOUBLE),
        "reduction": reduction_header(),
    }.items():
        (OUTPUT / f"{name}.h").write_text("\n".join([BANNER, "", *lines, ""]))


if __name__ == "__main__":
    main()
