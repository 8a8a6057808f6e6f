"""The options of fuzzy mining, checked before any data is read."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from parallel_mining.api.mining_options import MiningOptions, require_choice
from parallel_mining.api.thresholds import Share, at_least_one, exact_share
from parallel_mining.data.fuzzy_sets import DEFAULT_FUZZINESS, ColumnSets, FuzzySets, named
from parallel_mining.data.readers.reading import shown
from parallel_mining.data.readers.sources import is_hdf5, is_path
from parallel_mining.errors import InputError
from parallel_mining.kernels.byte_tiles import T_NORMS
from parallel_mining.miners.fuzzy import ALGORITHMS

MOST_SETS = 50
LEAST_FUZZINESS, MOST_FUZZINESS = 1.01, 10
EXAMPLE = '{"age": {"names": ["young", "old"], "centres": [25, 65]}}'


@dataclass
class FuzzyOptions:
    """`pm.fuzzy` describes them. Each is a keyword there, and a flag of the same name."""

    min_support: Share | None = None
    min_count: int | None = None
    sets: int = 3
    fuzzy_sets: Any = None
    fuzziness: Any = None
    min_membership: Any = 0.1
    t_norm: str = "min"
    algorithm: str = "armor"
    max_length: int | None = None
    max_itemsets: int | None = None
    count_only: bool = False
    mining: MiningOptions = field(init=False)

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> FuzzyOptions:
        return cls(**{option.name: values[option.name] for option in fields(cls) if option.init})

    def __post_init__(self) -> None:
        if (self.min_support is None) == (self.min_count is None):
            raise InputError("give one threshold: --min-support (such as 0.1 or 10%) or --min-count")
        self.mining = MiningOptions(
            self.min_support, self.min_count, max_length=self.max_length, max_itemsets=self.max_itemsets
        )
        self.sets = at_least_one(self.sets, "--sets")
        if not 2 <= self.sets <= MOST_SETS:
            raise InputError(f"--sets takes a number from 2 to {MOST_SETS}, not {self.sets}")
        require_choice("--t-norm", self.t_norm, T_NORMS)
        require_choice("--algorithm", self.algorithm, ALGORITHMS)
        if not 0 <= (least := exact_share(self.min_membership, "--min-membership")) <= 1:
            raise InputError(f"--min-membership must be from 0 to 1, not {self.min_membership}")
        self.min_membership = float(least)
        self.fuzzy_sets, saved_fuzziness = _supplied(self.fuzzy_sets)
        self.fuzziness = saved_fuzziness if self.fuzziness is None else self.fuzziness
        if not _is_number(self.fuzziness) or not LEAST_FUZZINESS <= self.fuzziness <= MOST_FUZZINESS:
            raise InputError(
                f"--fuzziness takes a number from {LEAST_FUZZINESS} to {MOST_FUZZINESS}, not {self.fuzziness!r}"
            )
        self.fuzziness = float(self.fuzziness)


def _supplied(given: Any) -> tuple[FuzzySets, float]:
    """The user's sets, and the fuzziness that they were saved with."""
    where, parameters = "--fuzzy-sets", getattr(given, "parameters", None)
    if is_path(given):
        where = os.fspath(given)
        if is_hdf5(given):
            from parallel_mining.api.open_result import open_result

            parameters = open_result(given).parameters
        else:
            given = _read_json(where)
    if parameters is not None:
        if "fuzzy_sets" not in parameters:
            raise InputError(f"{where} is a result without fuzzy sets")
        return parameters["fuzzy_sets"], parameters["fuzziness"]
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"{where} must give each column its sets, as in {EXAMPLE}")
    columns = {str(name): sets for name, sets in (given or {}).items()}
    checked = {name: _checked(sets, f"{where}, column {shown(name)}") for name, sets in columns.items()}
    return checked, DEFAULT_FUZZINESS


def _read_json(path: str) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON such as {EXAMPLE}: {error}") from error


def _checked(sets: Any, where: str) -> ColumnSets:
    """From centres alone, or from names and centres."""
    parts = sets if isinstance(sets, Mapping) else {"centres": sets}
    if unknown := parts.keys() - ColumnSets.__annotations__.keys():
        raise InputError(f"{where}: {min(map(repr, unknown))} is neither 'names' nor 'centres'")
    centres = _list_of(parts.get("centres"))
    if not 1 <= len(centres) <= MOST_SETS or not all(map(_is_number, centres)):
        raise InputError(f"{where}: the centres must be a list of 1 to {MOST_SETS} numbers")
    centres = list(map(float, centres))
    if centres != sorted(centres):
        raise InputError(f"{where}: the centres must rise")
    if "names" not in parts:
        return named(centres)
    names = [str(name).strip().encode(errors="replace").decode() for name in _list_of(parts["names"])]
    if not len(centres) == len(names) == len(set(names) - {""}):
        raise InputError(f"{where}: each of the {len(centres)} centres needs a name of its own")
    return {"names": names, "centres": centres}


def _list_of(values: Any) -> list[Any]:
    return (
        list(values) if isinstance(values, list | tuple | range) or getattr(values, "ndim", None) == 1 else []
    )


def _is_number(value: Any) -> bool:
    try:
        return not isinstance(value, bool) and math.isfinite(value)
    except TypeError, OverflowError:
        return False
