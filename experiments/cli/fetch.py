"""Copy data sets into the cache, from IFIAL_DATA or OpenML."""

import argparse
from collections.abc import Sequence

from ifial.experiments.core.config_groups import compose, make_group_override
from ifial.experiments.data.datasets import get_cache_directory, load_dataset
from ifial.experiments.planning.plan import read_plan


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="ifial fetch", description=__doc__)
    parser.add_argument("names", nargs="*", default=["all"], help="data sets (default: all)")
    names = parser.parse_args(arguments).names
    for spec in read_plan(compose(make_group_override("dataset", *names))).dataset_specs:
        row_count, feature_count = load_dataset(spec, fill_cache=True).features.shape
        print(f"{spec.name}: {row_count} rows, {feature_count} features")
    print(f"Cached in {get_cache_directory()}")
