"""Families of logs: one that is right, and variants of it that are a little off."""

from typing import NamedTuple


class Case(NamedTuple):
    name: str
    text: str
    log: str
    where: str | None = None
    message: str = ""
    model: str | None = None


def changed(text, *pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


CASES = []


def family(name, text, log, model=None):
    """Notes that `log` is right. Gives a function that notes a wrong variant of it or the text."""
    CASES.append(Case(name, text, log, model=model))

    def wrong(where, message, more="", edits=(), code=(), model=model):
        variant = changed(log, *edits) + "\n" + more
        CASES.append(Case(name, changed(text, *code), variant, where, message, model))

    return wrong
