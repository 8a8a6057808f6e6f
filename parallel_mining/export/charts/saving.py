"""Drawing a chart. Nothing here uses the network: vl-convert carries Vega and a font."""

import os
from pathlib import Path

from parallel_mining.data.whole_file import whole_file
from parallel_mining.errors import InputError
from parallel_mining.export.charts.theme import Chart

SUFFIXES = (".png", ".svg", ".pdf")
PIXELS_PER_POINT = 2


def drawn(chart: Chart, suffix: str) -> bytes:
    import vl_convert

    if suffix == ".png":
        return vl_convert.vegalite_to_png(chart, scale=PIXELS_PER_POINT, allowed_base_urls=[])
    if suffix == ".pdf":
        return vl_convert.vegalite_to_pdf(chart, allowed_base_urls=[])
    return vl_convert.vegalite_to_svg(chart, allowed_base_urls=[]).encode()


def save_chart(chart: Chart, path: str | os.PathLike[str]) -> None:
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise InputError(f"cannot tell how to draw {path}: end the name with one of {', '.join(SUFFIXES)}")
    with whole_file(path) as file:
        file.write(drawn(chart, suffix))
