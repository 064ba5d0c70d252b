"""The array libraries, each behind the same few methods."""

from __future__ import annotations

from importlib import import_module
from typing import Any


class Numpy:
    """One array library: makes its arrays over shared memory, and reads them back."""

    name = "numpy"

    @staticmethod
    def prepare(module: Any, gpu: int | None, wide: bool) -> list[str]:
        """Sets up the library as soon as it is imported, and gives the lines that a reproducer needs.

        `gpu` is the CUDA device to use if there is one; `wide` says that 64-bit types are needed. No
        device is started unless it must be, since the user's code may yet change how that is done.
        """
        return []

    def __init__(self, gpu: int | None) -> None:
        self.xp: Any = import_module("numpy")
        self.xp.seterr(all="ignore")
        self.gpu: str | None = None
        self.types: Any = (self.xp.ndarray, self.xp.generic)

    def dtype(self, name: str) -> Any:
        return getattr(import_module(self.home_of(name)), name)

    def home_of(self, dtype: str) -> str:
        return "ml_dtypes" if dtype.startswith(("bfloat", "float8")) else "numpy"

    def flat(self, memory: Any, dtype: str) -> Any:
        return self.xp.asarray(memory).view(self.dtype(dtype))

    def strided(self, flat: Any, shape: list[int], strides: list[int]) -> Any:
        in_bytes = [stride * flat.itemsize for stride in strides]
        return self.xp.lib.stride_tricks.as_strided(flat, shape, in_bytes)

    def wait(self, arrays: Any) -> None:
        pass

    def wake(self) -> None:
        """Has the GPU switch to this process, which takes longer than many kernels do."""
        if self.gpu:
            self.wait(self.xp.ones(1))

    def copy(self, array: Any) -> Any:
        return array.copy()

    def dense(self, array: Any, on_gpu: bool) -> tuple[Any, int]:
        """A row-major copy of `array`, or itself, and its address."""
        array = import_module("numpy").ascontiguousarray(array)
        return array, array.ctypes.data

    def spell(self, values: str, dtype: str) -> str:
        return f"{self.xp.__name__}.array({values}, dtype={self.home_of(dtype)}.{dtype})"


class Cupy(Numpy):
    name = "cupy"

    @staticmethod
    def prepare(module: Any, gpu: int | None, wide: bool) -> list[str]:
        if gpu:
            module.cuda.Device(gpu).use()
        return []

    def __init__(self, gpu: int | None) -> None:
        self.xp = import_module("cupy")
        self.xp.cuda.Device(gpu or 0).use()
        self.gpu = self.xp.cuda.runtime.getDeviceProperties(gpu or 0)["name"].decode()
        self.types = self.xp.ndarray

    def wait(self, arrays: Any) -> None:
        self.xp.cuda.Device().synchronize()

    def dense(self, array: Any, on_gpu: bool) -> tuple[Any, int]:
        if not on_gpu:
            return super().dense(array.get(), on_gpu)
        array = self.xp.ascontiguousarray(array)
        return array, array.data.ptr


class Torch(Numpy):
    name = "torch"

    @staticmethod
    def prepare(module: Any, gpu: int | None, wide: bool) -> list[str]:
        if gpu and module.cuda.is_available():
            module.cuda.set_device(gpu)
            return ["import torch", f"torch.cuda.set_device({gpu})"]
        return []

    def __init__(self, gpu: int | None) -> None:
        self.xp = import_module("torch")
        self.gpu, self.place, self.types = None, "cpu", self.xp.Tensor
        if gpu is not None and self.xp.cuda.is_available():
            self.xp.cuda.set_device(gpu)
            self.gpu, self.place = self.xp.cuda.get_device_name(gpu), f"cuda:{gpu}"

    def home_of(self, dtype: str) -> str:
        return "torch"

    def flat(self, memory: Any, dtype: str) -> Any:
        if isinstance(memory, memoryview):
            return self.xp.frombuffer(memory, dtype=self.dtype(dtype)).to(self.place)
        return self.xp.as_tensor(memory, device=self.place).view(self.dtype(dtype))

    def strided(self, flat: Any, shape: list[int], strides: list[int]) -> Any:
        return flat.as_strided(shape, strides)

    def wait(self, arrays: Any) -> None:
        if self.gpu:
            self.xp.cuda.synchronize()

    def wake(self) -> None:
        self.wait(self.xp.ones(1, device=self.place))

    def copy(self, array: Any) -> Any:
        return array.clone()

    def dense(self, array: Any, on_gpu: bool) -> tuple[Any, int]:
        array = array.detach().to(self.place if on_gpu else "cpu").resolve_neg().contiguous()
        return array, array.data_ptr()

    def spell(self, values: str, dtype: str) -> str:
        return f'torch.tensor({values}, dtype=torch.{dtype}, device="{self.place}")'


class Jax(Numpy):
    name = "jax"

    @staticmethod
    def prepare(module: Any, gpu: int | None, wide: bool) -> list[str]:
        settings: dict[str, Any] = {"jax_enable_x64": True} if wide else {}
        if gpu is None:
            settings["jax_platforms"] = "cpu"
        for name, value in settings.items():
            module.config.update(name, value)
        if gpu and module.default_backend() == "gpu":
            module.config.update("jax_default_device", module.devices()[gpu])
        return ["import jax", *(f'jax.config.update("{name}", {value!r})' for name, value in settings.items())]

    def __init__(self, gpu: int | None) -> None:
        self.jax: Any = import_module("jax")
        self.xp, self.types = import_module("jax.numpy"), self.jax.Array
        on_gpu = gpu is not None and self.jax.default_backend() == "gpu"
        self.place = self.jax.devices()[gpu] if on_gpu else self.jax.devices("cpu")[0]
        self.jax.config.update("jax_default_device", self.place)
        self.gpu = self.place.device_kind if on_gpu else None

    def flat(self, memory: Any, dtype: str) -> Any:
        if isinstance(memory, memoryview):
            return self.xp.array(import_module("numpy").frombuffer(memory, self.dtype(dtype)))
        # XLA takes only aligned memory, so the array starts early, in the guard band.
        interface, width = memory.__cuda_array_interface__, self.xp.dtype(self.dtype(dtype)).itemsize
        address, (size,) = interface["data"][0], interface["shape"]
        early, typestr = address % 256, f"<u{width}" if width > 1 else "|u1"
        interface.update(data=(address - early, False), shape=((early + size) // width,), typestr=typestr)
        return self.xp.asarray(memory).view(self.dtype(dtype))[early // width :]

    def strided(self, flat: Any, shape: list[int], strides: list[int]) -> Any:
        """JAX has no views, so it gets the same values in a dense array."""
        axes = self.xp.indices(shape, sparse=True)
        return flat[sum(axis * stride for axis, stride in zip(axes, strides))]

    def wait(self, arrays: Any) -> None:
        self.jax.block_until_ready(arrays)

    def dense(self, array: Any, on_gpu: bool) -> tuple[Any, int]:
        if not on_gpu:
            return super().dense(array, on_gpu)
        array = self.jax.device_put(array.ravel(), self.place).block_until_ready()
        return array, array.unsafe_buffer_pointer()


LIBRARIES = {library.name: library for library in (Numpy, Cupy, Torch, Jax)}
