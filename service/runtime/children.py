"""Starting our child processes. Each ends by itself when its socket to the parent closes."""

import asyncio
import os
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


async def spawn(
    module: str, sockets: Sequence[socket.socket], *arguments: str, files: Sequence[int] = ()
) -> asyncio.subprocess.Process:
    """Run `module` with `arguments` and then the numbers of `files`, and of `sockets`, its own."""
    # Children handle what callers send, and need none of the keys.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("PADDLEPORT_", "AWS_"))}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    numbers = [*files, *(end.fileno() for end in sockets)]
    try:
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", module, *arguments, *map(str, numbers)),
            stdin=asyncio.subprocess.DEVNULL,
            pass_fds=numbers,
            env=environment,
            start_new_session=True,
        )
    finally:
        for end in sockets:
            end.close()


def settle_in(oom_score: int) -> None:
    """Outlast a stop signal while the parent drains, but go before it when memory runs out."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(OSError):
        score = Path("/proc/self/oom_score_adj")
        score.write_text(str(max(oom_score, int(score.read_text()))))
