"""Tests that need outside programs. They run the release build, on the stand-in driver."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))
import standin  # noqa: E402

# For builds that test how it installs, not how fast it is.
QUICK_BUILD = {
    "CARGO_TARGET_DIR": str(standin.BUILT.parent / "install"),
    "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",
    "CARGO_PROFILE_RELEASE_LTO": "off",
    "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "16",
}


class Lab:
    """A scratch folder with a simulated machine in it."""

    def __init__(self, folder):
        self.folder = folder
        self.simulate(standin.working(2))
        (folder / "samples").symlink_to(ROOT / "samples")

    def simulate(self, scenario):
        self.env = os.environ | standin.environment(self.folder / "driver", scenario)
        self.env["PYTHONPATH"] = str(ROOT / "src/python")

    def sh(self, script, status=0, **variables):
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env | variables, capture_output=True, text=True, timeout=1500
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def python(self, source, prefix="", status=0):
        (self.folder / "program.py").write_text(source)
        return self.sh(f"{prefix} {sys.executable} program.py", status)

    def summary(self, arguments):
        return json.loads(self.sh(f"gpu-record summary --format json {arguments}"))

    def lines(self, name):
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]


@pytest.fixture(scope="session", autouse=True)
def built():
    standin.build()


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        flags = ["--no-sandbox", "--disable-background-networking"]
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def show(lab, browser):
    """Opens what a command writes. Any error or request fails the test."""
    trouble = []

    def open_page(command, **options):
        lab.sh(f"gpu-record {command} -o page.html")
        page = browser.new_page(**{"viewport": {"width": 1200, "height": 1400}} | options)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
        page.goto((lab.folder / "page.html").as_uri())
        return page

    yield open_page
    assert trouble == []
