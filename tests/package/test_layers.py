"""The folders of src/ include one another without a circle, in the order that the manual gives."""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

from conftest import ROOT


def includes_by_folder():
    found = defaultdict(set)
    for path in (ROOT / "src").rglob("*.[ch]"):
        folder = path.parent.relative_to(ROOT / "src")
        named = re.findall(r'^#include "(.+)/', path.read_text(), re.MULTILINE)
        found[folder] |= set(map(Path, named)) - {folder}
    return found


def test_no_folders_include_each_other():
    assert len(list(graphlib.TopologicalSorter(includes_by_folder()).static_order())) > 10


def test_a_folder_uses_only_those_that_the_manual_lists_before_it():
    layout = (ROOT / "docs/architecture.md").read_text().partition("## Layout")[2]
    order = re.findall(r"^\| `(\w+)/` \|", layout, re.MULTILINE)
    for folder, used in includes_by_folder().items():
        assert all(order.index(each.parts[0]) <= order.index(folder.parts[0]) for each in used)
