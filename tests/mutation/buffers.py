"""Random MLIR functions that fill buffers and copy them whole."""

import random

TYPE = "memref<2xi64>"
RUNTIME = """
#include <stdio.h>
#define BUFFER(p) p, p, 0L, 2L, 1L
void observe(long value) { printf("%ld ", value); }
void run(void (*function)()) {
    for (int same = 0; same < 2; same++) {
        long a[] = {1, 2}, b[] = {3, 4}, *second = same ? a : b;
        function(BUFFER(a), BUFFER(second));
        printf("%ld %ld %ld %ld ", a[0], a[1], b[0], b[1]);
    }
    puts("");
}
"""


def function(rng, name):
    lines = [f"func.func @{name}(%a: {TYPE}, %b: {TYPE}) {{"]
    lines += [f"%i{i} = arith.constant {i} : index" for i in range(2)]

    def store(buffer, index):
        lines.append(f"%v{len(lines)} = arith.constant {rng.randrange(10, 99)} : i64")
        lines.append(f"memref.store %v{len(lines) - 1}, {buffer}[%i{index}] : {TYPE}")

    def copy(source, target):
        lines.append(f"memref.copy {source}, {target} : {TYPE} to {TYPE}")

    def access(buffer):
        if rng.random() < 0.5:
            return store(buffer, rng.randrange(2))
        lines.append(f"%v{len(lines)} = memref.load {buffer}[%i{rng.randrange(2)}] : {TYPE}")
        loaded.append(f"%v{len(lines) - 1}")

    loaded = []
    for temporary in ["%t", "%u", "%w"]:
        other, is_input = rng.choice(["%a", "%b"]), rng.random() < 0.5
        lines.append(f"{temporary} = memref.alloc() : {TYPE}")
        copy(other, temporary) if is_input else (store(temporary, 0), store(temporary, 1))
        for _ in range(rng.randint(1, 2)):
            access(rng.choice([temporary] * 3 + ["%a", "%b"]))
        if not is_input:
            copy(temporary, other)
        lines.append(f"memref.dealloc {temporary} : {TYPE}")
    lines += [f"func.call @observe({value}) : (i64) -> ()" for value in loaded]
    return "\n".join(lines) + "\nreturn\n}\n"


def program(seed, count):
    rng = random.Random(seed)
    functions = "".join(function(rng, f"f{i}") for i in range(count))
    return "func.func private @observe(i64)\n" + functions


def driver(count):
    calls = "".join(f"void f{i}(); run(f{i}); " for i in range(count))
    return f"{RUNTIME}int main(void) {{ {calls}}}"
