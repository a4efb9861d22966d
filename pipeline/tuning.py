"""Settings of the interpreter and the allocators, for processes that are Clicksift's own.

The kernel takes about as long to hand out fresh memory as a query takes to fill it, so freed
memory is kept for the next task while there is room.
"""

import atexit
import ctypes
import gc
import os
import sys
import warnings
from functools import cache
from importlib import import_module
from threading import Lock

# glibc's M_TRIM_THRESHOLD, M_MMAP_MAX and M_ARENA_MAX: one heap, which NumPy and Arrow share.
HEAP_OPTIONS = {-1: 2**31 - 1, -4: 0, -8: 1}
ENVIRONMENT = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    # Read by Polars.
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:3000",
    # Idle threads would spin, and `open_builder` allows only one.
    "OPENBLAS_NUM_THREADS": "1",
}
ROOMY_SHARE = 0.6
SHARED_LIBRARIES = ("pandas", "scipy.stats", "sklearn", "jinja2", "tldextract")
"""What several steps import, or a step and Great Expectations."""

_c_library = ctypes.CDLL(None)
_set_heap_option = getattr(_c_library, "mallopt", lambda *_: 0)
_trim_heap = getattr(_c_library, "malloc_trim", lambda _: 0)
_importing = Lock()


def tune_process() -> None:
    """Call it before Arrow, NumPy or Polars is imported."""
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    for option in HEAP_OPTIONS.items():
        _set_heap_option(*option)
    # Threads hand over often.
    sys.setswitchinterval(0.0005)
    # `requests` hides this itself, but another thread's `catch_warnings` can undo that meanwhile.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
    # The libraries' objects need not be searched for garbage when the process ends.
    atexit.register(gc.freeze)


def collect_rarely() -> None:
    """Until `note_libraries_loaded`: imports make millions of objects that live on."""
    gc.set_threshold(200_000)


def load_shared_libraries() -> None:
    """Two threads that import the same library at once can see it half made."""
    with _importing:
        for name in SHARED_LIBRARIES:
            import_module(name)


@cache
def note_libraries_loaded() -> None:
    """Leave their objects alone from now on, and collect often: a cycle may hold large arrays."""
    gc.freeze()
    gc.set_threshold(2000)


def release_freed_memory(budget: int) -> None:
    """Give it back to the system, unless the process is well within the budget."""
    import psutil
    import pyarrow as pa

    if psutil.Process().memory_info().rss > ROOMY_SHARE * budget:
        pa.default_memory_pool().release_unused()
        _trim_heap(0)
