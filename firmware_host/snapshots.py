"""Keeps the snapshot that matching reads in step with the gallery."""

from concurrent.futures import Future, ThreadPoolExecutor

from edge.deciding.references import References
from edge.deciding.snapshot import Snapshot
from edge.gallery.gallery import Gallery
from edge.model import Model

RELEARN_AT_ONCE = 100  # Up to this many people, relearning takes less than a frame's time.


class Snapshots:
    """A change takes effect at once, on the constraints in use. Relearnt ones follow when ready."""

    def __init__(self, model: Model, gallery: Gallery, stranger_rate: float) -> None:
        self._model, self._gallery, self._stranger_rate = model, gallery, stranger_rate
        self._references = References(model, gallery)
        self._revision: int | None = None
        self._snapshot: Snapshot | None = None
        self._worker = ThreadPoolExecutor(1, "relearn")
        self._relearning: Future[Snapshot] | None = None
        self._is_relearnt = False

    def current(self, *, relearn: bool = True) -> Snapshot:
        """Enrolling a crowd passes `relearn=False`, and leaves that to the first frame."""
        revision = self._gallery.revision()
        if self._snapshot is None or revision != self._revision:
            people, references = self._references.current()
            last = self._snapshot
            self._is_relearnt = last is None or (relearn and len(people) <= RELEARN_AT_ONCE)
            reused = None if self._is_relearnt else last
            self._snapshot = Snapshot(self._model, people, references, self._stranger_rate, reused)
            self._revision, self._relearning = revision, None
        if relearn and not self._is_relearnt:
            settings = (
                self._model,
                self._snapshot.people,
                self._snapshot.references,
                self._stranger_rate,
            )
            if len(self._snapshot.people) <= RELEARN_AT_ONCE:
                self._snapshot, self._is_relearnt = Snapshot(*settings), True
            elif self._relearning is None:
                self._relearning = self._worker.submit(Snapshot, *settings)
            elif self._relearning.done():
                self._snapshot, self._is_relearnt = self._relearning.result(), True
        return self._snapshot

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)
