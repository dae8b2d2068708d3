"""The manual's examples run. A block marked `shell`, `text` or `yaml` is one that cannot be run here."""

import re

import duckdb
import pytest
from conftest import QUICK_BUILD, ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "samples/README.md",
    *sorted(ROOT.glob("docs/**/*.md")),
]
BLOCK = re.compile(r"^```(sh|console|python|c|sql)\n(.*?)^```$", re.M | re.S)
BENCHMARK = "#!/bin/sh\nsleep 0.15\ngpu-record mark result.tokens_per_s=1000\n"


def run_in_checkout(lab, line):
    """The README's own commands for installing and running. `.ci/run` runs its test command itself."""
    if not line.startswith("cargo test"):
        lab.sh(f"test -d checkout || git clone -q {ROOT} checkout; test -d venv || python3 -m venv venv")
        lab.sh(f". venv/bin/activate; cd checkout; {line}", CARGO_INSTALL_ROOT=str(lab.folder), **QUICK_BUILD)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(lab, page, monkeypatch):
    monkeypatch.chdir(lab.folder)
    (lab.folder / "benchmark").write_text(BENCHMARK)
    lab.sh("chmod +x benchmark; mkdir old new; cp benchmark old; cp benchmark new")
    for language, text in BLOCK.findall(page.read_text()):
        if language == "sh" and text.startswith("cargo"):
            for line in text.splitlines():
                run_in_checkout(lab, line)
        elif language == "sh":
            lab.sh(text)
        elif language == "console":
            command, expected = text.removeprefix("$ ").split("\n", 1)
            pattern = ".*".join(map(re.escape, expected.split("...\n")))
            assert re.fullmatch(pattern, lab.sh(f"{command} || true"), re.S), command
        elif language == "sql":
            assert duckdb.sql(text).fetchall()
        elif language == "c":
            (lab.folder / "example.c").write_text(text)
            lab.sh("cc -Wall -Werror example.c -o example; ./example; gpu-record -o c.jsonl -- ./example")
            assert lab.summary("c.jsonl")["phases"][-1]["counts"] == {"tokens": 4096}
        else:
            lab.python(text, "gpu-record -fo python.jsonl --")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
