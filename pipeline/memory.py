"""Handing freed memory back to the system, as each library's allocator keeps it for itself."""

import ctypes

import pyarrow as pa

_trim_c_heap = getattr(ctypes.CDLL(None), "malloc_trim", lambda _: 0)


def release_freed_memory() -> None:
    pa.default_memory_pool().release_unused()
    _trim_c_heap(0)
