import string

import pytest
import torch

from ifial import IFIALClassifier
from tests.support.tables import make_classification_table


def save_character_encoder(directory):
    """Save a randomly initialized BERT whose tokens are letters, so similar words embed nearby."""
    transformers = pytest.importorskip("transformers")
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ":", *letters]
    config = transformers.BertConfig(
        vocab_size=len(tokens),
        hidden_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=8,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.BertModel(config).save_pretrained(directory)
    vocabulary = {token: index for index, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(directory)


def test_language_model_gives_similar_texts_similar_embeddings(tmp_path):
    save_character_encoder(tmp_path)
    X, y = make_classification_table(200)
    X = X.assign(heights=X.height, town=["lima", "limas", "oxford", "oxfords"] * 50)
    model = IFIALClassifier(embeddings="lm", language_model=tmp_path, learning_rate=0)
    rng_state = torch.get_rng_state()
    model.set_params(max_epochs=1, partition_size="all", device="cpu", random_state=0).fit(X, y)
    assert torch.get_rng_state().equal(rng_state)

    ids = model.tokenizer_(model.schema_.encode(X[:4])).ids
    embeddings = model.network_.weights["embeddings"][0, ids]
    height, dose, heights = embeddings[0, [0, 4, 7]]
    lima, limas, oxford, _ = embeddings[:, 8]
    assert (height - heights).norm() < (height - dose).norm()
    assert (lima - limas).norm() < (lima - oxford).norm()

    model.save(tmp_path / "model")
    assert (IFIALClassifier.load(tmp_path / "model", "cpu").predict(X) == model.predict(X)).all()
