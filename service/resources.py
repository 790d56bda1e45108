"""How much memory and how many cores this process may use. onnxruntime looks at neither limit."""

import ctypes
import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil


def memory_limit(root: Path = Path("/")) -> int:
    limits = [*_read_cgroups(root, "", "memory.max")]
    limits += _read_cgroups(root, "memory", "memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *(int(text) for text in limits if text.isdigit())])


def core_limit(root: Path = Path("/")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [tuple(text.split()) for text in _read_cgroups(root, "", "cpu.max")]
    quotas += zip(
        _read_cgroups(root, "cpu", "cpu.cfs_quota_us"),
        _read_cgroups(root, "cpu", "cpu.cfs_period_us"),
        strict=True,
    )
    shares = [math.ceil(int(quota) / int(period)) for quota, period in quotas if quota.isdigit()]
    return min([cores or 1, *shares])


def resident_memory(pid: int) -> int:
    """Without shared memory, which every process that has touched it would count again."""
    resident = 0
    with suppress(psutil.Error, OSError):
        resident = psutil.Process(pid).memory_info().rss
        status = Path(f"/proc/{pid}/status").read_bytes()
        resident -= sum(int(kib) * 1024 for kib in re.findall(rb"RssShmem:\s*(\d+)", status))
    return resident


def release_free_memory() -> None:
    """glibc keeps what a process has freed, unless it is asked for it."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)


def _read_cgroups(root: Path, controller: str, file: str) -> Iterator[str]:
    """`file` in our control group and each one above it. Version 2 names no controller."""
    with suppress(FileNotFoundError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                group = Path(path.lstrip("/"))
                for folder in (group, *group.parents):
                    with suppress(OSError):
                        yield (
                            (root / "sys/fs/cgroup" / controller / folder / file)
                            .read_text()
                            .strip()
                        )
