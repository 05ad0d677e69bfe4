"""Each of the checker's arguments proves a right log, and refuses one that is a little off."""

import re

import pytest
from conftest import ROOT
from logs import judge
from wrong_logs import CASES


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.name}: {case.message or 'right'}")
def test_a_log(case):
    found = judge(case.name, case.text, case.log, case.model)
    if case.where is None:
        assert found is None
    else:
        assert found and found[0] == case.where and case.message in found[1], found


def test_every_refusal_is_reached():
    reached = {judge(case.name, case.text, case.log, case.model) for case in CASES if case.where}
    folder = ROOT / "src/check"
    for path in [
        *folder.glob("frame/*.c"),
        *folder.glob("temporaries/*.c"),
        *(
            folder / f"{n}.c"
            for n in ["log/log", "scopes", "storage", "merges", "fusion", "cleanup", "halves"]
        ),
    ]:
        code = path.read_text()
        code = re.sub(r"//.*|#include.*|tn_check_(say|give_up)\([^;]*;", "", code)
        assert set(re.findall(r'"(.*?)"', code)) - {message for _, message in reached} == set()
