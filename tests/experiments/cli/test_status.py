import os
from dataclasses import replace

from ifial.experiments.cli.status import print_status
from ifial.experiments.storage.store import Store
from tests.support.commands import SMOKE_OVERRIDES, make_plan, run_cli, run_job


def test_status_without_data_counts_cells_of_stored_copy(tmp_path, monkeypatch, capsys):
    record = Store(tmp_path).load_record(run_job(tmp_path, "method=logistic").key[0])
    monkeypatch.setenv("IFIAL_DATA", str(tmp_path / "absent"))
    plan = make_plan("dataset=[kc1,kc2]", "method=logistic", "trials=2", f"out={tmp_path}")
    cell = plan.list_cells(plan.fingerprints | {"kc2": "another copy"})[-1]
    fields = {"identifier_columns": cell.identifier_columns, "fingerprint": "another copy"}
    Store(tmp_path).save_record(replace(record, key=cell.key, **fields))
    print_status(plan)
    assert "10 cells: 1 done, 0 failed, 9 remaining.\nRemaining time" in capsys.readouterr().out


def test_remaining_time_follows_recent_throughput(tmp_path, capsys):
    for index, key in enumerate(run_job(tmp_path, "method=logistic").key):
        path = Store(tmp_path).get_record_path(key)
        os.utime(path, (path.stat().st_mtime - 120 * index,) * 2)
    arguments = "method=logistic", "rate=[0.3,0.4,0.5]", f"out={tmp_path}"
    print_status(make_plan(*SMOKE_OVERRIDES, *arguments))
    assert "Remaining time at the recent throughput: 20 minutes." in capsys.readouterr().out


def test_status_of_uncached_openml_id_downloads_nothing(tmp_path):
    result = run_cli("status", "dataset=openml", "dataset.id=61", cwd=tmp_path)
    assert result.returncode == 1
    assert "downloads nothing" in result.stderr
