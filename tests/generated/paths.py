"""Random programs whose counts depend on the path: some fail and leak, and some can be split."""

import random
from pathlib import Path

from conftest import run
from counted import PRELUDE

MODEL = """
version: 2
name: failing
format: llvm
extends: numba
functions:
  make wrap: {effects: use, operands: borrow, result-owns: 1}
  borrow: {effects: use, operands: borrow}
  coin: {effects: []}
  give_up: {effects: [], fails: true}
"""


def statement(rng, names, may_fail):
    """Each name has a reference, before and after. The first two are the caller's."""
    v, w, new = rng.choice(names), rng.choice(names), f"t{len(names)}"

    def inner(scope=names):
        return " ".join(statement(rng, scope, may_fail) for _ in range(rng.randint(1, 3)))

    def holding(start):
        body = inner([*names, new])
        return f"{{ Object *{new}; {start} {body} borrow({new}); NRT_decref({new}); }}"

    def copy_of(source):
        return f"{{ {new} = {source}; NRT_incref({new}); }}"

    choices = [
        lambda: f"borrow({v});",
        lambda: "if (coin()) clobber();",
        lambda: f"{{ Object *old = slots[0]; slots[0] = {v}; NRT_incref({v}); NRT_decref(old); }}",
    ]
    if len(names) > 2:
        own = rng.choice(names[2:])
        choices.append(lambda: f"{{ Object *n = wrap({w}); NRT_decref({own}); {own} = n; }}")
    if may_fail:
        last_words = ["", f"borrow({v});", f"NRT_incref({v}); slots[1] = {v};"]
        choices += [
            lambda: f"if (coin() && coin()) {{ {rng.choice(last_words)} give_up(); return; }}"
        ] * 2
    if len(names) < 5 and rng.random() < 0.6:
        loop = "for (int i = 0; i < 3; i++) "
        choices = [
            lambda: holding(f"{new} = make();"),
            lambda: holding(copy_of(v)),
            lambda: loop + holding(copy_of("slots[1]")),
            lambda: loop + holding(f"if (coin()) {copy_of(v)} else {new} = make();"),
        ]
    return rng.choice(choices)()


def generate(seed, count, may_fail):
    rng, source = random.Random(seed), PRELUDE + "void give_up() noexcept;\n"
    for i in range(count):
        body = " ".join(statement(rng, ["x", "y"], may_fail) for _ in range(3))
        source += f"void f{i}(Object *x, Object *y, long depth) {{ {body} }}\n"
    Path("model.yaml").write_text(MODEL)
    flags = "-w -O1 -Xclang -disable-llvm-passes -S -emit-llvm -x c++ - -o -"
    raw = run("clang++-22", *flags.split(), stdin=source + "}")
    return run("opt-22", "-S", "-passes=sroa,simplifycfg,jump-threading,simplifycfg", stdin=raw)
