"""Runs a user's Python callable for mathcheck. Needs only the library that the callable uses.

Each line on the channel is `[method, arguments]` for `Session`, and is answered by `{"Ok": value}`
or `{"Err": {kind: message}}`. Arrays lie in memory that both processes share.
"""

from __future__ import annotations

import atexit
import json
import os
import socket
import sys
import time
import traceback
from dataclasses import dataclass
from typing import Any

from mathcheck_arrays import LIBRARIES, Numpy
from mathcheck_loading import AfterImport, Refusal, load_expression, load_function, takes_keywords
from mathcheck_memory import Disturbance, GpuMemory, HostMemory


@dataclass
class Computation:
    file: str | None
    code: str  # the expression, or the function's name in `file`
    quoted: str  # the expression as a reproducer may hold it
    inputs: dict[str, str]  # each argument's dtype, in order
    outputs: dict[str, str]
    by_name: bool  # whether the user chose the names of the inputs
    elementwise: bool
    array: str | None
    gpu: int | None
    needs_gpu: bool

    def prepare_libraries(self) -> list[str]:
        """Has each library set up as it is imported. The list then grows by the lines that do the same."""
        wide = not {"float64", "int64"}.isdisjoint([*self.outputs.values(), *self.inputs.values()])
        lines: list[str] = []

        def prepare(module: Any) -> None:
            lines.extend(LIBRARIES[module.__name__].prepare(module, self.gpu, wide))

        for name in LIBRARIES:
            AfterImport(name, prepare)
        return lines

    def choose_library(self) -> Numpy:
        imported: list[str] = [name for name in LIBRARIES if name != "numpy" and name in sys.modules]
        if self.array is None and len(imported) > 1:
            raise Refusal("usage", f"it imports {' and '.join(imported)}; say which it takes with --array")
        library = LIBRARIES[self.array or [*imported, "numpy"][0]](self.gpu)
        if self.needs_gpu and not library.gpu and library.name != "numpy":
            raise Refusal("cannot_run", f"--device asks for a GPU, but {library.name} sees none")
        return library

    def reproducer(self, library: Numpy, loading: list[str]) -> str:
        modules = {library.xp.__name__, *map(library.home_of, self.inputs.values())}
        modules |= set() if self.elementwise else {"numpy"}
        lines = [*dict.fromkeys([*(f"import {module}" for module in sorted(modules)), *loading])]
        for name, dtype in self.inputs.items():
            values = f'[float.fromhex("{{{name}}}")]' if self.elementwise else f'numpy.load("{{folder}}/{name}.npy")'
            lines.append(f"{name} = {library.spell(values, dtype)}")
        arguments = ", ".join(f"{name}={name}" if self.by_name else name for name in self.inputs)
        call = f"{self.code}({arguments})" if self.file else self.quoted.strip()
        shown = "float(result.item()).hex()" if self.elementwise else "result.tolist()"
        return "\n".join([*lines, f"result = {call}", f"print({shown})"])


class Session:
    def __init__(self, shared_file: int) -> None:
        self.shared_file = shared_file
        self.memory: Any = None
        self.disturbance: Disturbance | None = None
        self.seconds = 0.0  # of the last undisturbed call
        self.described: list[Any] = []  # results that the next call delivers

    def load(self, inputs: list[tuple[str, str]], outputs: list[tuple[str, str]], **fields: Any) -> dict[str, Any]:
        computation = Computation(inputs=dict(inputs), outputs=dict(outputs), **fields)
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        setup = computation.prepare_libraries()
        if computation.file:
            self.function, loading = load_function(computation.file, computation.code)
            computation.by_name = computation.by_name and takes_keywords(self.function, list(computation.inputs))
        else:
            self.function, loading = load_expression(computation.code.strip(), list(computation.inputs))
        self.keywords = list(computation.inputs) if computation.by_name else []
        library = computation.choose_library()
        self.library, self.gpu = library, computation.gpu or 0
        version = f"{library.name} {sys.modules[library.name].__version__}"
        reproducer = computation.reproducer(library, setup + loading)
        return {"gpu": library.gpu, "library": version, "reproducer": reproducer}

    def share_host(self, size: int) -> None:
        self.memory = HostMemory(self.shared_file, size)

    def share_gpu(self, handle: list[int]) -> None:
        if self.memory:
            self.memory.call("cuIpcCloseMemHandle", self.memory.base)
        self.memory = GpuMemory(self.gpu, handle)

    def view(self, offset: int, size: int, dtype: str, shape: list[int], strides: list[int]) -> Any:
        flat = self.library.flat(self.memory.part(offset, size), dtype)
        count, is_dense = 1, True
        for length, stride in zip(reversed(shape), reversed(strides)):
            count, is_dense = count * length, is_dense and stride == count
        if is_dense and len(flat) == count:
            return flat.reshape(shape)
        return self.library.strided(flat, shape, strides)

    def disturb(self, ptx: str | None) -> bool:
        self.disturbance = Disturbance(self.memory, ptx) if ptx and self.memory.on_gpu else None
        return bool(self.memory.on_gpu)

    def compute(self, inputs: list[dict[str, Any]]) -> list[Any]:
        arrays = [self.view(**slot) for slot in inputs]
        self.library.wait(arrays)
        self.library.wake()
        if self.disturbance:
            self.disturbance.launch(self.seconds)
        named = dict(zip(self.keywords, arrays))
        start = time.perf_counter()
        returned = self.function(**named) if named else self.function(*arrays)
        self.library.wait(returned)
        if not self.disturbance:
            self.seconds = time.perf_counter() - start
        return [*returned] if isinstance(returned, (tuple, list)) else [returned]

    def describe(self, inputs: list[dict[str, Any]], outputs: list[Any]) -> list[tuple[str, list[int]]]:
        """A first call may differ from all others, so its results are kept, apart from the inputs' memory."""
        results = self.compute(inputs)
        for result in results:
            self.check_kind(result)
        self.described = [self.library.copy(result) for result in results]
        self.library.wait(self.described)
        return [(str(result.dtype).removeprefix("torch."), [*result.shape]) for result in results]

    def call(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> float:
        results, self.described = self.described or self.compute(inputs), []
        if len(results) != len(outputs):
            raise Refusal("cannot_run", f"it returned {len(results)} values, not {len(outputs)}")
        for result, slot in zip(results, outputs):
            self.check(result, slot["dtype"], tuple(slot["shape"]))
            dense, address = self.library.dense(result, self.memory.on_gpu)
            self.library.wait(dense)
            self.memory.write(slot["offset"], address, slot["size"])
        return self.seconds

    def check_kind(self, result: Any) -> None:
        if not isinstance(result, self.library.types):
            kind = f"{type(result).__module__}.{type(result).__name__}"
            raise Refusal("cannot_run", f"it returned a {kind}, not a {self.library.name} array")
        if self.library.name == "numpy" and self.library.xp.ma.is_masked(result):
            raise Refusal("cannot_run", "it returned masked elements; say what they are with .filled(value)")

    def check(self, result: Any, dtype: str, shape: tuple[int, ...]) -> None:
        self.check_kind(result)
        if result.dtype != self.library.dtype(dtype):
            wrong = f"{result.dtype}, not {dtype}; mathcheck does not cast results"
        elif tuple(result.shape) != shape:
            wrong = f"shape {tuple(result.shape)}, not {shape}"
        else:
            return
        raise Refusal("cannot_run", f"it returned {wrong}")


def describe(error: BaseException) -> str:
    """The traceback, from the first frame that is the user's."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(("<mathcheck", "<frozen")):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


def main() -> None:
    channel, session = socket.socket(fileno=os.dup(0)), Session(os.dup(1))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    channel.sendall(b'{"Ok": null}\n')
    for line in channel.makefile():
        method, arguments = json.loads(line)
        try:
            reply = {"Ok": getattr(session, method)(**arguments)}
        except Refusal as refusal:
            reply = {"Err": dict([refusal.args])}
        except BaseException as error:  # noqa: BLE001 (`sys.exit` in the user's code is reported too)
            reply = {"Err": {"cannot_run": describe(error)}}
        channel.sendall(json.dumps(reply).encode() + b"\n")
    # Tearing a framework down takes longer than most checks.
    atexit._run_exitfuncs()
    os._exit(0)
