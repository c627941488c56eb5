"""Compiled code."""

from numpy.typing import DTypeLike

from . import _native
from .arrays import DeviceArray, plain_type
from .bound import Shader, StreamKernel
from .errors import InputError
from .kernels import Kernel
from .streams import Context

KERNEL_CLASSES = {"hlsl": Shader, "brook": StreamKernel}


class Module:
    """Compiled code on a GPU."""

    def __init__(self, context: Context, native: _native.Module) -> None:
        self._context, self._native = context, native
        self._kernels: dict[str, Kernel] = {}

    @property
    def ptx(self) -> str:
        return self._native.ptx()

    @property
    def kernel_names(self) -> list[str]:
        return self._native.kernel_names()

    def kernel(self, name: str) -> Kernel:
        """By its name in the source, or in the PTX."""
        if name not in self._kernels:
            native = self._native.kernel(name)
            kernel_class = KERNEL_CLASSES.get(native.language(), Kernel)
            self._kernels[name] = kernel_class(self._context, native)
        return self._kernels[name]

    def symbol(self, name: str, dtype: DTypeLike) -> DeviceArray:
        """A `__device__` or `__constant__` variable, as an array of `dtype`."""
        (address, size), dtype = self._native.symbol(name), plain_type(dtype)
        if dtype.itemsize == 0 or size % dtype.itemsize != 0:
            raise InputError(f"`{name}` has {size} bytes, which are no array of `{dtype}`")
        return DeviceArray(self._context, address, (size // dtype.itemsize,), dtype, None)

    def __repr__(self) -> str:
        return f"<Module of {', '.join(self.kernel_names) or 'no kernel'}>"
