from tests.resuming import MINERS, check_resuming


def test_runs_resume_at_every_stage(tmp_path, monkeypatch):
    stages = {check_resuming(seed, tmp_path, monkeypatch) for seed in range(6 * len(MINERS))}
    assert stages >= {"levels", "rounds", "search", "mined"}
