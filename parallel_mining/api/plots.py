"""What results that can be drawn share: single plots, and the report."""

import os
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from parallel_mining.cluster.team import Team
from parallel_mining.errors import InputError
from parallel_mining.export.charts.layout import USUAL_WIDTH, fitted, with_lines_of_subtitle
from parallel_mining.export.charts.saving import PIXELS_PER_POINT, drawn, save_chart
from parallel_mining.export.charts.theme import Chart

if TYPE_CHECKING:
    from parallel_mining.export.report.excerpt import Excerpt

WIDTHS = range(300, 4001)


class Plot:
    """A chart that a notebook shows. `spec` is its Vega-Lite specification, data included."""

    def __init__(self, spec: Chart) -> None:
        self.spec = spec

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture in the format that the suffix names: .png, .svg or .pdf."""
        save_chart(self.spec, path)

    def __repr__(self) -> str:
        return f"<Plot: {self.spec['title']['text']}>"

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        picture = drawn(self.spec, ".png")
        return picture, {"width": int.from_bytes(picture[16:20]) // PIXELS_PER_POINT}


class Plottable(ABC):
    _team: Team

    def plot(
        self, kind: str | None = None, path: str | os.PathLike[str] | None = None, *, width: int = USUAL_WIDTH
    ) -> Plot | None:
        """One of the report's charts; None on ranks other than 0.

        Args:
            kind: For rules "scatter" (the default), "matrix" or "network"; for itemsets "top" (the default) or
                "scatter". Both have "items", "lengths" and "run", and fuzzy results "memberships:COLUMN".
            path: Also save the picture, as .png, .svg or .pdf.
            width: In points, labels included.
        """
        with self._team.together():
            if width not in WIDTHS:
                raise InputError(f"a plot's width is from {WIDTHS[0]} to {WIDTHS[-1]} points, not {width!r}")
            excerpt = self._excerpt()
            if not self._team.is_root:
                return None
            plot = Plot(fitted(with_lines_of_subtitle(_chart(excerpt, kind), width), width))
            if path is not None:
                plot.save(path)
            return plot

    def _save_report(self, path: str | os.PathLike[str]) -> None:
        from parallel_mining.export.report.page import write_page

        excerpt = self._excerpt()
        if self._team.is_root:
            write_page(excerpt, path)

    @abstractmethod
    def _excerpt(self) -> Excerpt:
        """Collective."""


def _chart(excerpt: Excerpt, kind: str | None) -> Chart:
    from parallel_mining.export.report.figures import fixed_charts, membership_charts, row_charts, rows_of

    of_rows, fixed = row_charts(excerpt), fixed_charts(excerpt) | dict(membership_charts(excerpt))
    kind = next(iter(of_rows)) if kind is None else kind
    if kind in fixed:
        return fixed[kind]
    if kind not in of_rows:
        raise InputError(
            f"these {excerpt.noun} have no plot {kind!r}; choose among {', '.join(of_rows | fixed)}"
        )
    title = of_rows[kind]["title"]
    subtitle = f"{title['subtitle']} {excerpt.caveat}"
    return of_rows[kind] | {"title": title | {"subtitle": subtitle}, "data": {"values": rows_of(excerpt)}}
