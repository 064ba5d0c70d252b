"""Scores the tests' recordings by docs/scoring.md, with mpmath and none of mathcheck's code.

    python3 scripts/score_recordings.py tests/elementwise/recordings > expected.csv
"""

from __future__ import annotations

import csv
import ctypes
import itertools
import math
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import mpmath

mpmath.mp.prec = 1400
FILES = [("pow", "f32"), ("exp", "f32"), ("log", "f32"), ("tan", "f64")]
# Precision, least exponent and greatest exponent.
FORMATS = {"f32": (24, -126, 127), "f64": (53, -1022, 1023)}
CLASSES = ["flushed", "wrong_nan", "wrong_inf", "wrong_zero_sign", "early_inf"]
EXACT = {"pow": mpmath.power, "exp": mpmath.exp, "log": mpmath.log, "tan": mpmath.tan}
LIBM = ctypes.CDLL("libm.so.6")


def same(a: float, b: float) -> bool:
    return (math.isnan(a) and math.isnan(b)) or a.hex() == b.hex()


class Answer:
    """The true value at one input, among the floats of a format."""

    def __init__(self, function: str, dtype: str, arguments: tuple[float, ...]) -> None:
        self.p, self.emin, self.emax = FORMATS[dtype]
        in_c = getattr(LIBM, function)
        in_c.restype = ctypes.c_double
        self.want: float = in_c(*map(ctypes.c_double, arguments))
        is_ordinary = all(math.isfinite(it) and it != 0 for it in arguments)
        # C defines the special cases. A double that under- or overflows is far outside f32.
        self.value = mpmath.mpf(self.want)
        if is_ordinary and math.isfinite(self.want) and self.want != 0:
            self.value = EXACT[function](*map(mpmath.mpf, arguments)).real
        self.is_zero = self.value == 0 and not (is_ordinary and function != "log")
        self.overflows = not mpmath.isfinite(self.value)
        if self.overflows:
            self.exponent = math.inf
            return
        self.exponent = mpmath.frexp(self.value)[1] - 1 if self.value else -math.inf
        binade = min(max(self.exponent, self.emin), self.emax)
        self.ulp = mpmath.ldexp(1, binade - self.p + 1)
        units = int(mpmath.nint(abs(self.value) / self.ulp))
        ordinal = ((binade - self.emin) << (self.p - 1)) + units
        self.ordinal = int(math.copysign(1, self.want)) * ordinal
        self.overflows = units * self.ulp >= mpmath.ldexp(1, self.emax + 1)
        self.want = math.copysign(math.inf if self.overflows else units * self.ulp, self.want)

    def size(self, got: float) -> tuple[float, int]:
        """The error in ULP and in steps."""
        size = mpmath.ldexp(1, self.emax + 1) if math.isinf(got) else mpmath.mpf(abs(got))
        sign = int(math.copysign(1, got))
        binade = max(mpmath.frexp(size)[1] - 1, self.emin) if size else self.emin
        units = int(mpmath.ldexp(size, self.p - 1 - binade))
        ordinal = sign * (((binade - self.emin) << (self.p - 1)) + units)
        return float(abs(sign * size - self.value) / self.ulp), abs(ordinal - self.ordinal)

    def steps(self, got: float) -> float:
        if same(got, self.want):
            return 0
        return math.inf if self.overflows or not math.isfinite(got) else self.size(got)[1]

    def before_flushing(self, got: float) -> float:
        if got != 0 or self.exponent > self.emin:
            return got
        return math.copysign(2.0**self.emin, self.want) if self.exponent == self.emin else self.want

    def plain_class(self, got: float) -> str:
        if math.isnan(got) or math.isnan(self.want):
            return "wrong_nan"
        if math.isinf(got) or self.overflows:
            if got * self.want <= 0 or not self.emax <= self.exponent < self.emax + 2:
                return "wrong_inf"
            return "early_inf" if math.isinf(got) else "measured"
        return "wrong_zero_sign" if got == 0 == self.want else "measured"


@dataclass
class Line:
    answer: Answer
    # The answers for flushed inputs. The first flushes them all and keeps their signs.
    flushed: list[Answer]

    def score(self, got: float, flushes: bool) -> tuple[str, tuple[float, int] | None]:
        answer = self.answer
        if same(got, answer.want):
            return "correct", None if answer.overflows else answer.size(got)
        off = answer.steps(got)
        if off == 0 and flushes and (self.flushed or not answer.is_zero):
            return "flushed", None
        others = self.flushed if flushes else self.flushed[:1]
        left = [(it.steps(it.before_flushing(got)), it) for it in [answer, *others]]
        if min(steps for steps, _ in left[:2]) <= 1:
            left = left[:2]
        left = [it for it in left if flushes or it[0] == 0 or it[1] is answer]
        steps, nearest = min(left, key=lambda it: it[0])
        if steps < off and (flushes or off > 1):
            return "flushed", nearest.size(nearest.before_flushing(got)) if steps else None
        kind = answer.plain_class(got)
        return kind, answer.size(got) if kind in ("measured", "early_inf") else None


def line_of(function: str, dtype: str, arguments: tuple[float, ...]) -> Line:
    def choices(value: float) -> list[float]:
        is_subnormal = 0 < abs(value) < 2.0 ** FORMATS[dtype][1]
        return [0 * value, -(0 * value), value] if is_subnormal else [value]

    *flushed, whole = (Answer(function, dtype, it) for it in itertools.product(*map(choices, arguments)))
    return Line(whole, flushed)


def main(folder: Path) -> None:
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["function", "dtype", "variant", "inputs", "max_ulp", "max_steps", "misrounded", *CLASSES])
    for function, dtype in FILES:
        with (folder / f"{function}-{dtype}.csv").open() as file:
            rows = [{name: float.fromhex(it) for name, it in row.items()} for row in csv.DictReader(file)]
        names = [name for name in rows[0] if name in ("x", "y")]
        lines = [line_of(function, dtype, tuple(row[name] for name in names)) for row in rows]
        for variant in (name for name in rows[0] if name not in names):
            pairs = [(line, row[variant]) for line, row in zip(lines, rows)]
            flushes = any(line.score(got, False)[0] == "flushed" for line, got in pairs)
            scores = [line.score(got, flushes) for line, got in pairs]
            counts = Counter(kind for kind, _ in scores)
            ulp, steps = (max(column) for column in zip(*(size for _, size in scores if size)))
            figures = [len(rows), f"{ulp:.7g}", steps, len(rows) - counts["correct"]]
            out.writerow([function, dtype, variant, *figures, *(counts[it] for it in CLASSES)])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
