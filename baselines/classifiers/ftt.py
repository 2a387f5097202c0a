"""The feature-tokenizer transformer (FTT): IFIAL's network without feature windows."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from ifial.estimators.classifier import IFIALClassifier


@dataclass(kw_only=True, eq=False, repr=False)
class FTTClassifier(IFIALClassifier):
    """`IFIALClassifier` trained on all features at once.

    This is FTT on imputed data, and attention-masked FTT (AM-FTT) on incomplete data.

    Parameters
    ----------
    partition_size : int, "half" or "all", default="all"
        Number of features per window. Any other value than "all" makes this an `IFIALClassifier`.
    schedule : {"interleaved", "sequential"}, default="interleaved"
        Order in which windows are trained. It has no effect with one window.
    hidden_dim : int, default=32
        Width of the token embeddings and transformer layers.
    n_layers : int, default=2
        Number of transformer layers.
    n_heads : int, default=4
        Number of attention heads. It must divide `hidden_dim`.
    ffn_dim : int or None, default=None
        Width of the feed-forward blocks. None is ``ffn_ratio * hidden_dim``.
    ffn_ratio : int, default=2
        Ratio of the feed-forward width to `hidden_dim`, used if `ffn_dim` is None.
    activation : {"relu", "gelu", "leakyrelu"}, default="relu"
        Activation function of the feed-forward blocks.
    dropout : float in [0, 1), default=0.1
        Dropout rate in the transformer layers.
    learning_rate : float, default=0.003
        AdamW learning rate after the warm-up.
    weight_decay : float, default=0.0001
        AdamW weight decay.
    warmup_ratio : float in [0, 1], default=0.0
        Fraction of the maximum number of steps over which the learning rate rises linearly.
    batch_size : int, default=64
        Maximum rows per batch.
    max_epochs : int, default=100
        Maximum number of epochs per window.
    patience : int, default=10
        Number of epochs without a lower validation loss after which training stops.
    max_total_epochs : int or None, default=None
        Further limit on the epochs, divided equally among the windows.
    steps_per_epoch : int, "auto" or None, default="auto"
        Optimizer steps between validations. None is one pass over the rows, and "auto" is one pass
        clipped to between 10 and 100 steps.
    embeddings : {"random", "lm"}, default="random"
        Initialization of the token embeddings. "lm" encodes column names and categories with
        `language_model`, and needs the ``lm`` extra.
    language_model : str or path-like, default="sentence-transformers/all-MiniLM-L6-v2"
        Hugging Face name or local directory of the text encoder.
    class_weight : dict, "balanced" or None, default=None
        Factor on the sample weights of each class. "balanced" is inverse to the class frequency.
    device : {"auto", "cpu", "cuda", "cuda:N"}, default="auto"
        Device of the transformer. "auto" selects a CUDA GPU if one is available.
    precision : {"auto", "float32", "bfloat16"}, default="auto"
        Floating-point type of training. "auto" selects bfloat16 where the hardware makes it faster.
        Prediction always uses float32 weights.
    random_state : int, RandomState or None, default=None
        Seed of initialization and sampling. An integer makes a fit on the CPU reproducible.

    Attributes
    ----------
    windows_ : list of list
        The column names in each window.
    history_ : list of EpochRecord
        The window, step count and validation loss of each epoch.
    network_ : StackedTransformer
        The weights with the lowest validation loss.
    device_, precision_ : str
        The device and floating-point type that training used.
    tokenizer_ : Tokenizer
        The token ids of the columns and categories, and the normal scores of numeric values.
    classes_ : ndarray of shape (n_classes,)
        Sorted class labels, in the column order of `predict_proba`.
    schema_ : TableSchema
        The name, type and categories of each training column.
    n_features_in_ : int
        Number of training columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Names of the training columns. Defined only if all are strings.
    """

    partition_size: Annotated[int, Field(ge=2)] | Literal["half", "all"] = "all"
