"""An output file is whole or as it was."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, TENURE, attempt, run

EXAMPLE = ROOT / "examples/calls.mlir"


def files():
    return {path.name: path.read_text() for path in Path().iterdir()}


def test_the_input_can_be_the_output():
    Path("a.mlir").write_text(EXAMPLE.read_text())
    Path("a.mlir").chmod(0o640)
    run(TENURE, "a.mlir", "-o", "a.mlir")
    assert files() == {"a.mlir": run(TENURE, EXAMPLE)}
    assert Path("a.mlir").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("exists", [True, False])
def test_a_symbolic_link_stays_one(exists):
    Path("folder").mkdir()
    Path("folder/link").symlink_to("../real")
    if exists:
        Path("real").write_text("earlier")
    run(TENURE, EXAMPLE, "-o", "folder/link")
    assert Path("folder/link").is_symlink() and Path("real").read_text() == run(TENURE, EXAMPLE)


def test_dev_stdout_goes_on_where_the_stream_is():
    run("sh", "-c", '{ echo first; "$0" "$1" -o /dev/stdout; } >> log', TENURE, EXAMPLE)
    assert files() == {"log": "first\n" + run(TENURE, EXAMPLE)}


def test_a_disk_that_fills_up_leaves_the_old_file():
    Path("out").write_text("earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = attempt(TENURE, EXAMPLE, "-o", "out", preexec_fn=limit)
    assert done.returncode == 1 and "cannot write 'out'" in done.stderr
    assert files() == {"out": "earlier"}


def test_a_full_device_is_an_error():
    done = attempt(TENURE, EXAMPLE, "-o", "/dev/full")
    assert done.returncode == 1 and "No space left" in done.stderr


def test_a_closed_pipe_is_no_success():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([TENURE, EXAMPLE], stdout=writer, check=False)
    assert done.returncode == -signal.SIGPIPE


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_during_the_write(stop):
    text = "// " + "x" * 50_000_000 + "\n"
    Path("in.mlir").write_text(text)
    Path("out").write_text("earlier")
    with subprocess.Popen([TENURE, "in.mlir", "-o", "out"]) as process:
        while process.poll() is None and len(os.listdir()) == 2:
            pass
        process.send_signal(stop)
    assert Path("out").read_text() in ("earlier", text)
    assert stop == signal.SIGKILL or len(os.listdir()) == 2
