"""Work, done in other processes: a task can then be stopped at any point, and none can bring the server down."""

import hashlib
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from epivane.web.uploads import Upload

_AT_ONCE, _MAX_KEPT = 2, 60
_ABANDONED = 5  # seconds; a page of progress asks several times a second
_DIED = "The work stopped unexpectedly, perhaps because the computer ran out of memory."


class Stopped(Exception):
    """The work was not at fault, so it may be tried again."""


class Worker:
    """A process. It is not started by multiprocessing, which would run the user's own script again."""

    def __init__(self, warm: bool) -> None:
        self._folders = [tempfile.mkdtemp(prefix="epivane-")] if warm else []  # the one to warm up in
        command = [sys.executable, "-P", "-m", "epivane.web.worker_main", *self._folders]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def ask(self, folder: str, work: Callable[[], Any], task: "Task") -> bool:
        """Whether it lived to give the task its outcome."""
        requests, replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        try:
            pickle.dump((folder, work), requests)
            requests.flush()
            while (reply := pickle.load(replies))[0] == "progress":
                task.progress = reply[1]
        except (EOFError, OSError, pickle.UnpicklingError):
            return False
        task.outcome = reply[1]
        return True

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:  # which closes its pipes, and waits for it
            self.kill()
        for folder in self._folders:
            shutil.rmtree(folder, ignore_errors=True)


class Task:
    """Once it is `done`, its `outcome` is what its function gave or the error that ended it."""

    def __init__(self, key: str) -> None:
        self.key, self.done = key, threading.Event()
        self.outcome: Any = Stopped("The work was cancelled.")
        self.progress: tuple[str, float | None] = ("Waiting for other work to finish", None)
        self.worker: Worker | None = None
        self.cancelled, self.asked_at = False, time.monotonic()


class Workers:
    """A process is started before it is needed, and kept, so that its libraries are loaded already."""

    def __init__(self) -> None:
        self._lock, self._turns = threading.RLock(), threading.Semaphore(_AT_ONCE)
        self._tasks: dict[str, Task] = {}
        self._idle, self._closed = [Worker(warm=True)], False

    def submit(self, upload: Upload, work: Callable[[], Any]) -> Task:
        """`work` runs in a folder that holds the upload. The same work is not done twice."""
        key = hashlib.sha256(repr((upload.key, work)).encode()).hexdigest()
        with self._lock:
            if (task := self._tasks.pop(key, None)) is None:
                task = Task(key)
                task.cancelled = self._closed
                threading.Thread(target=self._run, args=(task, upload, work), daemon=True).start()
            self._tasks[key] = task
            for old in [old for old, one in self._tasks.items() if one.done.is_set()][:-_MAX_KEPT]:
                del self._tasks[old]
            self.find(key)
            return task

    def find(self, key: str) -> Task | None:
        """If work has to wait its turn, that which nobody has asked after lately gives way."""
        with self._lock:
            if task := self._tasks.get(key):
                task.asked_at = time.monotonic()
            unfinished = [one for one in self._tasks.values() if not one.done.is_set()]
            if unfinished[_AT_ONCE:]:
                oldest = min(unfinished, key=lambda one: one.asked_at)
                if time.monotonic() - oldest.asked_at > _ABANDONED:
                    self.cancel(oldest.key)
            return task

    def forget(self, key: str) -> None:
        with self._lock:
            self._tasks.pop(key, None)

    def cancel(self, key: str) -> None:
        with self._lock:
            if (task := self._tasks.get(key)) and not task.done.is_set():
                self._tasks.pop(key).cancelled = True
                if task.worker:
                    task.worker.kill()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for key in list(self._tasks):
                self.cancel(key)
        for _ in range(_AT_ONCE):  # a task keeps its turn until its folder is gone
            self._turns.acquire()
        for worker in self._idle:
            worker.close()

    def _run(self, task: Task, upload: Upload, work: Callable[[], Any]) -> None:
        try:
            with self._turns, tempfile.TemporaryDirectory(prefix="epivane-", ignore_cleanup_errors=True) as folder:
                for name, content in upload.files.items():
                    Path(folder, name).write_bytes(content)
                self._ask(task, folder, work)
        except OSError as error:
            task.outcome = Stopped(f"The computer could not do the work: {error.strerror}.")
        task.done.set()

    def _ask(self, task: Task, folder: str, work: Callable[[], Any]) -> None:
        with self._lock:
            if task.cancelled:
                return
            task.worker = worker = self._idle.pop() if self._idle else Worker(warm=False)
            task.progress = ("Getting ready", None)
        lived = worker.ask(folder, work, task)
        with self._lock:
            task.worker = None
            if lived and not task.cancelled:
                self._idle.append(worker)
                return
            worker.close()  # before its folder is removed, as Windows keeps files that are open
            if not task.cancelled:
                task.outcome = Stopped(_DIED)
            if not (self._idle or self._closed):
                self._idle.append(Worker(warm=True))
