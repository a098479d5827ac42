"""An owner's first day, in headless Chromium, against `facespan run` with a mock relay.

With FACESPAN_SCREENSHOTS=DIR, each page is saved there at a phone's and a desktop's width.
"""

import os
import shutil
import subprocess
from pathlib import Path

import cv2
import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from tests.admin.tools import PASSWORD, Box, Stage
from tests.tools.command import command
from tests.tools.people import ADA, BEN, CY, take
from tests.tools.small_site import logged, run
from tests.tools.system import require, wait_for

PHONE, DESKTOP = (360, 740), (1280, 800)
MARKUP = "Ben <img src=x> & O'Neil"


class Browser:
    def __init__(self, driver):
        self.driver = driver
        self.resize(PHONE)

    def resize(self, size):
        screen = {"width": size[0], "height": size[1], "deviceScaleFactor": 1}
        self.driver.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride", {**screen, "mobile": size == PHONE}
        )

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def press(self, words):
        """Like a finger, it fails if something else covers the place."""
        path = f"//*[self::a or self::button or self::summary or self::label][{words_are(words)}]"
        element = self.driver.find_element(By.XPATH, path)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def fill(self, action, **fields):
        for name, text in fields.items():
            field = self.find(f"[action$='{action}'] [name={name}]")
            field.clear()
            field.send_keys(text)

    def wait_for(self, words):
        def is_shown():
            try:
                script = "return document.readyState == 'complete' && document.body.innerText"
                return words in (self.driver.execute_script(script) or "")
            except WebDriverException:  # between two pages
                return False

        try:
            wait_for(is_shown, 90)
        except AssertionError:
            pytest.fail(f"{words!r} is not in {self.find('body').text!r}")

    def check(self, name):
        """Nothing sticks out sideways at either width."""
        for size in PHONE, DESKTOP:
            self.resize(size)
            assert self.driver.execute_script("return document.body.scrollWidth") <= size[0], name
            if folder := os.environ.get("FACESPAN_SCREENSHOTS"):
                self.driver.save_screenshot(Path(folder, f"{name}-{size[0]}.png"))
        self.resize(PHONE)


def words_are(words):
    return f'normalize-space()="{words}"'


@pytest.fixture
def browser(tmp_path):
    require(shutil.which("chromium") and shutil.which("chromedriver"), "chromium and its driver")
    options = webdriver.ChromeOptions()
    options.binary_location, options.accept_insecure_certs = shutil.which("chromium"), True
    for switch in (
        *("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"),
        *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
    ):
        options.add_argument(switch)
    options.add_experimental_option("prefs", {"download.default_directory": str(tmp_path)})
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield Browser(driver)


def test_an_owners_first_day(tmp_path, browser, monkeypatch):
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    stage = Stage(tmp_path / "stage", frames=4000)
    top = 'mode = "door"\n[gpio]\nrelay = 17'
    box = Box(tmp_path / "home", stage, top=top, admin='listen = "0.0.0.0"')
    stage.show(ADA)
    token, journal = box.token(), tmp_path / "journal"
    with (
        journal.open("w") as stream,
        subprocess.Popen(
            command(box.home, "run", "--config", box.config), stdout=stream, stderr=stream
        ) as service,
    ):
        try:
            wait_for(lambda: "ready" in journal.read_text(), 300)
            browser.driver.get(f"https://127.0.0.1:{box.port}/setup#{token}")
            set_up(browser)
            enrol_and_admit(browser, box, tmp_path)
            review_a_visit(browser, stage)
            unlock_for_a_test(browser, journal)
            back_up_and_leave(browser, tmp_path)
            complaints = [entry["message"] for entry in browser.driver.get_log("browser")]
        finally:
            service.terminate()
    assert service.returncode == 0
    for secret in token, PASSWORD, "Ada", "Traceback":
        assert secret not in journal.read_text()
    assert [each for each in complaints if "server responded with a status of 4" not in each] == []
    changes = {record.kind for record in logged(box.home) if record.via == "admin_page"}
    assert changes >= {"password", "enrolled", "rights", "clock", "visits", "tested", "backup"}


def set_up(browser):
    browser.fill("/setup", new=PASSWORD, again="something else entirely")
    browser.press("Set the password")
    browser.wait_for("not the same both times")
    browser.check("setup")
    browser.fill("/setup", again=PASSWORD)
    browser.press("Set the password")
    browser.wait_for("pixels wide")
    browser.press("Box")
    browser.wait_for("Health")
    browser.fill("/zone", zone="Europe/Berlin")
    browser.press("Save")
    browser.wait_for("now read in Europe/Berlin")
    browser.press("Set the time from this device")
    browser.wait_for("The time is set")
    browser.check("box")


def enrol_and_admit(browser, box, folder):
    browser.press("People")
    browser.wait_for("Nobody is enrolled yet")
    browser.press("Add a person")
    browser.wait_for("pixels wide")
    browser.fill("/enrol", name="Ada")
    browser.press("Start")
    browser.check("enrol")
    browser.wait_for("Ada is enrolled")
    browser.press("Set hours")
    browser.fill("/people/1", schedule="mon-fri 08:00-18:00", until="03312099")
    browser.press("Save")
    browser.wait_for("Saved.")
    browser.check("person")
    (ada,) = run(box.home, "rights", "--json").records
    assert (ada["schedule"], ada["valid_until"]) == ("mon-fri 08:00-18:00", "2099-04-01T00:00:00")
    browser.press("Live")
    browser.wait_for("Ada, ")
    browser.check("live")

    box.stage.show()
    photos = [str(folder / f"ben {number}.jpg") for number in range(3)]
    for photo, image in zip(photos, take(BEN), strict=True):
        cv2.imwrite(photo, image)
    browser.press("Add a person")
    browser.wait_for("From photos")
    browser.fill("/photos", name=MARKUP)
    browser.find("[type=file]").send_keys("\n".join(photos))
    browser.press("Enrol")
    browser.wait_for(f"{MARKUP} is enrolled")
    browser.press("People")
    browser.wait_for("Add a person")
    browser.check("people")


def review_a_visit(browser, stage):
    browser.press("Visits")
    browser.wait_for("Keep visits")
    Select(browser.find("[name=days]")).select_by_value("3")
    browser.press("Save")
    browser.wait_for("None yet")
    browser.press("Live")
    stage.show(CY)
    browser.wait_for("pixels wide")
    stage.show()
    browser.wait_for("Nobody is in view")
    browser.press("Visits")
    browser.wait_for("Keep visits")
    wait_for(lambda: browser.driver.refresh() or "Not named" in browser.find("main").text)
    browser.check("visits")
    browser.find(".faces a").click()
    browser.wait_for("Enrol from this visit")
    browser.check("visit")


def unlock_for_a_test(browser, journal):
    browser.press("Box")
    browser.wait_for("All is well")
    browser.press("Test the output…")
    browser.wait_for("This really unlocks the door")
    browser.press("Unlock the door now")  # with the box not ticked
    browser.check("test")
    assert "unlocked" not in journal.read_text()
    browser.find("[name=sure]").click()
    browser.press("Unlock the door now")
    browser.wait_for("The door was unlocked once")
    browser.press("Log")
    browser.wait_for("output tested")
    browser.check("log")
    assert journal.read_text().count("unlocked") == 1


def back_up_and_leave(browser, folder):
    browser.press("Box")
    browser.wait_for("Health")
    browser.press("Make a backup")
    browser.fill("/backup", new="four words at random", again="four words at random")
    browser.fill("/backup", password=PASSWORD)
    browser.press("Make the backup")
    browser.wait_for("ready to download")
    browser.find("[href='/backup']").click()
    (file,) = wait_for(lambda: list(folder.glob("facespan-*.backup")))
    assert run(folder / "new box", "restore", file, typed="four words at random").status == 0
    assert [p["name"] for p in run(folder / "new box", "people", "--json").records] == [
        "Ada",
        MARKUP,
    ]
    browser.press("Log out")
    browser.wait_for("Forgotten it?")
    browser.fill("/login", password=PASSWORD)
    browser.press("Log in")
    browser.wait_for("Nobody is in view")
