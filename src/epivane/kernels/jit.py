"""The decorators for compiled code."""

import inspect
import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
from numba.core import caching, event, serialize
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Argument types for explicit signatures. Read-only ones accept writable arrays too.
VECTOR = numba.types.Array(numba.float64, 1, "C", readonly=True)
MATRIX = numba.types.Array(numba.float64, 2, "C", readonly=True)
INTEGERS = numba.types.Array(numba.int64, 1, "C", readonly=True)
OUT_VECTOR = numba.float64[::1]
OUT_MATRIX = numba.float64[:, ::1]


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, signature: Any = None, **options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, signature: Any = None, **options: Any) -> Any:
    """Compile without the GIL, with numpy's rules for division, and keep the result on disk.

    A `signature` compiles at import. Other `options` go to `numba.njit`.
    """
    if function is None:
        return partial(kernel, signature=signature, **options)
    # numba checks only a kernel's own file, so after a change to a callee it would mix old machine code with new.
    function.__qualname__ += _fingerprint(Path(inspect.getfile(function)).parent)
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # no folder for the cache is writable
        compiled._cache = _Cache(function)
    if signature is not None and compiled is not function:  # it is under NUMBA_DISABLE_JIT
        compiled.compile(signature)
        compiled.disable_compile()
    return compiled


class _Checksummed(caching.CompileResultCacheImpl):
    """Damaged machine code would crash the process. zlib, at level 0, only adds a checksum and checks it."""

    def reduce(self, compiled: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(compiled)), 0)

    def rebuild(self, context: Any, payload: bytes) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(payload)))


class _Cache(caching.FunctionCache):
    """A cache only saves time, so whatever goes wrong with its files, the kernel is compiled afresh."""

    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(signature, context)
        with suppress(OSError):
            self.flush()  # an empty index in place of the damaged one
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def helper(function: Function) -> Function:
    """Compile into whichever kernel calls it: sooner, for want of an entry point and a cache. Python gets it as is."""
    register_jitable(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    return function


@cache
def _fingerprint(folder: Path) -> str:
    """Of all the source that a kernel in this folder can call."""
    sources = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return f"_{zlib.crc32(b''.join(source.read_bytes() for source in sources)):08x}"


@cache
def _announce() -> None:
    logging.getLogger("epivane").info("Compiling this model's kernels; later runs reuse them.")


class _FirstCompile(event.Listener):
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("epivane."):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompile())
