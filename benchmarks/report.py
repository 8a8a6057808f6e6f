"""The report of a million rules: writing it, its size, and how soon it can be used in headless Chromium."""

import time

import parallel_mining as pm
from benchmarks.measure import WORK, generated, pmine, require_equal, row, table
from tests.browser import chromium, opened, settle

N_RULES = 1_000_000


def main():
    saved, report = WORK / "million-rules.h5", WORK / "million-rules.html"
    if not saved.exists():
        pm.mine_rules(generated("T10I4D200K"), min_count=40, min_confidence=0.1)[:N_RULES].save(saved)
    require_equal(len(pm.open_result(saved)), N_RULES)
    written = pmine("report", saved, "-o", report, repeats=3)
    with chromium() as browser:
        drawn, filtered = min(_browse(browser, report) for _ in range(3))
    table("Report of", "Seconds to write", "MB", "Seconds until all is drawn", "Seconds to filter and redraw")
    row(f"{N_RULES:,} rules", written.seconds, report.stat().st_size / 10**6, drawn, filtered)


def _browse(browser, report):
    with opened(browser, report) as page:
        drawn = page.evaluate("performance.now()") / 1000
        started = time.perf_counter()
        page.locator("tbody button").first.click()
        settle(page)
        return drawn, time.perf_counter() - started
