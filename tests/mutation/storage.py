"""Random C functions that write to locals and heap blocks, of which only some are read."""

import random

PRELUDE = """
void *malloc(unsigned long), free(void *), *memcpy(void *, const void *, unsigned long);
void observe(long), keep(long *);
int coin(void);
extern long total;
"""
# Fresh blocks hold a pattern, and a function's line shows what it observed and what it leaked.
RUNTIME = """
#include <stdio.h>
void *__real_malloc(unsigned long), __real_free(void *), *memset(void *, int, unsigned long);
extern void (*functions[])(long *);
unsigned long checksum, dice, blocks;
long total;
void *__wrap_malloc(unsigned long n) { return blocks++, memset(__real_malloc(n), 0xab, n); }
void __wrap_free(void *p) { blocks--, __real_free(p); }
void observe(long value) { checksum = checksum * 1000003 + value + 1; }
void keep(long *p) { observe(*p), ++*p; }
int coin(void) { return (dice = dice * 6364136223846793005 + 1) >> 63; }
int main(void) {
    for (int i = 0; functions[i]; i++) {
        checksum = dice = blocks = total = 0;
        for (int run = 0; run < 64; run++) {
            long out = run;
            functions[i](&out);
            observe(out), observe(total);
        }
        printf("%lx %ld\\n", checksum, blocks);
    }
}
"""


def function(rng, name):
    cells = [f"&a{i}" for i in range(4)] + [f"h{i}" for i in range(3)]
    lines = [f"void {name}(long *out) {{"]
    lines += [f"long a{i} = {i + 1};" for i in range(4)]
    lines += [f"long *h{i} = malloc(8); if (!h{i}) return; *h{i} = {i + 5};" for i in range(3)]
    lines += [f"long *p{i} = {rng.choice(cells + ['out', '&total'])};" for i in range(3)]
    lines += [f"long **q{i} = &p{rng.randrange(3)};" for i in range(2)]
    for _ in range(rng.randint(3, 8)):
        pointers = cells + ["p0", "p1", "p2", "*q0", "*q1"] * 2
        a, b, number = rng.choice(pointers), rng.choice(pointers), rng.randrange(10, 99)
        statement = rng.choice(
            [f"*{a} = {number};", f"*{a} += *{b};", f"observe(*{a});", f"keep({a});"]
            + [f"*{a} = {number};", f"p{rng.randrange(3)} = {a};", f"*q{rng.randrange(2)} = {a};"]
            + [f"memcpy(&p0, &p{rng.randint(1, 2)}, 8);", f"*out += *{a};"]
        )
        lines.append(rng.choice(["", "", "if (coin()) "]) + statement)
    return "\n".join(lines) + "\nfree(h0); free(h1); free(h2); }\n"


def program(seed, count):
    rng, names = random.Random(seed), [f"f{i}" for i in range(count)]
    table = f"void (*functions[])(long *) = {{{', '.join(names)}, 0}};\n"
    return PRELUDE + "".join(function(rng, name) for name in names) + table
