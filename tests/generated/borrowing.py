"""Random, correct programs whose helpers own their parameters, and often only read them."""

import random
from pathlib import Path

from conftest import run
from counted import PRELUDE

MODEL = """
version: 2
name: owning
format: llvm
counting: {{arguments: owned, references: stay-with-names, exceptions: none, {}}}
functions:
  rc_retain: retain
  rc_release: release
  make wrap: {{effects: use, operands: borrow, result-owns: 1}}
  borrow observe: {{effects: use, operands: borrow, allocates: nothing}}
  coin: {{effects: use, allocates: nothing}}
  swift_isUniquelyReferenced: {{effects: observe, operands: borrow}}
"""
# By the runtime of counted.py that promises as much.
MODELS = {
    "own": MODEL.format("finalizers: hidden, freeing: iterative"),
    "swift": MODEL.format("finalizers: observable"),
}
HELPERS = 3
PARAMETERS = "(Object *a, Object *b, long depth)"


class Helper:
    """Writes a body that gives up the one reference of each name in `owned`, on every path."""

    def __init__(self, rng, callees):
        self.rng, self.callees = rng, callees

    def release(self, name):
        return self.rng.choice(["", "", f"if ({name}) "]) + f"rc_release({name});"

    def call(self, first, second):
        return f"if (depth > 0) {self.rng.choice(self.callees)}({first}, {second}, depth - 1);"

    def lend(self, first, second):
        otherwise = f"else {{ rc_release({first}); rc_release({second}); }}"
        return f"{self.call(first, second)} {otherwise}"

    def statement(self, owned):
        v, w = (self.rng.choice(owned or ["slots[0]"]) for _ in range(2))
        child = f"Object *c = {v} ? {v}->child : nullptr;"
        harmless = [
            f"borrow({v});",
            f"if ({v}) observe({v}->id);",
            f"{{ Object *s = {v}, *t = {w}; rc_retain(s); rc_retain(t); {self.lend('s', 't')} }}",
            f"{{ {child} rc_retain(c); rc_retain(c); {self.lend('c', 'c')} }}",
        ]
        telling = [
            "rc_release(make());",
            "clobber();",
            f"{{ {child} observe(swift_isUniquelyReferenced(c)); }}",
            "observe(swift_isUniquelyReferenced(slots[0]));",
            f"{{ Object *old = slots[1]; slots[1] = {v}; rc_retain({v}); rc_release(old); }}",
        ]
        return self.rng.choice(harmless if self.rng.random() < 0.8 else telling)

    def give_up(self, name):
        step = f"Object *c = {name}->child; rc_retain(c); rc_release({name});"
        return self.rng.choice(
            [self.release(name)] * 5
            + [
                f"while ({name}) {{ observe({name}->id); {step} {name} = c; }}",
                f"if ({name}) {{ {step} Object *none = nullptr; {self.lend('c', 'none')} }}",
                f"if ({name}) {{ {step} observe(swift_isUniquelyReferenced(c)); rc_release(c); }}",
                f"consume({name});",
            ]
        )

    def body(self, owned, may_branch=True):
        code = " ".join(self.statement(owned) for _ in range(self.rng.choice([0, 0, 1, 2])))
        if may_branch and self.rng.random() < 0.3:
            arms = [self.body(owned, False) for _ in range(2)]
            return f"{code} if (coin()) {{ {arms[0]} }} else {{ {arms[1]} }}"
        if not owned or self.rng.random() < 0.2:
            return code + " ".join(self.release(name) for name in owned)
        name = owned[self.rng.random() < 0.2 and len(owned) > 1]
        rest = self.body([other for other in owned if other != name], may_branch)
        return f"{code} {self.give_up(name)} {rest}"


def entry(rng, name, helpers):
    """Calls each helper with a list that it keeps, and with one that it gives away."""
    calls = []
    for helper in helpers:
        first, second = rng.choices(["x", "y", "list", "nullptr"], k=2)
        callee = rng.choice([helper, helper, f"(pointer = {helper}, pointer)"])
        calls.append(f"rc_retain({first}); rc_retain({second}); {callee}({first}, {second}, 2);")
        calls.append(f"{{ Object *t = make(), *u = wrap(t); {helper}(u, t, 2); }}")
    return f"""void {name}(Object *x, Object *y, long) {{
      void (*volatile pointer){PARAMETERS};
      Object *link = wrap(x), *list = wrap(link); rc_release(link);
      {" ".join(calls)} rc_release(list); rc_release(x); rc_release(y); }}\n"""


def generate(runtime, seed, count):
    """A helper calls those before it, and now and then itself or one after it."""
    rng, source = random.Random(seed), PRELUDE
    for i in range(count):
        names = [f"h{i}_{k}" for k in range(HELPERS)]
        source += "".join(f"void {name}{PARAMETERS};\n" for name in names)
        for k, name in enumerate(names):
            callees = names[: rng.choice([k or 1, k + 1, HELPERS])]
            source += f"void {name}{PARAMETERS} {{ {Helper(rng, callees).body(['a', 'b'])} }}\n"
        source += entry(rng, f"f{i}", names)
    Path("model.yaml").write_text(MODELS[runtime])
    flags = "-w -O1 -Xclang -disable-llvm-passes -S -emit-llvm -x c++ - -o -"
    raw = run("clang++-22", *flags.split(), stdin=source + "}")
    return run("opt-22", "-S", "-passes=sroa,simplifycfg,early-cse", stdin=raw)
