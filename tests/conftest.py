import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
LIT = ROOT / "tests/lit"
TENURE = os.environ.get("TENURE", str(ROOT / "build/tenure"))
SEEDS = range(int(os.environ.get("TENURE_SEEDS", "8")))


def attempt(*command, stdin=None, **options):
    return subprocess.run(
        [str(word) for word in command],
        input=stdin,
        capture_output=True,
        check=False,
        text=not isinstance(stdin, bytes),
        **options,
    )


def run(*command, stdin=None, **options):
    done = attempt(*command, stdin=stdin, **options)
    assert done.returncode == 0, f"{command}: {done.stdout[-1500:]}{done.stderr[-3000:]}"
    return done.stdout


def outcome(*command):
    """All that a command does, with the names of the files that it makes, which are removed."""
    inputs = set(os.listdir())
    done = attempt(*command)
    made = set(os.listdir()) - inputs
    for name in made:
        os.remove(name)
    return done.returncode, done.stdout, done.stderr, made


def optimise(text, *flags):
    """The default passes, which the checker must prove."""
    done = attempt(TENURE, "--check", *flags, stdin=text)
    assert (done.returncode, done.stderr) == (0, b"" if isinstance(text, bytes) else "")
    return done.stdout


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
