"""Weka's ARFF, dense and sparse."""

import random
import re

import pytest

import parallel_mining as pm
from parallel_mining.data.readers import arff, lines
from tests.baskets import baskets_of
from tests.columns import columns_of

BLANKS = " \t"
ARFF = """% A comment
@RELATION 'the weather'
@attribute 'the sky' {sunny, 'wet, cold', "it's odd", unused} % another
@ATTRIBUTE heat REAL
@attribute note string

@data
"""
DENSE = "sunny, 0, 'a \\'b\\''\n% between\n'wet, cold',?,?\n\"it's odd\",1.5,50%\n"
SPARSE = "{2 'a \\'b\\''}\n{0 'wet, cold', 1 ?,2 ?}\n{ 0 \"it's odd\", 1 1.5, 2 50% }\n"


@pytest.mark.parametrize("rows", [DENSE, SPARSE, DENSE.replace(",1.5,", "\t1.5 \t")])
def test_arff(saved, rows):
    table = columns_of(saved(ARFF + rows))
    assert table.to_pydict() == {
        "the sky": ["sunny", "wet, cold", "it's odd"],
        "heat": [0, None, 1.5],
        "note": ["a 'b'", None, "50%"],
    }
    assert table["the sky"].chunk(0).dictionary.to_pylist() == ["sunny", "wet, cold", "it's odd", "unused"]
    assert baskets_of(pm.load(saved(ARFF + rows)))[1] == {"the sky=wet, cold"}


def test_arff_keeps_dashes_and_inner_apostrophes(saved):
    values = "{---,+,rock 'n' roll}"
    content = f"@relation r\n@attribute a {values}\n@attribute b {values}\n@data\n---,---\n+, rock 'n' roll\n"
    assert columns_of(saved(content)).to_pydict() == {"a": ["---", "+"], "b": ["---", "rock 'n' roll"]}


@pytest.mark.parametrize("seed", range(10))
def test_arff_however_its_rows_are_spelled(saved, monkeypatch, seed):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 50)
    monkeypatch.setattr(arff, "CHUNK_BYTES", 20)
    choice = random.Random(seed).choice
    values = ["plain", "a, b", "it's", '5" nail', "{1}", "% off", "x\\y", "tab\tbed", "é}"]
    rows = [[choice(values[: choice([2, 9])]) for _ in range(4)] for _ in range(40)]

    def spelled(value):
        quote = choice(["'", '"', ""] if value == "plain" else "'\"")
        return quote + re.sub(rf"([{quote}\\])", r"\\\1", value).replace("\t", "\\t") + quote

    def dense(row):
        return choice([",", " , ", "\t", ",\t", " \t "]).join(map(spelled, row))

    def sparse(row):
        given = [
            f"{index}{choice(BLANKS)}{spelled(value)}" for index, value in enumerate(row) if value != "plain"
        ]
        return "{" + choice([",", " ,\t", "\t,"]).join(given) + choice(["}", " }"])

    header = "".join(f"@attribute c{n}\t{{{','.join(map(spelled, values))}}}\n" for n in range(4))
    body = "".join(choice([dense, sparse])(row) + choice(["\n", "\t\n\n", " % it's {\n"]) for row in rows)
    table = columns_of(saved(f"@relation r\n{header}@data\n{body}"))
    assert [list(row.values()) for row in table.to_pylist()] == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "foggy,1,a\n", "'foggy' is not declared"),
        (ARFF + "sunny,hot,a\n", "'hot' is not a number"),
        (ARFF + "sunny,1,a\nsunny,1\n", "line 9: .* 2 cells"),
        (ARFF + "{3 a}\n", "line 8: a sparse row"),
        (ARFF + "{1 2}\n{1 2\n", "line 9: a sparse row"),
        (ARFF + "{1}\n", "a sparse row"),
        (ARFF + "{1 2,,}\n", "a sparse row"),
        (ARFF + "{" + "9" * 30 + " a}\n", "a sparse row"),
        (ARFF + 'sunny\t1\t"a\n', "line 8: a quote opens"),
        (ARFF + "{1 2}, {5}\n", "no weights"),
        (ARFF + "sunny,1,a, {.5}\n", "no weights"),
        (ARFF + "sunny,1,a,{2}\n", "no weights"),
        (ARFF.replace("REAL", "relational"), "line 4: .*'relational'"),
    ],
)
def test_bad_arff_is_refused_with_its_cause(saved, content, message):
    with pytest.raises(pm.InputError, match=message):
        pm.load(saved(content))
