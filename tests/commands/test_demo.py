"""The demo, and the synthetic people in it."""

import json

import numpy as np
import pytest

from edge.synthetic.people import DISTINCT
from edge.synthetic.scene import Figure, render
from facespan import Recognizer, demo
from facespan.cli.main import main
from firmware_host.links.codec import Decoder, Message
from tests.tools.command import facespan
from training.data.teacher import Teacher


def test_the_demo_names_residents_only_and_leaves_the_home_alone(tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    done = facespan(tmp_path / "home", "demo", "--json")
    assert done.status == 0, done.err
    assert done.records[0]["faces"] == "synthetic"
    visits = [record for record in done.records if record["event"] == "visit"]
    heard = [Decoder().feed("\n".join([*visit["lines"], ""]).encode()) for visit in visits]
    names = [{m.fields[4] for m in messages if m.kind == "FACE"} - {""} for messages in heard]
    assert names == [{"Ada"}, set(), {"Chloe"}, {"Ben"}, set()]
    assert all(messages[-1].kind == "GONE" for messages in heard)
    assert [path.name for path in tmp_path.rglob("*")] == ["tmp"]


def test_an_unexpected_result_fails_the_demo(monkeypatch, capsys):
    monkeypatch.setattr(demo, "SCENES", [demo.SCENES[0]._replace(expected=("Ben",))])
    assert main(["demo", "--json"]) == 1
    out, err = capsys.readouterr()
    last = json.loads(out.splitlines()[-1])
    assert (last["names"], last["ok"]) == (["Ada"], False)
    assert "did not end as expected" in err


def test_a_name_that_is_taken_back_still_counts():
    fields = [("1", "7", "match", "0.6", "Ada"), ("1", "7", "unknown", "0.1", "")]
    assert demo.names_in([Message("FACE", 0, each) for each in fields]) == ["Ada"]


def test_a_frame_depends_only_on_its_arguments():
    frame = render([Figure(3)])
    assert np.array_equal(frame, render([Figure(3)]))
    assert not np.array_equal(frame, render([Figure(3)], noise_seed=1))


def test_figures_are_found_where_they_are_put_and_turned_that_way(tmp_path):
    figures = [Figure(DISTINCT[0], 80, 100, 60, -20), Figure(DISTINCT[1], 220, 130, 100, 20)]
    with Recognizer(tmp_path) as recognizer:
        faces = recognizer.detect(render(figures))
        assert recognizer.detect(render([])) == []
    for figure, face in zip(figures, faces, strict=True):
        assert abs(face.placement.centre - complex(figure.x, figure.y)) < 0.25 * figure.width
        assert face.placement.width == pytest.approx(figure.width, rel=0.15)
    assert faces[1].turn.real - faces[0].turn.real > 0.15


def test_the_distinct_people_differ_to_another_recogniser(shared):
    peer, embeddings = Teacher(shared / "models"), []
    for frame in (render([Figure(seed)]) for seed in DISTINCT):
        (face,) = peer.detect(frame)
        embeddings.append(peer.embed(peer.align(frame, face[4:14].reshape(5, 2))))
    assert np.triu(np.inner(embeddings, embeddings), 1).max() < 0.25
