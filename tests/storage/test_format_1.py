"""What users already have. If one of these fails, mend the code and leave the fixtures alone."""

import hashlib
from datetime import date, datetime

import numpy as np
import pytest

from edge.door.cards import Card
from edge.door.rights import NO_RIGHTS
from edge.enrolling.crops import view_of
from edge.gallery.gallery import Gallery
from edge.model import Model
from edge.packs.pack import Pack, write_pack
from facespan import Recognizer
from kernels.tiles import CHANNELS
from tests.storage.format_1 import BACKUP, PACK, PASSPHRASE, copy_of_home
from tests.tools.people import ADA, BEN, CY, frame, names, play, visit
from tests.tools.small_site import FakeMachine, enrol, logged, run

LOG = [
    *[("enrolled", 1), ("enrolled", 2), ("enrolled", 3), ("clock", None), ("rights", 1)],
    *[("rights", 3), ("started", None), ("allowed", 1), ("refused", None), ("stopped", None)],
    ("removed", 3),
]


@pytest.fixture(autouse=True)
def _before_the_log_expires():
    with FakeMachine("2027-03-04T10:00+01:00").installed():
        yield


@pytest.fixture(params=["kept", "restored"])
def home(request, tmp_path):
    if request.param == "kept":
        return copy_of_home(tmp_path / "kept")
    assert run(tmp_path / "restored", "restore", BACKUP, typed=PASSPHRASE).status == 0
    return tmp_path / "restored"


def test_people_rights_crops_log_and_keys_are_whole(home):
    with Gallery(home) as gallery:
        assert [(p.id, p.name, p.takes) for p in gallery.people()] == [(1, "Ada", 1), (2, "Zoë", 1)]
        ada, zoe = (entry.rights for entry in gallery.roster().entries.values())
        assert zoe == NO_RIGHTS and str(ada.schedule) == "mon-fri 08:00-18:00; sat 22:00-06:00"
        assert (ada.valid_from, ada.valid_until) == (datetime(2027, 1, 4), datetime(2027, 4, 1))
        assert ada.consent == date(2026, 12, 1) and gallery.zone().key == "Europe/Berlin"
        assert gallery.holder(Card(26, 12, 3456)).id == gallery.holder("246810").id == 1
        assert list(gallery.roster().removed.values()) == [3]
        assert gallery.grants_held() == (home.name == "restored")
        crops = [*gallery.crops(1), *gallery.crops(2)]
        assert enrol(gallery, "Dee")[0].id > 3
    pixels = [hashlib.sha256(crop.image.tobytes()).hexdigest()[:16] for crop in crops]
    assert pixels == ["1c3ee958d11789a9", "3763b6f9b65e769d"]
    assert crops[0].points[0] == pytest.approx([58.689476, 69.94969])
    assert (home / "keys/serial.key").read_text() == "00" * 32 + "\n"

    records = logged(home)
    assert [(record.kind, record.person_id) for record in records[: len(LOG)]] == LOG
    grant = records[7]
    facts = grant.reason, grant.camera, grant.score, grant.card, round(grant.time_s), grant.doubt
    assert facts == ("match", "front", 0.875, "26:12:3456", 1803978000, None)
    later = [("backup", ""), ("login", "admin_page")] if home.name == "kept" else [("restore", "")]
    assert [(record.kind, record.via) for record in records[len(LOG) :]] == later


def pack_with_other_weights(folder):
    """As good as the default, with its features in another order, so no cached one fits."""
    default = Pack.load()
    arrays = {name: default.array(name).copy() for name in default.names}
    (depth, *_), (channels, kernel, *_) = arrays["features.layers"][-2:].tolist()
    blocks = channels // CHANNELS
    for last_layer in (
        arrays["features.weights"][-channels * kernel * kernel * depth :].reshape(blocks, -1),
        arrays["features.scales"][-blocks:],
        arrays["matching.constraints"].reshape(-1, blocks, CHANNELS).swapaxes(0, 1),
    ):
        last_layer[:] = last_layer[::-1].copy()
    write_pack(folder, default.settings, arrays)
    return folder


def test_its_people_are_recognised_under_any_feature_weights(home, tmp_path):
    for pack in (None, pack_with_other_weights(tmp_path / "pack")):
        with Recognizer(home, pack=pack) as recognizer:
            visits = [play(recognizer, visit(s), 10 * n) for n, s in enumerate((ADA, BEN, CY))]
        assert [names(played)[-1] for played in visits] == [["Ada"], ["Zoë"], [None]]


def test_the_pack_opens_and_its_numbers_mean_what_they_did(tmp_path):
    model, home = Model(Pack.load(PACK)), copy_of_home(tmp_path / "home")
    with Gallery(home) as gallery:
        view = view_of(model, gallery.crops(1)[0])
    assert np.allclose(view.vector[:4], [0.1471, -0.121, 0.3283, 0.4434], atol=0.01)
    assert np.allclose(view.signature[:4], [-0.0319, -0.0076, -0.0913, -0.0418], atol=0.01)
    assert model.calibration.level(200, 1e-3) == pytest.approx(0.897558)
    with Recognizer(home, pack=PACK) as recognizer:
        recognizer.warm_up()
        assert recognizer.process(frame(ADA), 0.0) == []
