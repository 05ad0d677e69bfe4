"""What `explain` returns, and how that looks in a terminal and in a notebook."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape
from itertools import groupby

import tenure

from ._recording import Place
from ._wording import short_name


@dataclass(frozen=True)
class Finding(tenure.Remark):
    """Like operations of one `line` of Python, which are gone if `passed`.

    `text` and `cause` are lines of source, and `function` has the types of its arguments.
    """

    file: str
    kind: str  # "allocation" or "count"
    number: int  # In the code, however often they run.
    may_pass: bool = False  # They stay in the code, but are skipped for a small enough object.

    @property
    def place(self) -> str:
        return short_name(Place(self.file, self.line))

    @property
    def verdict(self) -> str:
        return "gone" if self.passed else "maybe" if self.may_pass else "stays"

    @property
    def summary(self) -> str:
        what = f"{self.number} {self.kind}{'s' * (self.number != 1)}"
        return f"{what}: {self.message}" if self.message else what

    def __str__(self) -> str:
        loop = ", in a loop" * self.in_loop
        return f"{self.place}{loop}: {self.text}\n    {self.verdict:5}  {self.summary}"


class Report(list[Finding]):
    """Findings, with those in loops first. `notes` say what limits the report."""

    def __init__(self, findings: Iterable[Finding] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(sorted(findings, key=self._order))
        self.notes = list(dict.fromkeys(notes))

    @staticmethod
    def _order(f: Finding) -> tuple[object, ...]:
        return not f.in_loop, f.function, f.file, f.line, f.kind, f.passed, f.message

    def _sections(self) -> Iterator[tuple[str, list[list[Finding]]]]:
        for (in_loop, function), section in groupby(self, lambda f: (f.in_loop, f.function)):
            lines = [list(line) for _, line in groupby(section, lambda f: (f.file, f.line))]
            yield f"{'In' if in_loop else 'Outside'} loops of {function}", lines

    def _remarks(self) -> list[str]:
        return self.notes + ["No allocations and no counts."] * (not self)

    def __repr__(self) -> str:
        paragraphs = self._remarks()
        for heading, lines in self._sections():
            rows = [heading]
            for line in lines:
                rows.append(f"  {line[0].place}: {line[0].text}".rstrip())
                rows += [f"    {found.verdict:5}  {found.summary}" for found in line]
            paragraphs.append("\n".join(rows))
        return "\n\n".join(paragraphs)

    def _repr_html_(self) -> str:
        cell = '<td style="text-align: left; vertical-align: top">{}</td>'.format
        parts = [f"<p>{escape(note)}</p>" for note in self._remarks()]
        for heading, lines in self._sections():
            parts.append(f"<h4>{escape(heading)}</h4><table>")
            for line in lines:
                place = escape(line[0].place)
                source = f"<code>{escape(line[0].text)}</code><br><small>{place}</small>"
                said = "<br>".join(f"<b>{f.verdict}</b> {escape(f.summary)}" for f in line)
                parts.append(f"<tr>{cell(source)}{cell(said)}</tr>")
            parts.append("</table>")
        return "\n".join(parts)
