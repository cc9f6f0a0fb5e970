"""Derives the library's polynomials and split constants.

Run `python coefficients.py | rustfmt > coefficients.rs`, with mpmath installed.
Each polynomial is a weighted minimax fit, found by Remez's exchange on a grid.
"""

import math
import struct
from collections.abc import Callable
from itertools import groupby
from typing import TypeAlias

import mpmath as mp

mp.mp.dps = 80
Real: TypeAlias = mp.mpf
Function = Callable[[Real], Real]
GRID = 1200


def remez(
    target: Function, weight: Function, span: tuple[Real, Real], terms: int
) -> tuple[list[Real], Real]:
    """The polynomial P that minimises the largest `weight * (P - target)`, and that error."""
    middle, radius = (span[0] + span[1]) / 2, (span[1] - span[0]) / 2
    xs = [middle - radius * mp.cospi((i + Real(0.5)) / GRID) for i in range(GRID)]
    ys, ws = [target(x) for x in xs], [abs(weight(x)) for x in xs]
    nodes = [int((i + 0.4) * GRID / (terms + 1)) for i in range(terms + 1)]
    for _ in range(12):
        rows = [
            [xs[i] ** k for k in range(terms)] + [(-1) ** j / ws[i]] for j, i in enumerate(nodes)
        ]
        *fit, level = mp.lu_solve(mp.matrix(rows), mp.matrix([ys[i] for i in nodes]))
        errors = [
            w * (mp.fsum(c * x**k for k, c in enumerate(fit)) - y)
            for x, y, w in zip(xs, ys, ws, strict=True)
        ]
        sizes = [abs(error) for error in errors]
        runs = groupby(range(GRID), key=[error > 0 for error in errors].__getitem__)
        nodes = [max(run, key=sizes.__getitem__) for _, run in runs]
        if max(sizes) < 1.01 * abs(level):
            break
    return fit, max(sizes)


def single(value: Real) -> float:
    """The nearest float."""
    return float(struct.unpack("f", struct.pack("f", float(value)))[0])


def emit(name: str, doc: str, singles: list[float], doubles: list[float]) -> None:
    """Prints one table. Bits, unlike decimals, are exact and short."""

    def words(values: list[float], code: str) -> str:
        return ", ".join("0x" + struct.pack(">" + code, value).hex() for value in values)

    print(f"\n/// {doc}\npub const {name}: Table = Table {{")
    print(f"    single: &[{words(singles, 'f')}],\n    double: &[{words(doubles, 'd')}],\n}};")


def polynomial(
    name: str,
    form: str,
    target: Function,
    weight: Function,
    span: tuple[Real, Real],
    terms: tuple[int, int],
) -> None:
    """Prints the fits for float and for double; one of no terms is left empty."""
    fits = [
        remez(target, weight, (Real(span[0]), Real(span[1])), count) if count else ([], 0)
        for count in terms
    ]
    errors = " and ".join(f"2^{float(mp.log(error, 2)):.1f}" for fit, error in fits if fit)
    emit(
        name,
        f"{form}, within {errors}.",
        [single(c) for c in fits[0][0]],
        [float(c) for c in fits[1][0]],
    )


def parts(name: str, doc: str, value: Real, short: int) -> None:
    """Prints a sum: `short` parts of half the precision and a whole one, or `-short` whole ones."""

    def split(precision: int) -> list[float]:
        rest, found = value, []
        for bits in [precision // 2] * short + [precision] * max(1, -short):
            unit = Real(2) ** (math.frexp(float(rest))[1] - bits)
            found.append(float(mp.nint(rest / unit) * unit))
            rest -= found[-1]
        return found

    emit(name, doc, split(24), split(53))


def exponential(name: str, base: Real, span: tuple[Real, Real], terms: tuple[int, int]) -> None:
    """Fits `base^r`, exactly 1 at 0."""
    shown = "e" if base == mp.e else base
    form = f"`{shown}^r = 1 + r P(r)` on [{float(span[0]):.2f}, {float(span[1]):.2f}]"
    polynomial(name, form, lambda r: (base**r - 1) / r, lambda r: r / base**r, span, terms)


def logarithm(name: str, base: Real, terms: tuple[int, int]) -> None:
    """Fits the logarithm of a number within a factor √2 of 1."""

    def target(f: Real) -> Real:
        return mp.log(1 + f, base) / f

    polynomial(
        name, f"`{name.lower()}(1 + f) = f P(f)`", target, lambda f: 1 / target(f), NEAR_ONE, terms
    )


def odd(name: str, function: Function, slope: Real, end: Real, terms: tuple[int, int]) -> None:
    """Fits an odd function, less its first term."""
    first = "x" if slope == 1 else f"{float(slope):.3f} x"
    polynomial(
        name,
        f"`{name.lower()}(x) = {first} + x³ P(x²)` up to {float(end):.2f}",
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - slope) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        (0, end**2),
        terms,
    )


def scaled_erfc(q: Real) -> Real:
    """A multiple of erfc(x) that hardly varies, as a function of q = (x - 3) / (x + 3)."""
    x = 3 * (1 + q) / (1 - q)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)


def stirling_rest(x: Real) -> Real:
    """What Stirling's formula lacks of log Γ(x)."""
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


NEAR_ONE = (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1)
# A reduction rounds its quotient, so the rest can lie a little past its bound.
HALF_LN2 = mp.ln2 * 0.5001
EIGHTH_TURN = mp.pi * 0.256

print(
    "//! Polynomials, lowest power first, and split constants. `coefficients.py` writes this file."
)
print("\nuse super::Table;")
parts("LN_2", "ln 2, in parts whose first has exact products with an exponent.", mp.ln2, 1)
parts("LOG10_2", "log₁₀ 2, likewise.", mp.log10(2), 1)
parts("TWO_LOG2_E", "2 / ln 2, in two whole parts.", 2 / mp.ln2, -2)
parts("PI_FUSED", "π, in three whole parts.", +mp.pi, -3)
parts("PI_SHORT", "π, in parts whose products with a short integer are exact.", +mp.pi, 4)
exponential("EXP", mp.e, (-HALF_LN2, HALF_LN2), (5, 11))
exponential("EXP2", 2, (-0.5001, 0.5001), (5, 11))
exponential("EXP2_PRECISE", 2, (-0.5001, 0.5001), (6, 11))
exponential("EXP2_FRACTION", 2, (0, 1), (5, 11))
exponential("EXP10", 10, (-HALF_LN2 / mp.ln10, HALF_LN2 / mp.ln10), (6, 11))
polynomial(
    "EXPM1",
    "`e^r - 1 = r + r² P(r)`",
    lambda r: (mp.expm1(r) - r) / r**2,
    lambda r: r**2 / mp.expm1(r),
    (-HALF_LN2, HALF_LN2),
    (5, 11),
)
logarithm("LOG", mp.e, (9, 21))
logarithm("LOG2", 2, (9, 21))
logarithm("LOG10", 10, (10, 21))
polynomial(
    "LOG1P",
    "`log(1 + f) = f + f² P(f)`",
    lambda f: (mp.log1p(f) - f) / f**2,
    lambda f: f**2 / mp.log1p(f),
    NEAR_ONE,
    (9, 21),
)
odd("LOG2_RATIO", lambda s: mp.log((1 + s) / (1 - s), 2), 2 / mp.ln2, 3 - 2 * mp.sqrt(2), (3, 8))
odd("SIN", mp.sin, 1, EIGHTH_TURN, (3, 6))
polynomial(
    "COS",
    "`cos(x) = 1 + x² P(x²)` up to 0.80",
    lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
    lambda z: z / mp.cos(mp.sqrt(z)),
    (0, EIGHTH_TURN**2),
    (3, 7),
)
odd("TAN", mp.tan, 1, EIGHTH_TURN, (6, 14))
odd("ASIN", mp.asin, 1, 0.5, (5, 12))
odd("ATAN", mp.atan, 1, 1, (8, 20))
odd("ERF", mp.erf, 2 / mp.sqrt(mp.pi), 1, (5, 12))
polynomial(
    "ERFC", "`erfc(x) = 2^P(x)` on [1, 4]", lambda x: mp.log(mp.erfc(x), 2), mp.erfc, (1, 4), (6, 0)
)
polynomial(
    "ERFC_SCALED",
    "`(1 + 2x) e^(x²) erfc(x) = P((x - 3) / (x + 3))` up to 27.5",
    scaled_erfc,
    lambda q: 1 / scaled_erfc(q),
    (-1, 24.5 / 30.5),
    (10, 22),
)
polynomial(
    "LGAMMA",
    "`log Γ(2 + f) = f P(f)` on [-0.75, 0.25]",
    lambda f: mp.loggamma(2 + f) / f,
    lambda f: f / mp.loggamma(2 + f),
    (-0.75, 0.25),
    (10, 21),
)
polynomial(
    "STIRLING",
    "`log Γ(x) = (x - ½) log x - x + ½ log 2π + P(1 / x²) / x` from 8 on",
    lambda z: stirling_rest(1 / mp.sqrt(z)) / mp.sqrt(z),
    mp.sqrt,
    (0, 1 / 64),
    (2, 7),
)
