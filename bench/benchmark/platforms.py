"""A driver under test, and the child processes that load it."""

import contextlib
import os
import pickle
import select
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from .results import Failure

ROOT = Path(__file__).resolve().parent.parent


class Platform:
    def __init__(self, name: str, path: Path, device_type: str, scratch: Path) -> None:
        self.name, self.device_type = name, device_type
        self.variables: dict[str, str] = {}
        self.folder = Path(tempfile.mkdtemp(prefix=name, dir=scratch))
        # Every ICD loader takes a folder; only some take a file.
        self.vendors = path
        if not path.is_dir():
            self.vendors = self.folder / "vendors"
            self.vendors.mkdir()
            entry = path.read_text() if path.suffix == ".icd" else f"{path}\n"
            (self.vendors / "driver.icd").write_text(entry)

    def fresh_environment(self) -> dict[str, str]:
        """An environment in which only this driver is visible and its disk cache is empty."""
        home = tempfile.mkdtemp(dir=self.folder)
        env = {key: value for key, value in os.environ.items() if key != "OCL_ICD_FILENAMES"}
        return env | {
            "OCL_ICD_VENDORS": f"{self.vendors}/",
            "HOME": home,
            "XDG_CACHE_HOME": f"{home}/.cache",
            "POCL_CACHE_DIR": f"{home}/.cache/pocl",
            "CUDA_CACHE_PATH": f"{home}/.cache/cuda",
            **self.variables,
        }

    def own_cxx_library(self) -> Path | None:
        """Intel's runtime ships a libstdc++, and cannot load once a process has an older one."""
        drivers = [Path(entry.read_text().strip()) for entry in self.vendors.glob("*.icd")]
        folders = [folder for driver in drivers if "intelocl" in driver.name for folder in driver.parents[:2]]
        return next(filter(Path.exists, (folder / "libstdc++.so.6" for folder in folders)), None)

    def describe(self, timeout: float) -> str:
        worker = Worker(self, timeout)
        try:
            return worker.call("describe")
        except Failure as failure:
            return f"{failure.status}: {failure.detail}"
        finally:
            worker.stop()


class Child:
    """A process in a group of its own, its output kept aside for failure reports."""

    def __init__(
        self, command: list[str], env: dict[str, str], pass_fds: tuple[int, ...] = (), folder: str | None = None
    ) -> None:
        self.log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
        self.process = subprocess.Popen(
            command,
            env=env,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=self.log,
            stderr=self.log,
            pass_fds=pass_fds,
            process_group=0,
        )

    def signal(self, number: int) -> None:
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, number)

    def output(self) -> str:
        self.log.seek(0)
        return self.log.read().decode(errors="replace")

    def crash(self) -> Failure:
        code = self.process.wait()
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        return Failure("crashed", f"{cause} {self.output()[-400:]}".strip())

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self.process.wait()


class Worker:
    """The parent's end of `benchmark.worker`. Starts on first use, and again after any failure.

    Between requests the process is suspended, so that a driver whose idle threads
    spin cannot slow down the one being timed.
    """

    def __init__(self, platform: Platform, timeout: float) -> None:
        self.platform, self.timeout = platform, timeout
        self.child: Child | None = None

    def start(self) -> Child:
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        theirs = (their_requests, their_replies)
        # HOME is about to change, and numpy may be installed under it.
        env = self.platform.fresh_environment() | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
        command = [sys.executable, "-B", "-P", "-m", "benchmark.worker", self.platform.device_type, *map(str, theirs)]
        self.child = Child(command, env, pass_fds=theirs)
        for fd in theirs:
            os.close(fd)
        self.requests, self.replies = os.fdopen(requests, "wb", buffering=0), os.fdopen(replies, "rb")
        return self.child

    def send(self, *request: object) -> None:
        (self.child or self.start()).signal(signal.SIGCONT)
        with contextlib.suppress(BrokenPipeError):  # `receive` reports the death
            pickle.dump(request, self.requests)

    def receive(self) -> Any:
        assert self.child is not None, "nothing was sent"
        try:
            if not select.select([self.replies], [], [], self.timeout)[0]:
                raise Failure("hung", f"no answer in {self.timeout:g} s")
            try:
                reply = pickle.load(self.replies)
            except (EOFError, pickle.UnpicklingError):
                raise self.child.crash() from None
            if isinstance(reply, Failure):
                raise reply
        except Failure:
            self.stop()
            raise
        self.child.signal(signal.SIGSTOP)
        return reply

    def call(self, *request: object) -> Any:
        self.send(*request)
        return self.receive()

    def stop(self) -> None:
        if self.child is not None:
            self.child.kill()
            self.requests.close()
            self.replies.close()
            self.child = None
