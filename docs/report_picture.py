"""Makes docs/report.png from generated baskets: python -m docs.report_picture"""

import tempfile
from pathlib import Path

import numpy as np

import parallel_mining as pm
from tests.browser import LAPTOP, chromium, opened

N_BASKETS = 20_000
MEALS = [
    "pasta, tomatoes, parmesan, basil, garlic",
    "bread, butter, jam, coffee, milk",
    "tortillas, avocado, limes, beans, tomatoes",
    "flour, sugar, eggs, butter, milk",
    "rice, ginger, soy sauce, garlic, eggs",
    "yoghurt, oats, bananas, honey, milk",
    "cheddar, crackers, grapes, wine",
    "tea, biscuits, lemons, honey",
]


def baskets():
    """Each holds most of a meal or two, and a few things at random."""
    random = np.random.default_rng(0)
    meals = [meal.split(", ") for meal in MEALS]
    wares = np.unique(np.concatenate(meals))
    is_needed = np.array([np.isin(wares, meal) for meal in meals])
    is_planned = random.random((N_BASKETS, len(meals))) < np.geomspace(0.2, 0.03, len(meals))
    chances = np.where(is_planned @ is_needed, random.uniform(0.45, 0.9, len(wares)), 0.03)
    return [wares[row].tolist() for row in random.random(chances.shape) < chances]


with tempfile.TemporaryDirectory() as folder, chromium() as browser:
    data, report = Path(folder, "generated-baskets.csv"), Path(folder, "report.html")
    data.write_text("".join(",".join(basket) + "\n" for basket in baskets()))
    pm.mine_rules(data, "0.5%", 0.5, max_length=3, max_consequent=1).save(report)
    with opened(browser, report) as page:
        bottom = page.evaluate("plots.getBoundingClientRect().bottom") + 12
        area = LAPTOP | {"x": 0, "y": 0, "height": bottom}
        page.screenshot(path=Path(__file__).with_name("report.png"), full_page=True, clip=area)
