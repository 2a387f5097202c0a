"""Compares the trainer with TransTab 0.0.5, on which the paper is built."""

import io
import tempfile
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial

import numpy as np
import pandas as pd
import transtab
from loguru import logger
from transformers import BertTokenizerFast

from ifial import IFIALClassifier
from scripts.bench import harness
from scripts.bench.engine import NETWORKS, make_classifier

vars(np)["Inf"] = np.inf  # TransTab uses this name, which NumPy 2 removed.


def compare_with_transtab() -> harness.BenchmarkRecords:
    """Seconds for one epoch. Only our time includes building the model and validating."""
    logger.disable("transtab")
    arguments, n_epochs = harness.get_fit_arguments(harness.make_mcar_split("credit-g", 0.5)), 2
    for network in list(NETWORKS)[:2]:
        model = make_classifier(network, n_epochs).fit(**arguments)
        # TransTab stores its vocabulary and checkpoints in the working directory.
        with tempfile.TemporaryDirectory() as directory, chdir(directory):
            calls = {"transtab": _build_training_call(model, arguments["X"], arguments["y"])}
            calls["ours"] = partial(model.fit, **arguments)
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                seconds = harness.time_interleaved(calls, repeats=2)
        per_epoch = {key: total / n_epochs for key, total in seconds.items()}
        ratio = seconds["transtab"] / seconds["ours"]
        yield {"network": "/".join(map(str, network)), **per_epoch, "ratio": ratio}


def _build_training_call(template: IFIALClassifier, X: pd.DataFrame, y: np.ndarray) -> Callable:
    """Return a call that trains TransTab with the fitted `template`'s parameters and windows."""
    numeric = X.select_dtypes("number")
    X = X.assign(**(numeric - numeric.min()) / (numeric.max() - numeric.min()))
    windows = [(X[names], pd.Series(y, X.index)) for names in template.windows_]
    tokenizer = BertTokenizerFast.from_pretrained("google-bert/bert-base-uncased")
    tokenizer.save_pretrained("transtab/tokenizer")
    model = transtab.build_classifier(
        categorical_columns=X.columns.difference(numeric.columns).tolist(),
        numerical_columns=numeric.columns.tolist(),
        binary_columns=[],
        hidden_dim=template.hidden_dim,
        num_layer=template.n_layers,
        num_attention_head=template.n_heads,
        hidden_dropout_prob=template.dropout,
        ffn_dim=template.ffn_dim,
        device="cpu",
    )
    options = {"num_epoch": template.max_epochs, "batch_size": template.batch_size}
    return partial(transtab.train, model, windows, **options)
