"""Tunes one cell on a synthetic table."""

from dataclasses import replace

from ifial.experiments.data.datasets import Dataset
from ifial.experiments.data.splits import make_split
from ifial.experiments.evaluation.cell_tuner import tune_cells
from ifial.experiments.storage.store import Store
from tests.support.tables import make_classification_table


def make_dataset(row_count=200):
    return Dataset(*make_classification_table(row_count), "synthetic")


def tune_cell(cell, directory, split=None):
    split = split or make_split(make_dataset(), cell.scenario, cell.fold)
    tune_cells([cell], [split], Store(directory), "cpu")
    return Store(directory).load_record(cell.key)


def drop_seconds(record):
    return [replace(trial, seconds=0) for trial in record.trials]
