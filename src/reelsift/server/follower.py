"""Keep a worker on the live releases, so that no request waits for a pointer or a cold release."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
import time
from typing import Any

from reelsift import api
from reelsift.errors import NotFoundError, ReelsiftError, UnreadableReleaseError
from reelsift.releases.release import Release
from reelsift.workspace import Workspace

PAUSE, PAUSE_AFTER_FAULT = 0.1, 2  # seconds
log = logging.getLogger("uvicorn.error")


class Follower:
    """A new release is opened and warmed in a thread, while the old one goes on answering."""

    are_warm = True

    def __init__(self, workspace: Workspace) -> None:
        self._live: list[api.Live] = [api.Movies(workspace), api.Spam(workspace)]
        self.serving: dict[type, Any] = {}
        self.faults: dict[type, ReelsiftError] = {}  # why a pipeline's live release is not served
        self._next_try: dict[type, float] = {}
        self._stopped = threading.Event()

    def current[Live: api.Live](self, kind: type[Live]) -> Live:
        fault = self.faults.get(kind)  # read first: it is cleared just after a release is set
        if (live := self.serving.get(kind)) is None:
            raise type(fault or NotFoundError())(str(fault))
        return live

    def is_behind(self, kind: type) -> bool:
        """Is there a fault, other than that nothing has been published yet?"""
        fault = self.faults.get(kind)
        return fault is not None and (kind in self.serving or not isinstance(fault, NotFoundError))

    def start(self) -> None:
        self.catch_up()
        # Else every full collection, such as warming a release sets off, would walk all the
        # libraries that are loaded, and hold up requests for tens of milliseconds.
        gc.collect()
        gc.freeze()
        threading.Thread(target=self._follow, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def catch_up(self) -> None:
        for live in self._live:
            kind = type(live)
            if time.monotonic() < self._next_try.get(kind, 0):
                continue
            try:
                self._switch(live)
                self.faults.pop(kind, None)
            except Exception as error:  # the thread must outlive any fault of a release
                self._note(kind, error)

    def _switch(self, live: api.Live) -> None:
        old, new = self.serving.get(type(live)), live.pinned()
        if old is None or old.release is not new.release:
            Release.open(new.release.folder, thorough=True)
            new.warm()
            self.serving[type(live)] = new

    def _note(self, kind: type, error: Exception) -> None:
        if not isinstance(error, NotFoundError):
            self._next_try[kind] = time.monotonic() + PAUSE_AFTER_FAULT
        fault = (
            error
            if isinstance(error, ReelsiftError)
            else UnreadableReleaseError(f"The live release cannot be read: {error}")
        )
        if str(fault) != str(self.faults.get(kind)):
            kept = self.serving.get(kind)
            meanwhile = f" Release {kept.release.id} goes on answering." if kept else ""
            log.warning("%s%s", fault, meanwhile)
        self.faults[kind] = fault

    def _follow(self) -> None:
        parent = multiprocessing.parent_process()
        while not self._stopped.wait(PAUSE):
            if parent and not parent.is_alive():  # it was killed outright
                return os.kill(os.getpid(), signal.SIGTERM)
            self.catch_up()
        return None
