"""`python -m tenure.numba` counts what a run allocates, and says why."""

import os
import re
import sys
import textwrap
from pathlib import Path

import pytest
from conftest import ROOT, attempt, run
from test_explain import HAS_FUSION, HAS_SLOTS

COMMAND = sys.executable, "-m", "tenure.numba"
IMPORTS = "import numba, numpy as np\nfrom numba import njit\n"


def report(program, *options, columns=500):
    Path("program.py").write_text(IMPORTS + textwrap.dedent(program))
    return run(*COMMAND, *options, "program.py", env=os.environ | {"COLUMNS": str(columns)})


def entries(text):
    """By the source of each line, in order: what is said of it, without the lines' numbers."""
    paragraphs = re.sub(r"(?<=line )\d+|(?<=\.py:)\d+", "N", text).split("\n\n")[1:]
    parts = (each.partition("\n") for each in paragraphs)
    return {heading.partition(": ")[2]: rest for heading, _, rest in parts}


def test_the_totals_are_those_of_numbas_statistics():
    """No array comes from Python, which the statistics would count."""
    program = """
        import sys
        from numba.core.runtime import rtsys
        @njit
        def helper(n):
            return np.empty(n) if n < 900 else helper(n // 2)
        @njit
        def f(rounds):
            total, kept = 0.0, np.ones(1)
            for n in range(rounds):
                a = np.ones(n)
                b = a * 2
                total += np.sum(b * a) + len(helper(n))
                kept = a if n == 7 else kept
            return total + kept[0]
        f(1000)
        print(rtsys.get_allocation_stats().mi_alloc)
    """
    Path("program.py").write_text(IMPORTS + textwrap.dedent(program))
    environment = os.environ | {"NUMBA_NRT_STATS": "1"}
    plain, ours = (
        int(run(sys.executable, "program.py", env=environment | {"TENURE_NUMBA": switch}))
        for switch in "01"
    )
    own, totals, *_ = run(*COMMAND, "program.py", env=environment).splitlines()
    assert int(own) == ours and (ours < plain) == HAS_SLOTS
    assert re.findall(r"made (\S+) .* at least (\S+)\.", totals) == [(f"{ours:,}", f"{plain:,}")]


@pytest.mark.skipif(not HAS_FUSION, reason="the reasons are those of slots and of fusion")
def test_each_line_has_its_count_its_reason_and_its_remedy():
    program = """
        @njit
        def sums(rows):
            total = 0.0
            for k in range(len(rows)):
                total += np.cumsum(rows[k])[k % 5]
                if total < 0:
                    raise ValueError(np.empty(k))
            return total
        sums(np.ones((700, 300))), sums(np.ones((9000, 5)))

        @numba.experimental.jitclass([("a", numba.float64[::1])])
        class Box:
            def __init__(self):
                self.a = np.empty(3)
            def step(self):
                self.a = self.a * 2
        box = Box()
        for _ in range(200):
            box.step()

        @njit
        def frames(n):
            for k in range(n):
                yield np.full(3, k)
        list(frames(100))

        @njit
        def fused(a):
            total = 0.0
            for _ in range(20):
                double = a * 2
                a[0] = 1
                total += np.sum(double * a)
                a[1:] = a[:-1] * 0.5
            return total
        fused(np.ones(200))

        @njit
        def deep(n):
            return np.empty(2) if n < 2 else deep(n // 2)
        @njit
        def collect(n):
            out = []
            for k in range(n):
                out.append(deep(9 + k))
            return out
        collect(10)
    """
    said = entries(report(program, "--all").partition("\n\nIn loops of")[0])
    expected = {
        "total += np.cumsum(rows[k])[k % 5]": [
            "700 allocations, 1.68 MB; without tenure, at least 9,700",
            "the array from `np.cumsum` is larger than the 1,024 bytes",
            "Try: call `np.cumsum` less often",
        ],
        "self.a = self.a * 2": ["200 allocations, 4.8 kB: the array is stored in `self.a`", "x[:]"],
        "yield np.full(3, k)": ["100 allocations", "is yielded at line N", "Try: yield one array"],
        "double = a * 2": ["20 allocations", "may be written at line N", "Try: move the write"],
        "a[1:] = a[:-1] * 0.5": ["20 allocations", "the target overlaps", "Try: write into"],
        "return np.empty(2) if n < 2 else deep(n // 2)": ["10 allocations"],
    }
    assert list(said)[: len(expected)] == list(expected)
    assert [(line, w) for line in expected for w in expected[line] if w not in said[line]] == []
    assert said["total += np.sum(double * a)"].endswith("0 bytes; without tenure, at least 20")
    assert "raise ValueError(np.empty(k))" not in said


def test_the_default_fits_a_screen_and_threads_are_counted():
    rounds = "".join(f"    for _ in range({n}): out.append(np.empty(2))\n" for n in range(11, 31))
    program = f"""
from concurrent.futures import ThreadPoolExecutor
@njit(nogil=True)
def f(_):
    out = [np.empty(2)]
{rounds}    return len(out), out[-1]
with ThreadPoolExecutor(4) as pool:
    list(pool.map(f, range(100)))
"""
    rows = report(program, columns=80).splitlines()
    assert len(rows) <= 24 and max(map(len, rows)) <= 80
    assert "range(30)" in rows[2] and rows[3].startswith("  3,000 allocations, 48 kB")
    assert rows[-1].endswith("other lines: see --all.")


def test_a_python_loop_is_named():
    """Each round of the first loop takes far longer in Python than in compiled code."""
    program = """
        f = njit(lambda x: x + 1)
        def step(x):
            return f(sum(range(1000)) + x)
        x = 0
        while x < 10**9:
            x = step(x)
        for _ in range(3):
            f(0.5)
    """
    [(loop, said)] = entries(report(program)).items()
    assert loop == "while x < 10**9:" and "between its 2,002 calls" in said
    assert "tenure cannot help until the loop is compiled" in said


def test_a_module_and_a_filter():
    """Code that is left out is neither counted nor given counters."""
    Path("shop").mkdir()
    Path("shop/stock.py").write_text(IMPORTS + "@njit\ndef make(n):\n    return np.empty(n)\n")
    Path("test_shop.py").write_text(
        IMPORTS + "from shop.stock import make\n"
        "def test_make():\n"
        "    own = njit(lambda n: np.empty(n))\n"
        "    assert len(make(3)) + len(make(4)) + len(own(5)) == 12\n"
        "    assert ['tn_tally' in f.inspect_llvm(f.signatures[0]) for f in (make, own)] == [1, 0]\n"
    )
    text = run(*COMMAND, "--only", "shop", "-m", "pytest", "-q", "-p", "no:cacheprovider")
    assert "1 passed" in text and "Compiled code made 2 allocations, 56 bytes." in text
    assert "shop/stock.py:5: return np.empty(n)\n" in text and "lambda" not in text


def test_a_script_runs_as_python_would_run_it():
    Path("földer").mkdir()
    Path("földer/helper.py").write_text(
        "import numba, numpy as np\n@numba.njit(cache=True)\ndef make(n):\n    return np.empty(n)\n"
    )
    script = """\ufeffimport sys, numba, helper, tenure.numba
@numba.njit
def f(n):
\treturn [helper.make(i) for i in range(n)]
print(__name__, sys.argv[1:], len(f(3)), bool(tenure.numba.explain(f)))
sys.exit(3)"""
    Path("földer/main.py").write_text(script, newline="\r\n")
    done = attempt(*COMMAND, "--all", "földer/main.py", "--help", "--", "-m")
    assert (done.returncode, done.stderr) == (3, "")
    assert done.stdout.startswith("__main__ ['--help', '--', '-m'] 3 True\nCompiled code made ")
    assert "helper.py:4: return np.empty(n)\n  3 allocations, 24 bytes" in done.stdout
    assert "helper.py:4: return np.empty(n)\n    stays  1 allocation" in done.stdout
    assert "In loops of f(int64)\n" in done.stdout
    assert list(Path().rglob("*.nbi")) == []


@pytest.mark.parametrize("arguments", [[], ["missing.py"], ["--only", "x", "-m"]])
def test_it_needs_a_program(arguments):
    done = attempt(*COMMAND, *arguments)
    assert done.returncode == 2 and "usage: python -m tenure.numba" in done.stderr


@pytest.mark.skipif(not HAS_FUSION, reason="the page shows fusion")
def test_the_report_in_the_manual():
    page = (ROOT / "docs/numba.md").read_text()
    script, shown = (re.search(f"(?s)```{kind}\n(.*?)```", page)[1] for kind in ("python", "text"))
    Path("spread.py").write_text(script)
    assert run(*COMMAND, "spread.py", env=os.environ | {"COLUMNS": "100"}).endswith(shown)


def test_a_thread_that_outlives_the_script_is_counted():
    program = """
        import threading
        make = njit(lambda: np.ones(5))
        threading.Timer(0.2, lambda: [make() for _ in range(7)]).start()
    """
    assert "Compiled code made 7 allocations" in report(program)


def test_the_module_that_is_run_belongs_to_its_package():
    Path("package").mkdir()
    Path("package/tool.py").write_text(IMPORTS + "njit(lambda: np.ones(5))()\n")
    assert "made 1 allocation" in run(*COMMAND, "--only", "package", "-m", "package.tool")


def test_a_call_that_numba_makes_up_is_not_named():
    program = """
        @njit(parallel=True)
        def f(a):
            return a * 2 + 1
        f(np.ones(9000))
    """
    said = report(program)
    assert "return a * 2 + 1" in said
    assert "empty" not in said
