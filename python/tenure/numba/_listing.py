"""Finds the user's line for a line of a recorded module, and whether it is in a loop."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ._recording import Place, Recording

_NAME = r'("[^"]*"|[\w.$-]+)'
_DEFINE, _LABEL = re.compile(rf"define [^@]*@{_NAME}"), re.compile(rf"{_NAME}:")
_TARGET, _CALL = re.compile(rf"label %{_NAME}"), re.compile(rf"\bcall [^@]*@{_NAME}\(")
# A function raises by storing through its parameter `excinfo`, and catches by storing null.
_CAST = re.compile(r"  (%\S+) = bitcast .* %excinfo to ")
_STORE = re.compile(r"  store (.* null,)?.* (%\S+), align")
_TAG = re.compile(r"!dbg (!\d+)")
_LOCATION = re.compile(
    r"^(!\d+) = (?:distinct )?!DILocation\(line: (\d+)(?:.*inlinedAt: (!\d+))?", re.MULTILINE
)

Block = tuple[str, str]  # A function, and a label.


class Site(NamedTuple):
    place: Place
    in_loop: bool
    only_raises: bool  # Every path from it ends in an exception.
    callee: str  # The symbol that `place` calls, if the operation is somewhere within that.


def _in_cycles(successors: Mapping[Block, list[Block]]) -> set[Block]:
    """Kosaraju's algorithm: backwards from the block that was finished last lies one component."""
    finished: list[Block] = []
    predecessors = defaultdict(list)
    seen = set()
    work = [(block, False) for block in successors]
    while work:
        block, is_done = work.pop()
        if is_done:
            finished.append(block)
        elif block not in seen:
            seen.add(block)
            work.append((block, True))
            for successor in successors.get(block, ()):
                predecessors[successor].append(block)
                work.append((successor, False))
    cyclic = set()
    for root in reversed(finished):
        if root not in seen:
            continue
        seen.remove(root)
        component = [root]
        for block in component:
            earlier = seen.intersection(predecessors[block])
            seen -= earlier
            component += earlier
        if len(component) > 1 or root in predecessors[root]:
            cyclic.update(component)
    return cyclic


class Listing:
    """A module as LLVM prints it. Lines count from 1."""

    def __init__(self, text: str, recording: Recording) -> None:
        self.lines = ["", *text.split("\n")]
        self.callees: dict[int, str] = {}
        self._blocks: dict[int, Block] = {}
        self._places: dict[int, Place] = {}
        successors = self._read(text, recording)
        self._cyclic = _in_cycles(successors)
        self._raising = self._find_raising(successors)
        self._entries = self._find_entries()

    def _read(self, text: str, recording: Recording) -> dict[Block, list[Block]]:
        locations = {tag: (int(line), outer) for tag, line, outer in _LOCATION.findall(text)}
        successors: dict[Block, list[Block]] = defaultdict(list)
        block, place = None, recording.places[0]
        for number, line in enumerate(self.lines):
            if found := _DEFINE.match(line):
                block, place = (found[1].strip('"'), ""), recording.places[0]
            elif line == "}" or block is None:
                block = None
            elif found := _LABEL.match(line):
                block = block[0], found[1]
            else:
                self._blocks[number] = block
                successors[block] += [(block[0], label) for label in _TARGET.findall(line)]
                if found := _CALL.search(line):
                    self.callees[number] = found[1].strip('"')
                if block[0] not in recording.symbols:
                    continue
                index, outer = 0, (found := _TAG.search(line)) and found[1]
                while outer:
                    index, outer = locations[outer]
                # What LLVM merged from several lines has none, and goes with its neighbour.
                self._places[number] = place = recording.places[index - 1] if index else place
        return successors

    def _find_raising(self, successors: Mapping[Block, list[Block]]) -> set[Block]:
        """The blocks from which the function cannot be left without raising."""
        predecessors = defaultdict(list)
        for block, targets in successors.items():
            for target in targets:
                predecessors[target].append(block)
        lines = [(block, self.lines[number]) for number, block in self._blocks.items()]
        casts = {(block[0], found[1]) for block, line in lines if (found := _CAST.match(line))}
        stores = [
            (block, found)
            for block, line in lines
            if (found := _STORE.match(line))
            and (found[2] == "%excinfo" or (block[0], found[2]) in casts)
        ]
        catching = {block[0] for block, found in stores if found[1]}
        raising = {block for block, _ in stores if block[0] not in catching}
        work = [block for block, targets in successors.items() if not targets]
        returning = set()
        while work:
            block = work.pop()
            if block not in raising and block not in returning:
                returning.add(block)
                work += predecessors[block]
        return successors.keys() - returning

    def _find_entries(self) -> dict[str, list[Site]]:
        """For each function without tables, the calls in the user's code that lead to it."""
        calls = defaultdict(list)
        for number in self.callees.keys() - self._places.keys():
            calls[self._blocks[number][0]].append(number)
        entries = defaultdict(list)
        for start in sorted(self.callees.keys() & self._places.keys()):
            reached: dict[str, bool] = {}
            work = [(start, False)]
            while work:
                number, in_loop = work.pop()
                callee, in_loop = self.callees[number], in_loop or self._in_loop(number)
                if callee not in reached or in_loop > reached[callee]:
                    reached[callee] = in_loop
                    work += [(call, in_loop) for call in calls[callee]]
            for callee, in_loop in reached.items():
                site = self._site(start)._replace(in_loop=in_loop, callee=self.callees[start])
                entries[callee].append(site)
        return entries

    def _in_loop(self, number: int) -> bool:
        return self._blocks[number] in self._cyclic

    def _site(self, number: int) -> Site:
        only_raises = self._blocks[number] in self._raising
        return Site(self._places[number], self._in_loop(number), only_raises, "")

    def place(self, number: int) -> Place | None:
        return self._places.get(number)

    def sites(self, number: int) -> Iterator[Site]:
        """Where the user's code runs a line. Nowhere, if that is in one of Numba's wrappers."""
        if number in self._places:
            yield self._site(number)
        elif number in self._blocks:
            for site in self._entries.get(self._blocks[number][0], ()):
                yield site._replace(
                    in_loop=site.in_loop or self._in_loop(number),
                    only_raises=site.only_raises or self._blocks[number] in self._raising,
                )
