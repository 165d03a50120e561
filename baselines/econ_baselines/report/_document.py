"""What every page of results shares: its templates' filters, and the files that it offers for saving."""

import base64
import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from econ_baselines.report._exports import Table
from econ_baselines.runs.files import replace
from econ_baselines.study import estimates, wording

_DOWNLOAD = re.compile(rb'<a download="([\w-]+\.(svg|csv|tex))" href="data:[^,]*,([^"]*)"')
_TYPES = {"svg": "image/svg+xml", "csv": "text/csv", "tex": "application/x-tex"}


def environment() -> Environment:
    """Return the templates' Jinja environment. The macro `chart` needs the global `charts`."""
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, lstrip_blocks=True
    )
    formats = wording.decimals, wording.millions, wording.number, wording.percent, wording.with_margin
    templates.filters |= {function.__name__: function for function in (*formats, estimates.sign)}
    templates.globals |= {"MISSING": wording.MISSING, "read_table": Table, "download": _download}
    return templates


def write_page(path: Path, page: str) -> Path:
    """Writes `NAME.html`, and its downloads to `charts` and `tables` in `NAME_data`, which is returned."""
    data, content = path.with_name(f"{path.stem}_data"), page.encode(errors="replace")
    earlier, files = _downloads(path.read_bytes() if path.is_file() else b""), _downloads(content)
    replace(path, content)
    for name, encoded in files.items():
        replace(data / name, base64.b64decode(encoded))
    for name in earlier.keys() - files.keys():
        (data / name).unlink(missing_ok=True)
    return data


def _download(name: str, suffix: str, content: bytes | str, words: str) -> Markup:
    """A link that holds its file, so that the page needs no script and nothing beside it."""
    content = content.encode(errors="replace") if isinstance(content, str) else content
    name = re.sub(r"[^\w-]", lambda sign: f"-{ord(sign[0]):x}", name, flags=re.ASCII)
    link = Markup('<a download="{}.{}" href="data:{};charset=utf-8;base64,{}">{}</a>')
    return link.format(name, suffix, _TYPES[suffix], base64.b64encode(content).decode(), words)


def _downloads(page: bytes) -> dict[Path, bytes]:
    return {
        Path("charts" if suffix == b"svg" else "tables", name.decode()): encoded
        for name, suffix, encoded in _DOWNLOAD.findall(page)
    }
