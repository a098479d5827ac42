"""A home with one member of staff, for tests that keep a whole door."""

import facespan
from edge.door.cards import Card
from edge.door.schedule import ALWAYS
from edge.gallery.gallery import Gallery
from tests.tools.visitors import enrol, row

CARD = Card(26, 12, 3456)


def staffed(home, shared, rights=True):
    with facespan.Recognizer(home) as recognizer:
        enrol(recognizer, shared / "data", "p01")
    if rights:
        with Gallery(home) as gallery:
            gallery.set_rights({"p01": {"schedule": ALWAYS, "card": CARD}})
    return row(shared / "data", "p01")
