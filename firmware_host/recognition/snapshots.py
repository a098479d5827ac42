"""Keeps the snapshot that matching reads in step with the gallery."""

from edge.deciding.references import References
from edge.deciding.snapshot import Snapshot
from edge.gallery.gallery import Gallery
from edge.model import Model


class Snapshots:
    """A change takes effect at once. Only a change of faces relearns the constraints."""

    def __init__(self, model: Model, gallery: Gallery, stranger_rate: float) -> None:
        self._model, self._gallery, self._stranger_rate = model, gallery, stranger_rate
        self._references = References(model, gallery)
        self._revision: int | None = None
        self._snapshot: Snapshot | None = None
        self._is_relearnt = False

    def current(self, *, relearn: bool = True) -> Snapshot:
        """Enrolling a crowd passes `relearn=False`, and leaves that to the first frame."""
        revision, last = self._gallery.revision(), self._snapshot
        if last is not None and revision == self._revision and (self._is_relearnt or not relearn):
            return last
        people, references = self._references.current()
        still_holds = self._is_relearnt and last is not None and last.holds(references)
        reused = last if still_holds or not relearn else None
        self._snapshot = Snapshot(self._model, people, references, self._stranger_rate, reused)
        self._revision, self._is_relearnt = revision, still_holds or reused is None
        return self._snapshot
