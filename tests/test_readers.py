import bz2
import csv
import gzip
import io
import lzma
import random
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import parallel_mining as pm
from parallel_mining.data import numbering
from parallel_mining.data.readers import lines, lists
from tests.baskets import baskets_of, random_baskets
from tests.commands import error_of, pmine

SHOPPING = [{"whole milk", "café"}, {"007"}, {"牛奶", "Tea", "tea"}]
CLEAN = "whole milk,café\n007\n牛奶,Tea,tea\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="baskets.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return baskets_of(pm.load(tmp_path / name, **options))

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        *(
            CLEAN.replace(",", separator)
            for separator in ("\t", ";", "|", " , ", ",,", ",\t", "\u00a0,\u3000")
        ),
        *(
            CLEAN.replace("\n", end)
            for end in ("\r\n", "\r", "\n\n", "\n  \n", ",,\n,,\n", '\n"",\n', "\n\0")
        ),
        "\ufeff" + CLEAN.replace("whole milk", '"whole milk"'),
        CLEAN.replace("é", "e\u0301"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("tea", 'tea, " tea " ,tea'),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_ordinary_variation_gives_the_clean_result(read, content):
    assert read(content) == SHOPPING


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.dat", "1 2 \n 2\t3  007\n", [{"1", "2"}, {"2", "3", "007"}]),
        ("a.csv", "1 2\n3\n", [{"1", "2"}, {"3"}]),
        ("a.txt", 'a "b, c"\na\n', [{"a", "b, c"}, {"a"}]),
        ("a.csv", "whole milk\ntea\n", [{"whole milk"}, {"tea"}]),
        ("a.csv", '"nuts, salted",whole milk\n', [{"nuts, salted", "whole milk"}]),
        ("a.csv", '12" pizza,"say ""hi""","a" b\n', [{'12" pizza', 'say "hi"', '"a" b'}]),
        ("a.tsv", "nuts, salted\ttea\n", [{"nuts, salted", "tea"}]),
        ("a.csv", "a;b\n" * 9 + "milk 1,5%;b\n", [{"a", "b"}] * 9 + [{"milk 1,5%", "b"}]),
        ("a.csv", "", []),
        ("a.csv", "a,b,c\n" + "d,e,f\n" * 5, [set("abc")] + [set("def")] * 5),
        ("a.csv", "tea,jam\nham,egg\n" * 5, [{"tea", "jam"}, {"ham", "egg"}] * 5),
    ],
)
def test_separators_and_quotes(read, name, content, expected):
    assert read(content, name) == expected


def test_a_doubtful_separator_is_reported_and_can_be_given(read, caplog):
    assert read("whole milk\n", "a.txt") == [{"whole", "milk"}]
    assert "--sep comma" in caplog.text
    assert read("whole milk\n", "a.txt", sep="comma") == [{"whole milk"}]
    assert read("a,b:c;d\n", sep=":") == [{"a,b", "c;d"}]


def test_a_separator_that_first_comes_late(read, monkeypatch):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 64)
    content = "whole milk\n" * 50 + "a;b\n"
    assert read(content)[-2:] == [{"whole milk"}, {"a", "b"}]
    with pytest.raises(pm.InputError, match=r"line 51.*--sep semicolon"):
        read(content, "a.txt")


def test_spaces_that_are_only_padding_at_first(read):
    assert read("1 \n" * 50_000 + "1 2 \n", "a.dat")[-1] == {"1", "2"}


@pytest.mark.parametrize(
    "content",
    [
        "finished products\n" + "UHT-milk,bread\nmilk\n" * 15,
        "RED MUG\n" + "TEA SET,LUNCH BAG\nTEA SET\n" * 15,
        "bread,milk\n" + "eggs\n" * 30,
        "".join(f"{n * 37 % 101} g tea" + ",5 g jam" * (n % 2) + "\n" for n in range(10)),
        "B12,iron\nD3,zinc,iron\nK2,iron,calcium\nB6,zinc\nQ10,iron\nD3\n",
        "a,b\n" + "c,d\nc\n" * 15,
        "bread,milk\n" * 5 + "milk,eggs\n" * 3 + "tea,bread\n" * 2,
        "".join(f"{one},{other}\n" for one, other in combinations(["beer", "eggs", "jam", "milk", "tea"], 2)),
    ],
)
def test_plain_baskets_are_not_taken_for_something_else(read, content):
    assert read(content) == [set(line.split(",")) for line in content.splitlines()]


def test_a_quote_opens_a_label_after_any_padding(read):
    assert read('a,b\n\ufeff"c, d",\u00a0"e, f"\n') == [{"a", "b"}, {"c, d", "e, f"}]


def test_ids_before_a_colon_are_read_as_the_message_says(read):
    assert read("T1: tea, jam\nT2: milk\nT3: tea\n", sep=":", id=1, item=2, split="comma", header=False)[
        0
    ] == {"tea", "jam"}


def test_format_basket_takes_every_line(read):
    assert read("# 1 pencil,tea\n", format="basket") == [{"# 1 pencil", "tea"}]


def test_a_title_a_header_and_ids_can_be_named(read, tmp_path):
    assert read("Corner shop\n\n" + CLEAN, skip=1) == read("\nItems\n" + CLEAN, header=True) == SHOPPING
    assert read("T1,tea,jam\n,,\nT2\nT3, T1\n", format="basket", id=1) == [{"tea", "jam"}, {"T1"}]
    assert pm.load(tmp_path / "baskets.csv", format="basket", id=1).ids_of([1, 0]).to_pylist() == ["T3", "T1"]


def test_case_is_kept_and_reported_or_folded(read, caplog):
    assert read(CLEAN, fold_case=True)[-1] == {"牛奶", "tea"} and not caplog.text
    assert read(CLEAN) == SHOPPING
    assert "'Tea'" in caplog.text and "--fold-case" in caplog.text


@pytest.mark.parametrize("seed", range(12))
def test_what_the_csv_module_writes_is_read_back_across_chunks(read, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(lines, "CHUNK_BYTES", chance.choice([7, 100, 5000]))
    labels = ["x" + "".join(chance.choices('ab ,;|"é牛\t', k=chance.randrange(9))) + "y" for _ in range(40)]
    baskets = [chance.choices(labels, k=chance.randint(1, 9)) for _ in range(60)]
    separator, encoding, text = chance.choice(",;|\t"), chance.choice(["utf-8", "utf-16"]), io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=chance.choice(["\n", "\r\n", "\r"])).writerows(
        baskets
    )
    found = read(text.getvalue().encode(encoding), sep=separator, encoding=encoding, threads=1 + seed % 3)
    assert found == list(map(set, baskets))


def test_many_labels_and_long_rows_within_the_smallest_budget(read):
    baskets = random_baskets(0, 1000, n_items=100_000, longest=400, shortest=1)
    assert read("\n".join(map(" ".join, baskets)), "a.dat", memory="1M") == baskets


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,b;c\n", {}, "line 1: .*--sep comma or --sep semicolon"),
        (b"a,b\r\n\r\ncaf\xe9\r\n", {}, "line 3: it is not utf-8 .*--encoding"),
        (b"a,b\n\xe7\x89", {}, "line 2: it is not utf-8"),
        ("a,b\n".encode("utf-16-le"), {}, "line 1: .*--encoding"),
        (b"a,b\n" + bytes(50) + b"c\n", {}, "line 2: it has zero bytes"),
        ('a,b\n\nc,"d\ne"\n', {}, "line 3: a quote"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "cut short"),
        (gzip.compress(CLEAN.encode())[:-8] + bytes(8), {}, "fails its checks"),
        ("order,item\n" + "".join(f"{n // 3},i{n % 7}\n" for n in range(50)), {}, "--format basket"),
        ("item 1,item 2,item 3\n" + "a,,\nb,,\na,b,c\n" * 10, {}, "header"),
        ("# exported today\na,b\n", {}, "line 1: this looks like a comment"),
        ("% weather\n@RELATION weather\n", {}, "no @data line"),
        ("order,item\n1,tea\n", {}, "line 1: 'order', 'item' looks like the header"),
        ("Class,Sex\n1st,Male\n2nd,Male\n1st,Female\n", {}, "header"),
        ("tea,milk\n1,0\n", {}, "header"),
        ("Beleg;Artikel\n1;Brot\n2;Milch\n", {}, "header"),
        ("['a', 'b']\n['a']\n", {}, "--split comma"),
        ("Corner shop\n\n" + "a,b\nb\n" * 2, {}, "title, 'Corner shop'; give --skip 1"),
        ("Groceries\n" + "a,b\nb\n" * 10, {}, "title"),
        ("items\n" + "a,b,c\nb\n" * 10, {}, "title"),
        ("Exported 2024-03-01,,\na,b,c\nb,,\n", {}, "title"),
        ("1,tea\n1,milk\n2,tea\n3,jam\n", {}, "order lines"),
        ("1,tea\n1,milk\n2,tea\n3,jam\n", {"header": False}, "order lines"),
        ("".join(f"{n // 3} {n % 12}\n" for n in range(30)), {}, "order lines"),
        ("T1,tea,jam\nT2,milk\nT3,tea\nT4,a,b,c\nT5,a\n", {}, "--id 1"),
        ("".join(f"{1000 + n * 7 % 30},{n % 4}\n" for n in range(30)), {}, "order lines"),
        ("T1: tea, jam\nT2: milk\nT3: tea\n", {}, "start with ids, such as 'T1'; give --sep : --id 1"),
        ("1 tea,jam\n2 milk,jam\n3 tea,jam,a\n", {}, "start with ids, such as '1'; put a comma"),
        ("T1 tea jam\nT2 milk\nT3 tea\nT4 a b c\nT5 a\n", {"sep": "space"}, "--id 1"),
        ("T1,5,6\nT2,5\nT3,7\nT4,5,6,7\nT5,6\n", {}, "--id 1"),
        ("907,tea,jam\n113,milk\n540,tea\n222,a,b,c\n871,a\n", {}, "--id 1"),
        ("".join(f"1/{n // 2}/2024" + ",tea,jam"[: 4 + n % 2 * 4] + "\n" for n in range(2, 9)), {}, "--id 1"),
        ("|tea|jam|\n|:---|---|\n|tea||\n", {}, "line 2: a line of dashes"),
        ("order,item\n1,2\n3,1\n", {"header": True}, "order lines"),
        ("0,1,1\n1,0,0\n1,1,0\n" * 2, {}, "--format matrix"),
        ("tea,milk\nTrue,False\nTrue,True\n", {}, "true and false; .*--format matrix"),
        ("1,0,1\n0,1,1\n", {}, "--format matrix"),
        ("a,b,c\na,nan,nan\n", {}, "line 2: .* padded with 'nan'"),
        ("a,b,c\na,b,NA\n", {}, "line 2: .* padded with 'NA'"),
        (bz2.compress(b"a,b\n"), {}, "is a bzip2 file"),
        (lzma.compress(b"a,b\n"), {}, "is an xz file"),
        ("1,tea\n,milk\n", {"format": "basket", "id": 1}, "line 2: the basket has no id"),
        ("a", {"sep": "::"}, "--sep takes"),
        ("a", {"encoding": "klingon"}, "--encoding klingon"),
        ("a", {"format": "xml"}, "--format takes"),
    ],
)
def test_bad_text_is_refused_with_its_cause(read, content, options, message):
    with pytest.raises(pm.InputError, match=message):
        read(content, **options)


def test_the_limit_on_a_line_is_exact(read):
    assert len(read("a\n" + "b" * lines.LONGEST_LINE + "\n")) == 2
    with pytest.raises(pm.InputError, match=r"line 2: .* 8 MiB"):
        read("a\n" + "b" * (lines.LONGEST_LINE + 1))


@pytest.mark.parametrize("limit", ["MOST_ROWS", "MOST_ITEMS"])
def test_limits_on_rows_and_items(monkeypatch, limit):
    monkeypatch.setattr(numbering, limit, 2)
    assert len(pm.load([["a"], ["b"]])) == 2
    with pytest.raises(pm.InputError, match="limit of 2"):
        pm.load([["a"], ["b"], ["c"]])


def test_labels_that_outgrow_the_budget_are_refused(monkeypatch):
    monkeypatch.setattr(numbering, "LABELS_ON_ANY_BUDGET", 0)
    with pytest.raises(pm.LimitError, match="--memory"):
        pm.load([range(20_000)], memory="1M")


def test_python_labels_become_text():
    missing = [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT, "", " "]
    baskets = [["a", " a ", *missing], [], (1, 1.0, "1", np.int64(1)), {True, 2.5, b"b", (1, 2)}, iter("xy")]
    expected = [{"a"}, set(), {"1"}, {"True", "2.5", "b", "(1, 2)"}, {"x", "y"}]
    assert baskets_of(pm.load(iter(baskets))) == expected


def test_lists_in_many_blocks_are_counted_and_fingerprinted_as_text_is(monkeypatch, tmp_path):
    monkeypatch.setattr(lists, "BLOCK_ENTRIES", 50)
    baskets = random_baskets(1, 300, shortest=1)
    catalogue = pm.load(baskets).catalogue
    counts = Counter(label for basket in baskets for label in basket)
    assert dict(zip(catalogue.labels, catalogue.item_counts, strict=True)) == counts
    (tmp_path / "a.dat").write_text("\n".join(map(" ".join, baskets)))
    assert pm.load(tmp_path / "a.dat").catalogue.fingerprint == catalogue.fingerprint
    assert pm.load(baskets[::-1]).catalogue.fingerprint != catalogue.fingerprint


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([["a"], "milk"], "index 1 is the str 'milk'"),
        ([1, 2], "index 0 is the int"),
        ([{"a": False}], "is the dict"),
        ([["a", ["b"]]], "cannot be a label"),
        (np.zeros((2, 2, 2)), "ndarray"),
        (None, "NoneType"),
        ("no such file.csv", "cannot read no such file.csv"),
    ],
)
def test_what_is_not_baskets_is_refused(source, message):
    with pytest.raises(pm.InputError, match=message):
        pm.load(source)


def test_the_command_reads_a_pipe_and_refuses_a_folder(tmp_path):
    assert "66.67%  whole milk" in pmine("info", "/dev/stdin", input="whole milk,a\nb\nwhole milk\n").stdout
    assert "Is a directory" in error_of("info", tmp_path)


def test_public_files(public_data):
    groceries = pm.load(public_data / "files/groceries.csv").catalogue
    assert (groceries.n_rows, groceries.n_items) == (9835, 169)
    retail = public_data / "fimi/retail.dat.gz"
    with gzip.open(retail, "rt") as file:
        assert baskets_of(pm.load(retail)) == [set(line.split()) for line in file]
    for name in ("BreadBasket_DMS.csv", "online_retail.csv.gz", "titanic.raw.csv"):
        with pytest.raises(pm.InputError, match="header of a table"):
            pm.load(public_data / "files" / name)
