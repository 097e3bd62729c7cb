"""A running MPI job, read line by line against a deadline."""

from __future__ import annotations

import os
import select
import shlex
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from .cells import Failure

KEPT_LINES = 40


class Job:
    """Leaving the `with` block ends the job's private network, and with it every rank."""

    def __init__(self, command: list[str], folder: Path | None = None) -> None:
        self.command = command
        self.seen: list[str] = []
        self.timed_out = False
        self.unread = b""
        self.pipe, write_end = os.pipe()
        self.process = subprocess.Popen(
            command, cwd=folder, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=write_end, stderr=write_end,
        )
        os.close(write_end)

    def __enter__(self) -> Job:
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.pipe)

    def lines(self, seconds: float) -> Iterator[str]:
        """Yields output until the job ends or the time is up."""
        deadline = time.monotonic() + seconds
        while True:
            while b"\n" in self.unread:
                line, self.unread = self.unread.split(b"\n", 1)
                self.seen.append(line.decode(errors="replace"))
                yield self.seen[-1]
            left = deadline - time.monotonic()
            self.timed_out = left <= 0 or not select.select([self.pipe], [], [], left)[0]
            if self.timed_out or not (data := os.read(self.pipe, 1 << 16)):
                return
            self.unread += data

    def wait_for(self, start: str, seconds: float) -> str | None:
        return next((line for line in self.lines(seconds) if line.startswith(start)), None)

    def finish(self, seconds: float) -> bool:
        """Reads to the end, and says whether the job succeeded in time."""
        for _ in self.lines(seconds):
            pass
        return not self.timed_out and self.process.wait() == 0

    def failure(self, reason: str = "", final: bool = False) -> Failure:
        output = "\n".join([f"$ {shlex.join(self.command)}", *self.seen[-KEPT_LINES:]])
        return Failure(reason or ("hung" if self.timed_out else "crashed"), output, final)
