"""Random C++ coroutines print the same with smaller frames, whose sizes are estimated well."""

import json
import random
import re
from pathlib import Path

import pytest
from conftest import ROOT, SEEDS, TENURE, attempt, optimise, run

PRELUDE = f"""
#include "{ROOT}/examples/generator.h"
#include <cmath>
#include <cstdio>
#include <string>
static unsigned long state = 1;
static const unsigned char *kept;
static const long table[4] = {{3, 1, 4, 1}};
[[gnu::noinline]] unsigned long next() {{ return (state = state * 6364136223846793005 + 1) >> 40; }}
[[gnu::noinline]] void fill(unsigned char *p, int n) {{ while (n--) p[n] = next(); }}
[[gnu::noinline]] void keep(const unsigned char *p) {{ kept = p; }}
[[gnu::noinline]] unsigned long peek() {{ return kept[0] + kept[2]; }}
[[gnu::noinline]] void risky() {{ if (next() % 3 == 0) throw 1; }}
struct Noisy {{
    unsigned long id = next();
    [[gnu::noinline]] ~Noisy() {{ std::printf("~%lu\\n", id); }}
}};
"""


def block(rng, names, depth):
    names, lines = list(names), []
    for _ in range(rng.randint(2, 5)):
        new, a, b = f"v{depth}_{len(names)}", rng.choice(names), rng.choice(names)
        kind, size = rng.randrange(13 if depth < 3 else 8), rng.choice([3, 8, 24, 100])

        def inner(names=names):
            return block(rng, names, depth + 1)

        if kind < 4:
            kind_of = rng.choice(["unsigned long", "unsigned", "unsigned char", "unsigned short"])
            value = rng.choice(
                ["next()", f"{a} * 31 + {b}", f"table[{a} & 3]", f"{a} / ({b} % 7 + 1)"]
                + [f"(long)std::sqrt((double){a})", f"std::max<long>({a}, {b}) ^ next()"]
            )
            lines.append(f"{kind_of} {new} = {value};")
            names.append(new)
        elif kind < 7:
            lines.append(f"co_yield {a} + {b};")
        elif kind == 7:
            lines.append(f"{a} += next();")
        elif kind == 8:
            use = rng.choice([f"{a} += b[1];", f"keep(b); co_yield 0; {a} += peek();", ""])
            parts = rng.sample([inner(), use], 2)
            lines.append(f"{{ unsigned char b[{size}]; fill(b, {size}); {' '.join(parts)} }}")
        elif kind == 9:
            made = rng.choice(
                [
                    "Noisy o;",
                    f"std::string o({size}, 'a' + {a} % 9);",
                    "double o[2] = {next() / 3.0};",
                ]
            )
            used = {"N": "o.id", "s": "o[1] + o.size()", "d": f"(long)o[{a} & 1]"}[made[0]]
            lines.append(f"{{ {made} {inner()} co_yield {used}; }}")
        elif kind == 10:
            lines.append(f"for (int i = next() % 3; i > 0; i--) {{ {inner()} }}")
        elif kind == 11:
            lines.append(f"if (next() & 1) {{ {inner()} }} else {{ {inner()} }}")
        else:
            lines.append(f"try {{ {inner()} risky(); }} catch (int) {{ {a} += 1; }}")
    return " ".join(lines)


def program(seed, count):
    rng = random.Random(seed)
    text = PRELUDE
    for i in range(count):
        text += f"[[gnu::noinline]] Generator f{i}(unsigned long p, unsigned q) "
        text += f"{{ {block(rng, ['p', 'q'], 0)} co_yield p; }}\n"
    calls = ", ".join(f"f{i}" for i in range(count))
    # Some are destroyed half way.
    return f"""{text} int main() {{ for (auto f : {{{calls}}}) for (int limit : {{2, 5, 999}}) {{
        Generator g = f(next(), next());
        while (limit-- && g.advance()) std::printf("%ld\\n", g.value()); }} }}"""


def emit(source):
    flags = "-std=c++20 -O2 -w -flto=thin -Xclang -fno-lto-unit -S -emit-llvm -x c++ - -o -"
    return run("clang++-22", *flags.split(), stdin=source)


def finish(text):
    """The frame sizes, and what the program prints."""
    Path("program.ll").write_text(text)
    flags = ["-O2", "-w", "-fverify-intermediate-code", "-Rpass=coro-split"]
    done = attempt("clang++-22", *flags, "program.ll", "-o", "program")
    assert done.returncode == 0, done.stderr
    sizes = re.findall(r"Split '(.*?)' \(frame_size=(\d+)", done.stderr)
    return {name: int(size) for name, size in sizes}, run("./program")


@pytest.mark.parametrize("seed", SEEDS)
def test_frames_shrink_and_the_output_stays(seed):
    text = emit(program(seed, 12))
    (before, expected), (after, output) = finish(text), finish(optimise(text))
    assert output == expected
    assert {name: size for name, size in after.items() if size > before[name]} == {}
    assert sum(after.values()) < sum(before.values())
    view = json.loads(run(TENURE, "frames", "--json", stdin=text))
    assert sum(frame["estimated_bytes"] for frame in view) == pytest.approx(
        sum(before.values()), rel=0.1
    )
    assert sum(frame["estimated_bytes_after"] for frame in view) == pytest.approx(
        sum(after.values()), rel=0.1
    )


def test_a_long_chain_needs_one_value():
    body = "v = v * 31 + next(); co_yield v;" * 250
    source = f"""{PRELUDE} [[gnu::noinline]] Generator f() {{ unsigned long v = 0; {body} }}
        int main() {{ for (Generator g = f(); g.advance();) std::printf("%ld\\n", g.value()); }}"""
    sizes, output = finish(optimise(emit(source)))
    state, v, expected = 1, 0, []
    for _ in range(250):
        state = (state * 6364136223846793005 + 1) % 2**64
        v = (v * 31 + (state >> 40)) % 2**64
        expected.append(v)
    assert [int(word) % 2**64 for word in output.split()] == expected
    assert max(sizes.values()) <= 64


def test_the_view_names_the_variable_and_the_suspend_that_it_crosses():
    source = ROOT / "examples/phases.cpp"
    flags = "-std=c++20 -O2 -g -flto=thin -Xclang -fno-lto-unit -S -emit-llvm -o -"
    text = run("clang++-22", *flags.split(), source)
    (frame,) = json.loads(run(TENURE, "frames", "--json", stdin=text))
    values = [row for row in frame["rows"] if row["kind"] == "value"]
    assert {"i", "rounds"} <= {row["variable"] for row in values}
    lines = source.read_text().split("\n")
    assert all("co_yield" in lines[row["suspend"]["line"] - 1] for row in values)
