"""The decorators that compile every kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba

from kernels.cache import KernelCache, digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums be reordered, which vectorises them, while NaN and infinity keep their meaning.
_REORDERING = frozenset({"reassoc", "contract", "nsz", "arcp"})


def _compile(function: Any, *, fastmath: bool = False, forceinline: bool = False) -> Any:
    if function.__closure__:
        # Kernels from one factory need distinct names, in the cache and in the linker.
        captured = [cell.cell_contents for cell in function.__closure__]
        function.__qualname__ += "_" + digest([getattr(v, "__qualname__", v) for v in captured])
    return numba.njit(
        function,
        nogil=True,
        error_model="numpy",  # A check for division by zero would stop loops from vectorising.
        fastmath=set(_REORDERING) if fastmath else False,
        no_cfunc_wrapper=True,
        _nrt=False,
        forceinline=forceinline,
    )


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, fastmath: bool = ..., forceinline: bool = ...) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: bool) -> Any:
    """Compile on first call, release the GIL, and keep the machine code on disk.

    Making an array (or assigning one array to a slice of another) is a compile error, "NRT
    required but not enabled", and views cost no reference counting.
    `forceinline` spares other kernels the call, and unlike `inline` compiles the body only once.
    """

    def decorate(function: Any) -> Any:
        compiled = _compile(function, **options)
        if function.__module__.startswith("kernels."):  # The cache sees no edits elsewhere.
            compiled._cache = KernelCache(f"{function.__module__}.{function.__qualname__}")
        return compiled

    return decorate if function is None else decorate(function)


def inline(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it, with that kernel's `fastmath`."""
    helper = numba.njit(function, inline="always", error_model="numpy", _nrt=False)
    return cast(Function, helper)
