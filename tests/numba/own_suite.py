"""Runs Numba's own tests of its runtime and containers with tenure, and freed memory poisoned.

A test that fails is run again without tenure, and counts only if it passes then.
Arguments: modules of numba.tests, in place of the usual ones.
"""

import os
import runpy
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The slowest come first, so that the processors finish together.
MODULES = """test_sets test_unicode test_lists test_nrt test_nrt_refct test_dyn_array test_typedlist
test_listobject test_dictobject test_dictimpl test_jitclasses test_generators test_exceptions
test_try_except test_struct_ref""".split()  # noqa: SIM905
# These assert that a temporary takes a block from the heap.
COUNT_ALLOCATIONS = {
    "numba.tests.test_nrt_refct.TestNrtRefCt.test_no_return",
    "numba.tests.test_nrt_refct.TestNrtRefCt.test_escaping_var_init_in_loop",
    "numba.tests.test_nrt.TestNrtStatistics.test_stats_env_var_explicit_on",
}
POISON = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}


def run_here(pruner, names):
    if pruner == "tenure":
        import tenure.numba

        runpy.run_path(str(Path(__file__).with_name("checked.py")))
        tenure.numba.enable()
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromNames(names).run(result)
    failed = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    print(f"\n{result.testsRun}", *sorted(failed))


def run_apart(pruner, *names):
    """The number of tests, and those that fail."""
    environment = os.environ | POISON | {"NUMBA_NRT_STATS": "1", "PRUNER": pruner}
    command = [sys.executable, "-P", __file__, *names]
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    count, *failed = output.stdout.splitlines()[-1].split()
    return int(count), set(failed)


def compare(module):
    count, failed = run_apart("tenure", f"numba.tests.{module}")
    failed -= COUNT_ALLOCATIONS
    new = failed and failed - run_apart("numba", *failed)[1]
    print(f"{module}: {count} tests, {len(failed)} fail, {len(new)} only with tenure", flush=True)
    return sorted(new)


if "PRUNER" in os.environ:
    run_here(os.environ["PRUNER"], sys.argv[1:])
else:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        new = [name for names in pool.map(compare, sys.argv[1:] or MODULES) for name in names]
    sys.exit("\n".join(new) or None)
