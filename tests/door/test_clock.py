"""When the wall clock is trusted."""

import time

import pytest

from edge.errors import UsageError
from firmware_host.audit.log import AuditLog
from firmware_host.clock import Machine, WallClock
from tests.tools.small_site import FakeMachine, run

NOON = "2027-03-02T12:00Z"


def test_fc22_trust_needs_the_network_and_ends_with_a_step(tmp_path):
    machine = FakeMachine("1970-01-01T00:00Z", synchronised=False)
    clock = WallClock(tmp_path, machine=machine)
    assert (clock.read().doubt, clock.now()) == ("never_set", None)
    with pytest.raises(UsageError, match="never been set"):
        clock.vouch()
    machine.step(NOON)
    assert clock.read().doubt == "not_synchronised"
    machine.step(NOON, synchronised=True)
    assert clock.now().hour == 12
    machine.step("2031-01-01T00:00Z")
    assert clock.read().doubt == "stepped"
    machine.step("2027-03-02T11:00Z", synchronised=True)
    assert clock.read().doubt == "before_last_record"
    machine.step("2027-03-02T12:10Z", synchronised=True)
    assert clock.now().minute == 10


def test_trust_outlasts_the_network_and_the_process_but_not_the_boot(tmp_path):
    machine = FakeMachine(NOON)
    clock = WallClock(tmp_path, machine=machine)
    assert clock.now()
    clock.remember()
    machine.is_synchronised = False
    machine.wait_for("2027-06-01T00:00Z")
    assert clock.now().month == WallClock(tmp_path, machine=machine).now().month == 6
    machine.boot("2027-06-01T00:01Z")
    assert WallClock(tmp_path, machine=machine).read().doubt == "not_synchronised"


@pytest.mark.parametrize("battery", [False, True])
def test_fc22_the_owner_vouches_on_a_box_with_no_network(tmp_path, battery):
    machine = FakeMachine(NOON, synchronised=False)
    with machine.installed():
        running = WallClock(tmp_path)
        assert "facespan clock trust" in run(tmp_path, "clock").out and not running.now()
        assert "Trusted" in run(tmp_path, "clock", "trust", *["--battery"] * battery).out
        assert running.now()
        machine.boot("2027-03-01T00:00Z")  # as with a flat battery
        assert WallClock(tmp_path).read().doubt == "before_last_record"
        machine.boot("2027-03-03T00:00Z")
        assert bool((restarted := WallClock(tmp_path)).now()) == battery
        machine.step("2027-03-04T00:00Z")
        assert restarted.now() is None


def test_fc22_the_owner_can_overrule_a_last_record_from_the_future(tmp_path):
    machine = FakeMachine("2037-01-01T00:00Z")
    with machine.installed():
        AuditLog(tmp_path).close()
        machine.boot(NOON, synchronised=True)
        assert WallClock(tmp_path).read().doubt == "before_last_record"
        run(tmp_path, "clock", "trust")
        machine.boot("2027-03-03T00:00Z", synchronised=True)
        assert WallClock(tmp_path).now()


@pytest.mark.parametrize("text", ["", "[]", '{"boot_id": 1}', "\xff"])
def test_fc21_a_damaged_clock_file_trusts_nothing(tmp_path, text):
    (tmp_path / "clock.json").write_text(text, "latin-1")
    assert WallClock(tmp_path, machine=FakeMachine(synchronised=False)).now() is None


def test_the_real_machine_is_trusted_once_vouched_for(tmp_path):
    before_s = time.time()
    assert bool(WallClock(tmp_path).now()) == Machine().synchronised()
    WallClock(tmp_path).vouch()
    assert before_s - 1 <= WallClock(tmp_path).now().timestamp() <= time.time() + 1
