"""Writes random C++ coroutines, out of what coroutines.h has."""

import random
from pathlib import Path

HEADER = f'#include "{Path(__file__).with_suffix(".h")}"\n'
ROWS = ["Row<char, 3>", "Row<char, 24>", "Row<int, 6>", "Row<long, 16>", "Row<double, 4>"]
SCALARS = ["Word", "Word", "unsigned", "unsigned short", "unsigned char"]


class Writer:
    """A statement takes the words in scope, as expressions that can be assigned to."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.names = 0
        self.children = []

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def expression(self, words):
        a, b, c = (f"Word({self.rng.choice(words)})" for _ in range(3))
        return self.rng.choice(
            [a, "in()", "in()", f"{a} * 31 + {b}", f"({a} ^ {b}) * ({c} | 5)", f"table[{a} & 3]"]
            + [f"{a} / ({b} % 7 + 1)", f"std::max({a}, {b}) ^ in()", f"risky({a})"]
        )

    def block(self, words, depth):
        words = list(words)
        kinds = [self.scalar] * 3 + [self.suspend] * 4 + [self.use] * 2
        if depth < 3:
            kinds += [self.row, self.row, self.partial_copy, self.watched, self.text, self.shape]
            kinds += [self.loop, self.choice, self.guarded, self.late]
        count = self.rng.randint(2, 5) if depth < 2 else self.rng.randint(1, 3)
        return "\n".join(self.rng.choice(kinds)(words, depth + 1) for _ in range(count))

    def scope(self, first, last, words, depth):
        """Other code may come before, between and after the two."""
        before, between, after = (
            self.block(words, depth) if self.rng.random() < odds else "" for odds in (0.2, 0.6, 0.3)
        )
        declaration, _, rest = first.partition(";")
        return f"{{ {declaration}; {before} {rest} {between} {last} {after} }}"

    def scalar(self, words, depth):
        text = f"{self.rng.choice(SCALARS)} {(name := self.name())} = {self.expression(words)};"
        words.append(name)
        return text

    def use(self, words, depth):
        value = self.expression(words)
        return self.rng.choice([f"out({value});", f"{self.rng.choice(words)} += {value};"])

    def suspend(self, words, depth):
        word, other = self.rng.choice(words), self.rng.choice(words)
        ways = [
            "co_await Pause{};",
            "co_await Perhaps{};",
            f"{word} = co_await Mail{{Word({other})}};",
        ]
        if self.children:
            child = self.rng.choice(self.children)
            ways += [f"{word} = co_await {child}({other});"] * 2
        return self.rng.choice(ways)

    def row(self, words, depth):
        kind, name, seed = self.rng.choice(ROWS), self.name(), self.expression(words)
        first = self.rng.choice(
            [f"; fill({name}, {seed});", f"; {name}.fill({seed});", f" = make<{kind}>({seed});"]
            + [f" = co_await Receive<{kind}>{{}};"]
        )
        last = self.rng.choice(
            [f"sum({name})", f"{name}.sum()", f"sum_of_copy({name})", f"{name}.at(in())"]
        )
        return self.scope(
            f"{kind} {name}{first}", f"{self.rng.choice(words)} += Word({last});", words, depth
        )

    def partial_copy(self, words, depth):
        kind, kept, whole, last = self.rng.choice(ROWS), self.name(), self.name(), self.name()
        part = self.rng.choice(["first", "second"])
        first = f"Table<{kind}> {whole}; fill({whole}, in()); {kept} = {whole}.{part};"
        inner = self.scope(first, self.suspend(words, depth), words, depth)
        return f"{{ {kind} {kept}; {inner} {kind} {last} = {kept}; out(sum({last})); }}"

    def watched(self, words, depth):
        name = self.name()
        first = f"Word {name}[{self.rng.choice([1, 4])}]; *{name} = in(); Watch w{name}({name});"
        return self.scope(first, self.rng.choice(["poke();", f"out(*{name});"]), words, depth)

    def late(self, words, depth):
        name = self.name()
        first = f"Word {name}; Into into{name}; into{name}.word = &{name}; co_await into{name};"
        return self.scope(first, f"out({name});", words, depth)

    def text(self, words, depth):
        name, word = self.name(), self.rng.choice(words)
        if self.rng.random() < 0.5:
            first = f"std::string {name}({self.rng.choice([3, 40])}, 'a' + {word} % 9);"
            return self.scope(first, f"{word} += {name}[1] + {name}.size();", words, depth)
        spelled = f"spell({{{name}, {name} + 32}}, in())"
        return self.scope(
            f"char {name}[32]; {word} = {spelled} - {name};", f"out(*{name});", words, depth
        )

    def shape(self, words, depth):
        name = self.name()
        first = f"Polygon<{self.rng.randint(3, 5)}> {name};"
        return self.scope(first, f"out(ask({name}));", words, depth)

    def loop(self, words, depth):
        name, rounds = self.name(), self.rng.choice(["2", "in() % 3"])
        leave = self.rng.choice(["", "", "if (in() & 1) break;", "if (in() & 1) continue;"])
        body = f"{self.block(words, depth)} {leave} {self.use(words, depth)}"
        return f"for (Word {name} = {rounds}; {name}; {name}--) {{ {body} }}"

    def choice(self, words, depth):
        otherwise = self.rng.choice([self.block(words, depth), "", f"co_return {words[-1]};"])
        return f"if (in() % 3) {{ {self.block(words, depth)} }} else {{ {otherwise} }}"

    def guarded(self, words, depth):
        word = self.rng.choice(words)
        return f"try {{ {self.block(words, depth)} risky(0); }} catch (Word e) {{ {word} += e; }}"

    def body(self, words, depth):
        return f"{{ {self.block(words, depth)} co_return {self.expression(words)}; }}\n"


def program(seed, count):
    """It prints a line for each of `count` coroutines."""
    writer, text, calls = Writer(seed), HEADER, ""
    for i in range(2):
        text += f"static Task child{i}(Word p) {writer.body(['p'], 2)}"
        writer.children.append(f"child{i}")
    for i in range(count):
        kind = writer.rng.choice(["Task", "Eager"])
        text += f"{kind} f{i}(Word p, unsigned q, Row<long, 5> r) "
        text += writer.body(["p", "q", "r.items[1]"], 0)
        calls += f'drive("f{i}", f{i}); '
    return f"{text}int main() {{ {calls}}}\n"
