"""The gpuprep program as a child process, and the lines of JSON that go to and from it."""

import contextlib
import json
import os
import select
import shutil
import socket
import subprocess
import weakref
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from gpuprep._errors import Error

Message = dict[str, Any]


def find_program() -> str:
    package = Path(__file__).resolve().parent
    # Installed, in a checkout, and in the folder of `make dist`.
    homes = [package / "bin", package.parent.parent / "build", package.parent.parent / "bin"]
    program = (
        os.environ.get("GPUPREP")
        or shutil.which("gpuprep", path=os.pathsep.join(map(str, homes)))
        or shutil.which("gpuprep")
    )
    if not program:
        raise Error("cannot find the gpuprep program; run `make`, or set GPUPREP to its path")
    return program


def memory_file(name: str) -> IO[bytes]:
    """Unlike /dev/shm, it has no small limit in a container, and never outlives its users."""
    return open(os.memfd_create(f"gpuprep-{name}"), "w+b")


@dataclass(frozen=True)
class Attachment:
    """An argument that reaches the child as a file. Messages call it by `name`."""

    name: str
    pieces: Iterable[bytes]


def _stop(process: subprocess.Popen[bytes], owner: int, *files: Any) -> None:
    if os.getpid() == owner:  # and not a fork of it
        process.kill()
        process.wait()
    for file in files:
        file.close()


class Child:
    """Ends when it is closed or forgotten, and when this process does."""

    def __init__(
        self, arguments: Sequence[str | Attachment], folder: str, environment: Mapping[str, str]
    ) -> None:
        self.owner = os.getpid()
        self._names: dict[str, str] = {}
        self._lines: deque[bytes] = deque()
        self._unfinished = bytearray()
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(None)  # whatever the program's default
        self._stderr = memory_file("messages")
        with theirs, contextlib.ExitStack() as attached:
            descriptors: list[int] = []
            command = [find_program(), "serve"]
            for argument in arguments:
                if isinstance(argument, Attachment):
                    file = attached.enter_context(memory_file(argument.name))
                    file.writelines(argument.pieces)
                    file.flush()
                    descriptors.append(file.fileno())
                    self._names[f"/dev/fd/{file.fileno()}"] = argument.name
                    argument = f"/dev/fd/{file.fileno()}"
                command.append(argument)
            # In a session of its own, Ctrl-C reaches only the trainer, which decides.
            self._process = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                stdout=self._stderr,
                stderr=self._stderr,
                pass_fds=descriptors,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        self.close = weakref.finalize(
            self, _stop, self._process, self.owner, self._socket, self._stderr
        )
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)

    def send(self, message: Message, descriptors: Sequence[int] = ()) -> None:
        line = json.dumps(message).encode() + b"\n"
        with contextlib.suppress(ConnectionError):  # `receive` will say why it is gone
            if descriptors:
                line = line[socket.send_fds(self._socket, [line], descriptors) :]
            self._socket.sendall(line, socket.MSG_NOSIGNAL)

    def receive(self, timeout: float | None) -> Message | None:
        """None if no whole message came in time."""
        while not self._lines:
            if not self._poll.poll(None if timeout is None else timeout * 1000):
                return None
            try:
                data = self._socket.recv(1 << 16)
            except ConnectionError:
                data = b""
            if not data:
                raise Error(self._explain_end())
            self._unfinished += data
            if b"\n" in data:
                *lines, self._unfinished = self._unfinished.split(b"\n")
                self._lines.extend(lines)  # type: ignore[arg-type]
        message: Message = json.loads(self._lines.popleft())
        return message

    def _explain_end(self) -> str:
        code = self._process.wait()
        self._stderr.seek(0)
        said = self._stderr.read().decode(errors="replace").strip()
        for path, name in self._names.items():
            said = said.replace(f"{path}:", f"{name}:")
        if code < 0:
            return f"the gpuprep program was killed by signal {-code}. {said}".strip()
        return said.removeprefix("gpuprep: error: ") or f"the gpuprep program exited with {code}"
