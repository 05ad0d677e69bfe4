"""The examples in the docs work as they are written."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from conftest import ROOT, TENURE, optimise, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def pages_with(language):
    found = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.stem)


@pages_with("sh")
def test_commands(page):
    for folder in ("examples", "tests/lit"):
        shutil.copytree(ROOT / folder, folder)
    path = f"{Path(TENURE).parent}:{os.environ['PATH']}"
    run(
        "bash",
        "-eo",
        "pipefail",
        stdin="".join(blocks(page, "sh")),
        env=os.environ | {"PATH": path},
    )


def test_the_manual_pages_examples_are_among_those():
    [examples] = re.findall(r"(?ms)^\.EX\n(.*?)^\.EE", (ROOT / "docs/tenure.1").read_text())
    tested = "".join(block for page in PAGES for block in blocks(page, "sh"))
    assert set(examples.replace("\\-", "-").splitlines()) <= set(tested.splitlines())


@pages_with("python")
def test_python(page):
    run(sys.executable, stdin="".join(blocks(page, "python")))


def test_the_c_program():
    library = Path(TENURE).parent
    flags = [f"-I{ROOT}/include", f"-L{library}", "-ltenure", f"-Wl,-rpath,{library}"]
    run(
        "cc", "-Wall", "-Werror", "-x", "c", "-", *flags, stdin=blocks(ROOT / "docs/api.md", "c")[0]
    )
    assert run("./a.out") == "define void @f() {\n  ret void\n}\n"


def test_the_readmes_before_and_after():
    lines = blocks(PAGES[0], "diff")[0].splitlines(keepends=True)
    before = "".join(line[1:] for line in lines)
    assert optimise(before) == "".join(line[1:] for line in lines if line[0] != "-")


def test_the_model_is_the_examples():
    model = (ROOT / "examples/own-runtime/box.yaml").read_text()
    assert blocks(ROOT / "docs/models.md", "yaml")[0] == model


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    targets = re.findall(r"\]\(([^#]*?)\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
