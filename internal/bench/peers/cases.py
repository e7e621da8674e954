"""The lines of survey.txt as CASES: for each workload its kind, peer, rows and settings."""

from ast import literal_eval
from pathlib import Path
from types import SimpleNamespace


def settings(words):
    return {key: value if value.isalpha() else literal_eval(value) for key, value in (word.split("=") for word in words)}


_lines = Path(__file__).with_name("survey.txt").read_text().splitlines()
_defaults, *_cases = (line.split() for line in _lines if line and not line.startswith("#"))
CASES = {
    f"{name}-{size}": SimpleNamespace(kind=name.split("-")[0], peer=peer, rows=int(rows), **settings(_defaults[4:] + words))
    for name, peer, small, large, *words in _cases
    for size, rows in (("small", small), ("large", large))
}
