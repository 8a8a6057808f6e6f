"""The data sets and thresholds that are timed."""

from pathlib import Path
from typing import NamedTuple


class ClassicCell(NamedTuple):
    name: str
    min_count: int
    n_itemsets: int
    n_closed: int
    n_maximal: int

    def text_in(self, public_data: Path) -> Path:
        return public_data / "fimi" / f"{self.name}.dat.gz"


class LargeCell(NamedTuple):
    """Quest data at the ARMOR paper's lowest supports."""

    name: str
    min_support: str


CLASSIC = [
    ClassicCell("chess", 1100, 16_763_342, 2_891_772, 76_805),
    ClassicCell("mushroom", 200, 18_094_821, 26_968, 3_111),
    ClassicCell("connect", 43000, 12_090_713, 54_114, 1_708),
    ClassicCell("accidents_10k", 1000, 12_041_693, 4_453_505, 110_464),
    ClassicCell("covtype", 2, 2_748_312, 790_862, 9_411),
    ClassicCell("retail", 4, 4_106_008, 732_061, 319_380),
    ClassicCell("T10I4D100K", 3, 6_169_853, 1_450_631, 568_621),
    ClassicCell("BMS-WebView-1", 34, 4_849_465, 87_982, 15_877),
    ClassicCell("OnlineRetail", 45, 2_734_754, 1_442_828, 539_131),
]
LARGE = [LargeCell("T10I4D2M", "0.1%"), LargeCell("T20I12D1M", "0.4%"), LargeCell("T40I8D1M", "1.15%")]
