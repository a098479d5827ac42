import getpass
import socket
from pathlib import Path

from edge.deciding.method import Method
from edge.gallery.gallery import Gallery
from edge.model import Model
from edge.packs.pack import Pack
from facespan.bench.crowd import add_crowd
from firmware_host.recognition.snapshots import Snapshots
from tests.tools.command import facespan


def test_the_report_times_real_visits_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = facespan(tmp_path / "home", "bench", "--json", "--people", 20)
    machine, *timings, last = done.records
    assert done.status == 0 and machine["people"] == 20 and last["peak_memory_mb"] > 50
    assert all(0 < timing["median_ms"] <= timing["p99_ms"] for timing in timings)
    visits = [timing for timing in timings if "visit" in timing["work"]]
    assert [int(visit["remark"].split()[0]) >= 20 for visit in visits] == [True, True]  # Of 30.
    assert not list(tmp_path.iterdir())


def test_the_report_holds_nothing_private(tmp_path):
    (tmp_path / "secret-pack").symlink_to(Pack.load().folder)
    report = facespan(tmp_path, "bench", "--people", 3, "--pack", tmp_path / "secret-pack").out
    assert "| A 15-frame visit |" in report
    assert not {socket.gethostname(), getpass.getuser()} & set(report.split())
    assert "secret" not in report and str(Path.home()) + "/" not in report


def test_a_crowd_is_read_from_the_cache_and_only_new_faces_are_relearnt(tmp_path, monkeypatch):
    model, relearnt, relearn = Model(Pack.load()), [], Method.relearnt
    add_crowd(tmp_path, model, 300)
    monkeypatch.setattr(Gallery, "crops", None)
    monkeypatch.setattr(Method, "relearnt", lambda m, r: relearnt.append(len(r)) or relearn(m, r))
    with Gallery(tmp_path) as gallery:
        snapshots = Snapshots(model, gallery, 1e-3)
        basis = gallery.cached(model.cache_key, [300])[300][:1]
        before = snapshots.current().judge(basis, 2)
        gallery.rename(300, "Ada")
        after = snapshots.current().judge(basis, 2)
        assert (before.person.name, after.person.name) == ("Crowd 300", "Ada")
        assert before.score == after.score and relearnt == [300]

        gallery.remove("Ada")
        assert snapshots.current(relearn=False).judge(basis, 2).person is None
        assert relearnt == [300]
        fresh = Snapshots(model, gallery, 1e-3).current().judge(basis, 2)
        assert snapshots.current().judge(basis, 2) == fresh and relearnt == [300, 299, 299]


def test_a_large_gallery_says_once_that_it_is_making_new_features(tmp_path, caplog):
    model = Model(Pack.load())
    add_crowd(tmp_path, model, 51)
    model.cache_key += " of another pack"
    with Gallery(tmp_path) as gallery:
        for _ in range(2):
            assert len(Snapshots(model, gallery, 1e-3).current().people) == 51
    assert caplog.messages == ["making this pack's features for 51 people, which is done once"]
