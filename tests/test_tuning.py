import re
from pathlib import Path

from hostile_filter import _tuning

PACKAGE = Path(_tuning.__file__).parent


def test_the_model_and_the_evidence_have_at_most_fifty_constants_and_all_are_used():
    names = [name for name in vars(_tuning) if name.isupper()]
    source = "".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.py"))
    assert set(re.findall(r"[^`]\btuning\.([A-Z_]+)", source)) == set(names)
    values = [getattr(_tuning, name) for name in names[: names.index("OVERLAP_TAILS")]]
    assert sum(len(each) if isinstance(each, tuple) else 1 for each in values) <= 50
