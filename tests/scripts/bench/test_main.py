import sys
from pkgutil import resolve_name

import pytest

from scripts.bench import __main__ as bench


# TransTab is installed only in the benchmarks' environment.
@pytest.mark.parametrize("part", [part for part in bench.PARTS if part != "transtab"])
def test_part_resolves_to_a_function(part):
    assert callable(resolve_name(f"scripts.bench.{bench.PARTS[part]}"))


def test_main_with_one_part_writes_only_its_records(tmp_path, monkeypatch):
    monkeypatch.setattr("scripts.bench.leak.measure_row_order_leak", lambda: [{"auc": 2 / 3}])
    monkeypatch.setattr(bench, "OUTPUT_DIRECTORY", tmp_path)
    monkeypatch.setattr(sys, "argv", ["bench", "leak"])
    bench.main()
    assert [path.name for path in tmp_path.iterdir()] == ["leak.csv"]
    assert (tmp_path / "leak.csv").read_text().startswith("auc,cpu,torch\n0.66667,")
