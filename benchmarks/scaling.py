"""Long jobs as whole processes of one thread: two ranks against one, and eight ranks on the same two cores."""

from benchmarks.measure import generated, one_core, pmine, require_equal, row, table, warm

LONG_JOBS = {
    "search split": ("T30I14D400K", "--min-count", 25, "--plan", "search"),
    "rows split": ("T40I8D10M", "--min-support", "0.5%", "--plan", "rows"),
    "ARMOR, many rows": ("T40I8D40M", "--min-support", "1.15%", "--algorithm", "armor"),
    "ARMOR, many candidates": ("T40I8D10M", "--min-support", "0.5%", "--algorithm", "armor"),
}


def main():
    pmine("doctor")
    table("Long job", "1 rank s", "2 ranks s", "8 ranks s", "1 against 2", "8 against 2")
    for title, (name, *words) in LONG_JOBS.items():
        words = [*words, "--count-only", "--threads", 1]
        warm(generated(name))
        turns = [one_then_two(generated(name), *words) for _ in range(3)]
        runs = [*map(min, zip(*turns, strict=True)), pmine(generated(name), *words, ranks=8)]
        require_equal(len({run.stdout for run in runs}), 1)
        one, two, eight = (run.seconds for run in runs)
        row(f"{title}: {name} at {words[1]}", one, two, eight, one / two, eight / two)


def one_then_two(*words):
    with one_core():
        alone = pmine(*words)
    return alone, pmine(*words, ranks=2)
