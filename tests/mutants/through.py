"""The kernels of library.cpp as functions of NumPy and PyTorch arrays, and as a maker of recordings."""

from __future__ import annotations

import ctypes
import os
import sys
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

DTYPES: dict[str, Any] = {
    "f64": np.float64,
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "i64": np.int64,
}
KERNEL, INPUT, OUTPUT = (os.environ[f"MUTANT_{name}"] for name in ("KERNEL", "INPUT", "OUTPUT"))
LIBRARY = ctypes.CDLL("./mutants.so")


class Array(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("size", ctypes.c_int64),
        ("dtype", ctypes.c_char_p),
        ("device", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
    )


def described(array: Any) -> Array:
    name = next(name for name, dtype in DTYPES.items() if array.dtype == dtype)
    axes, strides = ctypes.c_int64 * array.ndim, (stride // array.itemsize for stride in array.strides)
    return Array(array.ctypes.data, array.size, name.encode(), -1, array.ndim, axes(*array.shape), axes(*strides))


def of_numpy(*inputs: Any) -> Any:
    x, y = inputs[0], inputs[-1]
    reduced = {"SUM": (), "DOT": (), "NORM": (), "GEMV": x.shape[:1], "GEMM": x.shape[:1] + y.shape[1:]}
    out = np.zeros(reduced.get(KERNEL, x.shape), DTYPES[OUTPUT])
    arrays = [described(array) for array in (*inputs, out)]
    LIBRARY.mutant((Array * len(inputs))(*arrays[:-1]), ctypes.byref(arrays[-1]))
    return out


def of_torch(*inputs: Any) -> Any:
    import torch

    whole = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
    out = of_numpy(*(tensor.view(whole[tensor.itemsize]).numpy().view(DTYPES[INPUT]) for tensor in inputs))
    return torch.from_numpy(out.view(f"i{out.itemsize}")).view(getattr(torch, out.dtype.name))


if __name__ == "__main__":
    results = of_numpy(*(np.load(Path(file)).astype(DTYPES[INPUT]) for file in sys.argv[1:]))
    np.save("results.npy", results if OUTPUT in ("f64", "f16") else results.astype(np.float32))
