"""Once imported, has the checker prove every step of the live Numba pipeline."""

import os
import subprocess
import tempfile
from pathlib import Path

import tenure

TENURE = os.environ.get("TENURE", str(Path(__file__).parents[2] / "build/tenure"))
rewrite = tenure._rewrite


def rewrite_and_check(text, format, passes, models):
    new, changed = rewrite(text, format, passes, models)
    with tempfile.TemporaryDirectory() as folder:
        command = [TENURE, "--check", f"--format={format}", f"--passes={passes}"]
        for number, model in enumerate(models):
            Path(f"{folder}/{number}.yaml").write_text(model)
            command.append(f"--model={folder}/{number}.yaml")
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    assert done.stdout == new
    return new, changed


tenure._rewrite = rewrite_and_check
