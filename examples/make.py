"""Makes the generated samples that the manual uses: python examples/make.py [FOLDER]"""

import csv
import sys
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from pathlib import Path
from random import Random

N_ORDERS, N_DAYS, N_CUSTOMERS = 720, 120, 400
FIRST_DAY = date(2025, 1, 1)
# The share of orders that are placed for each purpose, and the chance that it calls for each product.
PURPOSES = [
    (0.20, {"Tea": 0.9, "Milk": 0.6, "Scones": 0.6, "Jam": 0.45}),
    (0.17, {"Pasta": 0.9, "Passata": 0.8, "Parmesan": 0.55, "Basil": 0.35}),
    (0.15, {"Coffee": 0.9, "Filters": 0.5, "Milk": 0.5}),
    (0.12, {"Flour": 0.9, "Eggs": 0.75, "Butter": 0.7, "Sugar": 0.55}),
    (0.10, {"Tortillas": 0.9, "Beans": 0.7, "Avocado": 0.6, "Limes": 0.45}),
]
IN_ANY_ORDER = {"Bag": 0.45, "Bread": 0.2, "Milk": 0.15, "Apples": 0.12, "Rice": 0.06, "Soap": 0.05}
CHANCE_OF_WHIM, CHANCE_OF_RETURN = 0.015, 0.03


def order_lines(random: Random) -> Iterator[tuple[object, ...]]:
    yield "Invoice", "Date", "Code", "Product", "Quantity"
    products = sorted({*IN_ANY_ORDER, *(name for _, needs in PURPOSES for name in needs)})
    for number in range(N_ORDERS):
        chances = dict.fromkeys(products, CHANCE_OF_WHIM) | IN_ANY_ORDER
        for share, needs in PURPOSES:
            if random.random() < share:
                chances |= needs
        day = FIRST_DAY + timedelta(number * N_DAYS // N_ORDERS)
        sign = -1 if random.random() < CHANCE_OF_RETURN else 1
        for code, name in enumerate(products, 101):
            if random.random() < chances[name]:
                yield 1001 + number, day, f"P{code}", name, sign * (1 + int(3 * random.random()))


def customers(random: Random) -> Iterator[tuple[object, ...]]:
    """The young order by app, large households spend more, and those who spend much become members."""
    yield "age", "household", "spend", "channel", "member"
    for _ in range(N_CUSTOMERS):
        age, household = 18 + int(62 * random.random()), 1 + int(6 * random.random() ** 2)
        spend = 10 + 15 * household + int(40 * random.random())
        channel = "app" if age < 25 + 40 * random.random() else "shop"
        yield age, household, spend, channel, "yes" if spend > 50 + 50 * random.random() else "no"


def write(path: Path, rows: Iterable[tuple[object, ...]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    write(folder / "orders.csv", order_lines(Random(1)))
    write(folder / "customers.csv", customers(Random(2)))
