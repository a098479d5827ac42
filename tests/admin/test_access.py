"""Who gets into the admin page, and what it does about those who ask too much."""

import hashlib
import re
import socket
import ssl
from contextlib import ExitStack, closing

import pytest

from edge import limits
from edge.errors import UsageError
from firmware_host.admin.account import Account
from firmware_host.admin.allowance import Allowance
from firmware_host.admin.server import ROUTES
from firmware_host.admin.sessions import Sessions
from firmware_host.admin.settings import AdminSettings
from firmware_host.audit.gallery import AuditedGallery
from tests.admin.tools import PASSWORD, Box, Client
from tests.tools.people import ADA
from tests.tools.small_site import FakeMachine, run

NEW = "another four good words"


def test_there_is_no_way_in_before_a_link_is_used(box):
    client = Client(box.port)
    assert box.service.settings.admin.listen == "127.0.0.1"
    assert "No password yet" in client.get("/login").text
    for guess in "", "admin", "None":
        assert client.post("/login", password=guess).status == 403
        assert "has expired" in client.post("/setup", token=guess, new=NEW, again=NEW).error
    assert client.cookies == {}


def test_every_page_and_form_needs_the_login_and_every_form_its_token(box, owner):
    box.enrol("Ada", ADA)
    guarded = [pattern for pattern, handler in ROUTES if handler.needs_login]
    assert len(ROUTES) - len(guarded) == 3  # the login, the setup and the static files
    for number, pattern in enumerate(guarded):
        path = re.sub(r"\(.*?\)", lambda group: "1" * (16 if "16" in group[0] else 1), pattern)
        path, stranger = path.replace("\\", ""), Client(box.port, address=f"127.0.1.{number + 1}")
        page = stranger.get(path)
        assert page.status in (302, 401) and b"Ada" not in page.body, path
        assert stranger.post(path, sure="on").status == 401, path
        assert owner.post(path, sure="on", headers={"X-CSRF-Token": "none"}).status == 403, path
    assert len(box.service.gallery.people()) == 1


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": None},
        {"X-CSRF-Token": None},
    ],
)
def test_a_form_from_another_site_is_refused(box, owner, headers):
    assert owner.post("/zone", zone="UTC", headers=headers).status == 403
    assert Client(box.port).post("/login", password=PASSWORD, headers=headers).status == 403
    assert box.service.gallery.zone() is None


def test_only_the_boxs_names_and_addresses_are_answered(tmp_path, stage):
    with Box(tmp_path / "home", stage, admin='names = ["Door.test"]').running() as box:
        owner = box.owner()
        for host, status in {
            **dict.fromkeys(("localhost:9", "door.test", "192.0.2.7:8470", "[::1]:8470"), 200),
            **dict.fromkeys(("other.test", "localhost.other.test", "127.0.0.1.other.test"), 421),
        }.items():
            assert owner.send("GET", "/people", headers={"Host": host}).status == status, host


def test_pages_load_nothing_from_elsewhere_and_are_not_kept(owner):
    for path in "/", "/enrol", "/people", "/visits", "/log", "/box", "/test", "/missing":
        page = owner.get(path)
        assert page.status == (404 if path == "/missing" else 200)
        assert page.headers["Content-Security-Policy"].startswith("default-src 'none';")
        assert "unsafe" not in page.headers["Content-Security-Policy"]
        assert page.headers["Cache-Control"] == "no-store" and "//" not in page.text


def test_a_link_works_once_and_is_the_way_back_from_a_forgotten_password(box, owner):
    old, token, newcomer = box.token(), box.token(), Client(box.port)
    assert owner.get("/people").ok
    assert "has expired" in newcomer.post("/setup", token=old, new=NEW, again=NEW).error
    assert "12 characters" in newcomer.post("/setup", token=token, new="a", again="a").error
    answer = newcomer.post("/setup", token=token, new=NEW, again=NEW)
    assert all("HttpOnly" in c and "Strict" in c for c in answer.headers.get_all("Set-Cookie"))
    assert newcomer.get("/people").ok and owner.get("/people").status == 302
    assert not Client(box.port).post("/setup", token=token, new=NEW, again=NEW).ok
    assert not owner.post("/login", password=PASSWORD).ok and owner.post("/login", password=NEW).ok
    assert "#" not in box.link("--if-unset")["link"]
    for file in filter(lambda path: path.is_file(), box.home.rglob("*")):
        assert not any(secret.encode() in file.read_bytes() for secret in (token, NEW))
    assert {file.stat().st_mode & 0o777 for file in box.home.glob("admin/*")} == {0o600}


def test_fc22_a_link_ends_after_an_hour_or_a_restart_whatever_the_clock_does(tmp_path):
    machine = FakeMachine("1970-01-01T00:00Z", synchronised=False)
    with machine.installed(), AuditedGallery(tmp_path) as gallery:
        account = Account(gallery)
        token = account.new_link()
        machine.step("2027-03-02T12:00Z")
        machine.wait_for("2027-03-02T12:59Z")
        assert account.is_link(token)
        machine.wait_for("2027-03-02T13:01Z")
        assert not account.is_link(token)
        token = account.new_link()
        machine.boot("2027-03-02T13:02Z")
        assert not account.is_link(token)


def test_changing_the_password_or_logging_out_ends_sessions(box, owner):
    other, copy = Client(box.port), Client(box.port)
    assert other.post("/login", password=PASSWORD).ok
    assert owner.post("/password", password="wrong", new=NEW, again=NEW).status == 403
    assert other.get("/box").ok
    assert owner.post("/password", password=PASSWORD, new=NEW, again=NEW).ok
    assert owner.get("/box").ok and other.get("/box").status == 302
    copy.cookies = dict(owner.cookies)
    assert owner.post("/logout").ok and copy.get("/box").status == 302


def test_a_damaged_password_file_lets_nobody_in_until_a_new_link(box, owner):
    (box.home / "admin/password.json").write_text("{")
    assert owner.get("/box").status == 302 and not owner.post("/login", password="").ok
    assert box.owner().get("/box").ok


def test_sessions_end_when_idle_or_old_and_a_live_view_keeps_none_alive():
    now_s = [0.0]
    sessions = Sessions(lambda: now_s[0])
    watching, working = sessions.begin("stamp"), sessions.begin("stamp")
    for now_s[0] in range(600, 50_000, 600):
        is_watching = bool(sessions.find(watching.token, "stamp", is_use=False))
        assert is_watching == (now_s[0] <= limits.SESSION_IDLE_S)
        is_working = bool(sessions.find(working.token, "stamp", is_use=True))
        assert is_working == (now_s[0] <= limits.SESSION_LONGEST_S)


def test_wrong_passwords_are_slowed_and_lock_no_owner_out(tmp_path, stage, monkeypatch):
    monkeypatch.setattr(limits, "LOGINS_AN_ADDRESS", (2, 1e6))
    monkeypatch.setattr(limits, "LOGINS_OF_ALL_ADDRESSES", (4, 1e6))
    with Box(tmp_path / "home", stage).running() as box:
        owner = box.owner()
        owner.post("/logout")
        first, second, third, fourth = (Client(box.port, address=f"127.0.0.{n}") for n in "1234")
        first.cookies["facespan-device"] = "made.up"
        assert [first.post("/login", password="x").status for _ in "12345"] == [403] * 2 + [429] * 3
        assert first.post("/login", password=PASSWORD).status == 429
        assert second.post("/login", password=PASSWORD).ok
        assert third.post("/login", password="x").status == 403
        assert fourth.post("/login", password="x").status == 429
        assert owner.post("/login", password=PASSWORD).ok  # from the first one's address
        assert box.owner().get("/box").ok


def test_an_allowance_refills_however_often_it_is_asked():
    now_s = [0.0]
    allowance = Allowance((5, 60.0), (20, 15.0), lambda: now_s[0])
    spent = [now_s[0] for now_s[0] in range(600) if allowance.spend("one address")]
    assert len(spent) == 5 + 9 and allowance.spend("another")


def test_a_strangers_requests_are_limited_apart_from_the_owners(tmp_path, stage, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_AN_ADDRESS", (4, 1e6))
    with Box(tmp_path / "home", stage).running() as box:
        owner, stranger = box.owner(), Client(box.port)
        assert [stranger.get("/login").status for _ in range(5)] == [200] * 3 + [429] * 2
        assert owner.get("/box").ok


def test_idle_connections_crowd_nobody_out(tmp_path, stage, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONNECTIONS", 6)
    monkeypatch.setattr(limits, "REQUEST_WAIT_S", 600.0)
    with Box(tmp_path / "home", stage).running() as box, ExitStack() as stack:
        owner = box.owner()
        kept = stack.enter_context(closing(owner.connect()))
        kept.request("GET", "/box", headers=owner.headers())
        kept.getresponse().read()
        idle = [stack.enter_context(connected(box)) for _ in range(12)]
        assert idle[0].recv(1) == b"" and owner.get("/box").ok
        kept.request("GET", "/box", headers=owner.headers())
        assert kept.getresponse().status == 200


def connected(box):
    return socket.create_connection(("127.0.0.1", box.port), timeout=60)


def test_slow_clients_are_dropped(tmp_path, stage, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_WAIT_S", 0.3)
    form = "POST /login HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\n"
    with Box(tmp_path / "home", stage).running() as box:
        for start in "", form, f"{form}X-CSRF-Token: none\r\nContent-Length: 99\r\n\r\npass":
            with connected(box) as client:
                client.sendall(start.encode())
                assert client.recv(1) == b""


def test_too_much_is_refused_before_it_is_sent(box, owner):
    for client, path, size, status in (
        (owner, "/zone", limits.MAX_FORM_BYTES + 1, 413),
        (owner, "/enrol/photos", 2 * limits.MAX_UPLOAD_BYTES, 413),
        (Client(box.port), "/enrol/photos", limits.MAX_UPLOAD_BYTES, 401),
    ):
        assert client.send("POST", path, headers={"Content-Length": size}).status == status


def test_any_other_address_has_tls_with_the_printed_fingerprint(tmp_path, stage):
    box = Box(tmp_path / "home", stage, admin='listen = "0.0.0.0"')
    printed = box.link()
    assert printed["link"].startswith("https://")
    tls = ssl.create_default_context(cafile=box.home / "admin/certificate.pem")
    with box.running(), connected(box), connected(box) as second:  # The first never shakes hands.
        with tls.wrap_socket(second, server_hostname="localhost") as secure:
            shown = hashlib.sha256(secure.getpeercert(binary_form=True)).digest()
        assert bytes.fromhex(printed["fingerprint"]) == shown
        tls.check_hostname = False
        owner = box.owner(tls=tls)
        assert set(owner.cookies) == {"__Host-facespan-session", "__Host-facespan-device"}
        assert printed["fingerprint"] in owner.get("/box").text
        with pytest.raises(ConnectionError):
            Client(box.port).get("/login")

    own = f'certificate = "{box.home}/admin/certificate.pem"\nkey = "%s"'
    with Box(tmp_path / "other", stage, admin=own % "absent.key").running() as other:
        assert "No such file" in other.service.health().faults[0]
    with Box(
        tmp_path / "other", stage, admin=own % "home/admin/certificate.pem"
    ).running() as other:
        assert printed["fingerprint"] in other.owner(tls=tls).get("/box").text


def test_a_busy_port_is_a_fault_that_a_reload_mends(tmp_path, stage):
    box = Box(tmp_path / "home", stage)
    with socket.create_server(("127.0.0.1", box.port)) as taken, box.running():
        assert "Address already in use" in box.service.health().faults[0]
        taken.close()
        box.reload(box.config.read_text())
        assert box.service.health().ok and box.owner().get("/box").ok


@pytest.mark.parametrize(
    "wrong", [{"listen": "lan"}, {"port": 0}, {"key": "a"}, {"names": ("https://door",)}]
)
def test_bad_settings_are_refused(wrong):
    with pytest.raises(UsageError):
        AdminSettings(**wrong)


def test_no_link_is_made_for_a_page_that_is_off(tmp_path):
    (config := tmp_path / "facespan.toml").write_text('mode = "door"')
    outcome = run(tmp_path / "home", "admin", "link", "--config", config)
    assert outcome.status == 2 and "add an [admin] table" in outcome.err
