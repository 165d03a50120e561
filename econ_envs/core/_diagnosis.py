"""Numba's pages about a rule that does not compile, cut down to the cause, the line and a remedy."""

import linecache
import re

_REMEDIES = {
    r"in globals|Untyped global name .* '(dict|set|list)'": "A global table must be a tuple or an array",
    r"NRT|\blist\b|\bdict\b|DictType|resolve_getattr|Only accept returning|yield": (
        "A rule cannot create lists, arrays, text or other objects: "
        "declare a world.buffer in setup, and fill it in a loop"
    ),
    r"name 'super'": "A rule cannot call super(): give the parent's part a name of its own",
    r"Untyped global name": "A rule can call only `math`, NumPy's functions of numbers, and other rules",
    r"Unknown attribute|resolve setattr": (
        "A rule sees only other rules, and the arrays and numbers that setup assigned"
    ),
    r"No conversion from .* to none": "A hook returns nothing",
}


def explain(error: Exception) -> str:
    """Numba reports a fault once for each rule on the way to it. The innermost report has the cause."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    report = re.split(r"Failed in nopython mode pipeline.*", text)[-1]
    report = re.sub(r"- Resolution failure for .*", "", report)
    lines = [line.strip() for line in report.splitlines() if line.strip()] or [type(error).__name__]
    cause = " ".join(lines[: 2 if lines[0].endswith(":") else 1])
    cause = re.sub(r"_[0-9a-f]{16}\b| at 0x[0-9a-fA-F]+", "", cause)[:200].rstrip(".")
    remedy = next((remedy for sign, remedy in _REMEDIES.items() if re.search(sign, cause)), None)
    return (f"{remedy} ({cause})." if remedy else f"{cause}.") + _place(text)


def _place(text: str) -> str:
    """The first line named that is not in Numba itself."""
    for path, line in re.findall(r'(?:File "| at )([^"\n]+?\.py)(?:", line | \()(\d+)', text):
        if not re.search(r"[\\/]numba[\\/]", path) and (source := linecache.getline(path, int(line))):
            return f'\n  File "{path}", line {line}\n    {source.strip()}'
    return ""
