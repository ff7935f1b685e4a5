"""Getting glibc's allocator to reuse the memory of large requests, and to give it back."""

import ctypes
import sys

KEPT_BYTES = 30 << 20  # glibc takes no notice of a block past 32 MiB
M_ARENA_MAX = -8  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """glibc returns freed memory past twice the largest block yet freed, to fault it in again.

    Freeing one large block, which is never touched, keeps a request's arrays in the process.
    """
    bytes(KEPT_BYTES)


def share_freed_memory() -> None:
    """glibc gives each thread a heap of its own, where what it frees is of no use to the rest."""
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        set_option(M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    """glibc keeps freed memory for itself, where Arrow and Python's objects cannot use it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
