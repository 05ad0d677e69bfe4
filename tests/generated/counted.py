"""Random, correct, naively counted programs: as C++, for clang to make LLVM IR of, and as MLIR."""

import random
import re
from dataclasses import dataclass
from pathlib import Path

from conftest import run


@dataclass(frozen=True)
class Runtime:
    retain: str
    release: str
    holds: bool = False
    throws: bool = False
    observable: bool = False
    model: str = ""
    promises: bool = False


OWN_MODEL = """
version: 1
name: own
format: llvm
counting: {finalizers: hidden}
functions: {rc_retain: retain, rc_release: release, make: {effects: use, result-owns: 1}}
"""
PINNING_MODEL = """
version: 2
name: pinning
format: llvm
counting: {arguments: held, exceptions: none}
functions:
  rc_retain: retain
  rc_release: release
  pin: promise
  unpin: promise-end
  make: {effects: use, result-owns: 1}
"""
# What real Swift has from its own model and from attributes: that most calls only borrow.
SWIFT_MODEL = """
version: 2
name: swift-helpers
format: llvm
functions:
  borrow: {effects: use, operands: borrow}
  observe coin: {effects: use}
"""
RUNTIMES = {
    "numba": Runtime("NRT_incref", "NRT_decref", holds=True),
    "swift": Runtime("swift_retain", "swift_release", observable=True, model=SWIFT_MODEL),
    "pinning": Runtime("rc_retain", "rc_release", holds=True, model=PINNING_MODEL, promises=True),
    "own": Runtime("rc_retain", "rc_release", throws=True, model=OWN_MODEL),
    "async": Runtime("async.runtime.add_ref", "async.runtime.drop_ref"),
}

PRELUDE = """
struct Object { long id, count; Object *child; };
struct Two { Object *first, *second; };
struct Pinned { Object *object; char token; };
extern "C" {
Pinned pin(Object *) noexcept;
void unpin(char) noexcept;
extern Object *slots[2];
bool coin() noexcept;
Object *make() noexcept, *wrap(Object *) noexcept;
void observe(long) noexcept, borrow(Object *) noexcept, consume(Object *) noexcept;
void clobber() noexcept, risky(), free(void *) noexcept, *malloc(unsigned long) noexcept;
void rc_retain(Object *) noexcept, rc_release(Object *) noexcept;
void invoked_rc_retain(Object *), invoked_rc_release(Object *);
void NRT_incref(Object *) noexcept, NRT_decref(Object *) noexcept;
Object *swift_retain(Object *) noexcept, *swift_retain_n(Object *, int) noexcept;
void swift_release(Object *) noexcept, swift_release_n(Object *, int) noexcept;
bool swift_isUniquelyReferenced(Object *) noexcept;
static inline Two swapped(Two t) { return {t.second, t.first}; }
"""


def cpp_statement(rt, rng, name, depth):
    """Each of x, y and z owns one reference, or is null, before and after any statement."""
    v, w = rng.sample("xyz", 2)
    ret, rel, slot, t = rt.retain, rt.release, f"slots[{rng.randrange(2)}]", f"t{depth}"

    def inner():
        return " ".join(cpp_statement(rt, rng, name, depth + 1) for _ in range(rng.randint(1, 3)))

    def scope(source, body):
        return f"{{ Object *{t} = {source}; {ret}({t}); {body} borrow({t}); {rel}({t}); }}"

    def promised(source):
        """The outer pair keeps the promise."""
        body = rng.choice(["", "clobber();", "if (coin()) clobber();"]) + " borrow(p.object);"
        end = rng.sample([f"{rel}(p.object);", "unpin(p.token);"], 2)
        return scope(source, f"{ret}({t}); Pinned p = pin({t}); {body} {' '.join(end)} {inner()}")

    def assign(source):
        return f"{{ Object *n = {source}; {ret}(n); {rel}({v}); {v} = n; }}"

    lend = "" if rt.holds else f"{ret}({v}); {ret}({w});"
    choices = [
        lambda: f"borrow({v});",
        lambda: f"if ({v}) observe({v}->id);",
        lambda: "clobber();",
        lambda: f"if ({v}) {ret}({v}); borrow({w}); clobber(); if ({v}) {rel}({v});",
        lambda: f"{{ Object *n = {slot}; if (n) {ret}(n); if ({v}) {rel}({v}); {v} = n; }}",
        lambda: assign(w),
        lambda: assign(slot),
        lambda: assign(f"coin() ? {w} : {v}"),
        lambda: assign(f"{w} ? {w}->child : nullptr"),
        lambda: f"{rel}({v}); {v} = {rng.choice(['nullptr', 'make()', f'wrap({w})'])};",
        lambda: f"if (coin()) {{ Two s = swapped({{{v}, {w}}}); {v} = s.first; {w} = s.second; }}",
        lambda: f"{{ Object *old = {slot}; {slot} = {v}; {ret}({v}); {rel}(old); }}",
        lambda: f"if (depth > 0 && coin()) {{ {lend} {name}({v}, {w}, depth - 1); }}",
        lambda: (
            "{ long *p = (long *)malloc(64); for (int i = 1; i < 8; i++) p[i] = p[0] = i; "
            f"{rng.choice(['', 'observe(p[depth + 1]);'])} free(p); }}"
        ),
    ]
    if not rt.holds:
        choices.append(lambda: f"{ret}({v}); consume({v});")
    if rt.throws:
        invoked = "try {{ invoked_{}({}); }} catch (...) {{ __builtin_trap(); }}".format
        choices.append(lambda: f"{invoked(ret, v)} borrow({v}); {invoked(rel, v)}")
    if rt.observable:
        choices.append(lambda: f"observe(swift_isUniquelyReferenced({v}));")
        choices.append(lambda: f"{ret}_n({v}, 3); {rel}({v}); borrow({v}); {rel}_n({v}, 2);")
    if depth < 2:
        choices += [
            lambda: scope(v, inner()),
            lambda: scope(rng.choice([slot, f"coin() ? {v} : {w}"]), inner()),
            lambda: f"if (coin()) {{ {inner()} }} else {{ {inner()} }}",
            lambda: f"for (int i = 0; i < 3 && coin(); i++) {{ {inner()} }}",
        ] * 2
    if depth < 2 and rt.promises:
        choices += [lambda: promised(v), lambda: promised(slot)] * 3
    if depth < 2 and rt.throws:
        choices += [
            lambda: scope(v, f"try {{ risky(); {inner()} }} catch (...) {{ {inner()} }}")
        ] * 2
    return rng.choice(choices)()


def cpp_function(rt, rng, name):
    """Jumps go to any label, so loops come out irreducible too."""
    lines = [f"void {name}(Object *x, Object *y, long depth) {{ Object *z = nullptr; int fuel = 4;"]
    lines += [f"{rt.retain}(x); {rt.retain}(y);"] * rt.holds
    for label in range(4):
        lines.append(f"l{label}: " + " ".join(cpp_statement(rt, rng, name, 0) for _ in range(2)))
        lines.append(f"if (fuel-- > 0 && coin()) goto l{rng.randrange(5)};")
    return "\n".join(lines) + f"\nl4: {' '.join(f'{rt.release}({v});' for v in 'xyz')} }}\n"


class MlirFunction:
    """`own` holds three tokens, each with one reference."""

    def __init__(self, rng, name):
        self.rng, self.serial = rng, 0
        self.lines = [f"func.func @{name}(%a: !async.token, %b: !async.token, %n: index) {{"]
        self.lines += ["%zero = arith.constant 0 : index", "%one = arith.constant 1 : index"]
        for token in self.block(["%a", "%b", self.make()], 0):
            self.count("drop", token)
        self.lines.append("return\n}\n")

    def define(self, text, count=1):
        self.serial += 1
        self.lines.append(f"%v{self.serial}:{count} = {text}")
        return [f"%v{self.serial}#{i}" for i in range(count)]

    def make(self):
        return self.define("func.call @make() : () -> !async.token")[0]

    def coin(self):
        return self.define("func.call @coin() : () -> i1")[0]

    def count(self, kind, token, amount=1):
        self.lines.append(
            f"async.runtime.{kind}_ref {token} {{count = {amount} : i64}} : !async.token"
        )

    def region(self, own, depth, end):
        self.lines.append(f"scf.yield {', '.join(self.block(own, depth + 1))} : {TYPES}\n{end}")

    def block(self, own, depth):
        own = list(own)
        for _ in range(self.rng.randint(2, 6)):
            own = self.statement(own, depth)
        return own

    def statement(self, own, depth):
        i, j, kind = (
            self.rng.randrange(3),
            self.rng.randrange(3),
            self.rng.randrange(8 if depth < 2 else 5),
        )
        carried = [f"%c{self.serial}_{depth}_{k}" for k in range(3)]
        pairs = ", ".join(f"{c} = {v}" for c, v in zip(carried, own, strict=True))
        if kind == 0:
            self.lines.append(f"async.runtime.await {own[i]} : !async.token")
        elif kind == 1:
            amount = self.rng.choice([1, 1, 1, 2])
            self.count("add", own[i], amount)
            self.lines += [f"func.call @consume({own[i]}) : (!async.token) -> ()"] * amount
        elif kind <= 4:
            new = own[j] if kind == 2 else self.make() if kind == 3 else None
            new = (
                new
                or self.define(f"arith.select {self.coin()}, {own[i]}, {own[j]} : !async.token")[0]
            )
            if kind != 3:
                self.count("add", new)
            self.count("drop", own[i])
            own[i] = new
        elif kind == 5:
            results = self.define(f"scf.if {self.coin()} -> ({TYPES}) {{", 3)
            self.region(own, depth, "} else {")
            self.region(own, depth, "}")
            return results
        elif kind == 6:
            header = f"scf.for %i{self.serial} = %zero to %n step %one iter_args({pairs})"
            results = self.define(f"{header} -> ({TYPES}) {{", 3)
            self.region(carried, depth, "}")
            return results
        else:
            results = self.define(f"scf.while ({pairs}) : ({TYPES}) -> ({TYPES}) {{", 3)
            passed = ", ".join(self.block(carried, depth + 1))
            self.lines.append(f"scf.condition({self.coin()}) {passed} : {TYPES}\n}} do {{")
            self.lines.append(f"^body({', '.join(f'{c}: !async.token' for c in carried)}):")
            self.region(carried, depth, "}")
            return results
        return own


TYPES = ", ".join(["!async.token"] * 3)
MLIR_PRELUDE = """
func.func private @make() -> !async.token
func.func private @coin() -> i1
func.func private @consume(!async.token)
"""


def generate(runtime, seed, count):
    rng, rt, names = random.Random(seed), RUNTIMES[runtime], [f"f{i}" for i in range(count)]
    if runtime == "async":
        return MLIR_PRELUDE + "".join("\n".join(MlirFunction(rng, name).lines) for name in names)
    source = PRELUDE + "".join(cpp_function(rt, rng, name) for name in names) + "}"
    flags = "-w -O1 -Xclang -disable-llvm-passes -S -emit-llvm -x c++ - -o -"
    raw = run("clang++-22", *flags.split(), stdin=source)
    raw = re.sub(r"declare .*@invoked_.*", "", raw).replace("@invoked_", "@")
    passes = (
        "cgscc(inline),mem2reg"
        if seed % 2 and not rt.promises
        else "cgscc(inline),sroa,simplifycfg,early-cse"
    )
    # With names, a line that has a result can be taken out.
    return run("opt-22", "-S", f"-passes={passes},instnamer", stdin=raw)


def lower(text):
    """Async operations become calls of the counting runtime."""
    run("mlir-opt-22", stdin=text)
    text = re.sub(
        r"async\.runtime\.(add|drop)_ref (\S+) \{count = (\d+) : i64\} : \S+",
        lambda m: (
            f"%k{m.start()} = arith.constant {m[3]} : i64\nfunc.call "
            f"@{'retain' if m[1] == 'add' else 'release'}_n({m[2]}, %k{m.start()}) : (!llvm.ptr, i64) -> ()"
        ),
        text,
    )
    text = re.sub(
        r"async\.runtime\.await (\S+) : \S+", r"func.call @borrow(\1) : (!llvm.ptr) -> ()", text
    )
    text += "".join(f"func.func private @{n}_n(!llvm.ptr, i64)\n" for n in ["retain", "release"])
    text = text.replace("!async.token", "!llvm.ptr") + "func.func private @borrow(!llvm.ptr)\n"
    passes = ["--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"]
    return run(
        "mlir-translate-22", "--mlir-to-llvmir", stdin=run("mlir-opt-22", *passes, stdin=text)
    )


def execute(runtime, text, count):
    """One row of words for each function."""
    names = [f"f{i}" for i in range(count)]
    Path("program.ll").write_text(lower(text) if runtime == "async" else text)
    if not Path("runtime.o").exists():
        run("clang++-22", "-c", "-O1", Path(__file__).with_name("runtime.cpp"))
    Path("table.c").write_text(
        f"void {', '.join(f'{n}()' for n in names)}, (*functions[])() = {{{', '.join(names)}, 0}};"
        f"const _Bool caller_holds = {int(RUNTIMES[runtime].holds)};"
    )
    flags = ["-w", "-fverify-intermediate-code", "-lstdc++"]
    run("clang-22", "program.ll", "table.c", "runtime.o", *flags, "-o", "program")
    return [line.split() for line in run("./program").splitlines()]


def fault(runtime, before, after):
    if after[0] == "FAULT":
        return " ".join(after)
    if after[0] != before[0]:
        return "other uses"
    if RUNTIMES[runtime].observable and after[1] != before[1]:
        return "other deaths"
    if int(after[2]) > int(before[2]):
        return "more counts"
    return "more alive" if int(after[3]) > int(before[3]) else None


def flags_for(runtime):
    Path("model.yaml").write_text(RUNTIMES[runtime].model)
    return ["--model=model.yaml"] if RUNTIMES[runtime].model else []
