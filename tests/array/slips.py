"""Right kernels for `--py`, and each with one slip. They compute in a format wider than their inputs'."""

from __future__ import annotations

from typing import Any

import numpy as np

KEPT: dict[Any, Any] = {}


def wide(x: Any) -> Any:
    return x.astype(np.float64)


def total(x: Any) -> Any:
    return wide(x).sum().astype(x.dtype)


def wrong_vector_path(x: Any) -> Any:
    return total(x) if x.size % 4 else x[0]


def drops_the_last(x: Any) -> Any:
    return total(x[:-1] if x.size > 1000 else x)


def drops_the_first(x: Any) -> Any:
    return total(x[1:] if x.size > 1000 else x)


def drops_one_past_a_block(x: Any) -> Any:
    return total(np.delete(x, 4096) if x.size > 4096 else x)


def doubles_the_ends_of_blocks(x: Any) -> Any:
    return total(np.concatenate([x, x[1023::1024]]))


def swallows_nan_in_the_tail(x: Any) -> Any:
    in_tail = np.arange(x.size) >= max(x.size // 8 * 8, 8)
    return total(x[~(in_tail & np.isnan(wide(x)))])


def overflows_early(x: Any) -> Any:
    return np.where(abs(wide(total(x))) > 3e38, wide(total(x)) * np.inf, wide(total(x))).astype(x.dtype)


def saturates(x: Any) -> Any:
    return np.minimum(wide(total(x)), 3.38e38).astype(x.dtype)


def keeps_by_shape(x: Any) -> Any:
    return KEPT.setdefault(x.shape, total(x))


def keeps_by_address(x: Any) -> Any:
    return KEPT.setdefault((x.ctypes.data, x.size), total(x))


def softmax(x: Any, start: float = -np.inf, summed: int | None = None) -> Any:
    powers = np.exp(wide(x) - np.maximum(wide(x).max(-1, keepdims=True), start))
    return (powers / powers[:, :summed].sum(-1, keepdims=True)).astype(x.dtype)


def starts_at_zero(x: Any) -> Any:
    return softmax(x, start=0)


def starts_low(x: Any) -> Any:
    return softmax(x, start=-5e4)


def sums_4096_columns(x: Any) -> Any:
    return softmax(x, summed=4096)


def moments(x: Any, least: float = np.inf, most: float = -np.inf) -> Any:
    values = wide(x)
    return np.array([values.sum(), values @ values, values.min(initial=least), values.max(initial=most)], x.dtype)


def minimum_starts_high(x: Any) -> Any:
    return moments(x, least=1e30)


def maximum_starts_at_zero(x: Any) -> Any:
    return moments(x, most=0)


def product(x: Any, y: Any) -> Any:
    return (wide(x) @ wide(y)).astype(x.dtype)


def drops_an_odd_term(x: Any, y: Any) -> Any:
    depth = max(len(y) // 2 * 2, 1)
    return product(x[:, :depth], y[:depth])


def repeats_a_row_past_a_tile(x: Any, y: Any) -> Any:
    return product(x[np.minimum(np.arange(len(x)), 255)], y)


def repeats_a_column_past_a_tile(x: Any, y: Any) -> Any:
    return product(x, y[:, np.minimum(np.arange(y.shape[1]), 255)])


def takes_fp8(x: Any, y: Any) -> Any:
    def rounded(values: Any) -> Any:
        mantissas, exponents = np.frexp(values)
        return np.ldexp(np.rint(16 * mantissas), exponents - 4)

    return product(rounded(x), rounded(y))


def scatter(x: Any, y: Any) -> Any:
    return np.bincount(y, wide(x), 16).astype(x.dtype)


def flushes_whole_vectors(x: Any, y: Any) -> Any:
    """A dot product as a CPU's bf16 instructions make it: only the remainder keeps its subnormals."""

    def flushed(values: Any) -> Any:
        return np.where((abs(values) < 2.0**-126) & (np.arange(x.size) < x.size // 32 * 32), 0, values)

    return flushed(flushed(wide(x)) * flushed(wide(y))).sum().astype(x.dtype)
