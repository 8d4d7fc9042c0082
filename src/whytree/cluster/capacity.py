"""What the workers have: those of the current client, or this machine's threads without one."""

import os
from typing import NamedTuple

import psutil
from distributed import default_client


class Capacity(NamedTuple):
    threads: int
    memory: int


def capacity() -> Capacity:
    try:
        workers = default_client().scheduler_info(n_workers=-1)["workers"].values()
    except ValueError:
        return Capacity(os.cpu_count() or 1, psutil.virtual_memory().available)
    threads, memory = (
        sum(one[key] or 0 for one in workers) for key in ("nthreads", "memory_limit")
    )
    return Capacity(threads or 1, memory)
