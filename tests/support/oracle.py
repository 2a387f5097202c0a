"""The paper's equations 2 to 6, literally: a token for every column, and the masks M1 and M2."""

import torch
import torch.nn.functional as F

ACTIVATIONS = {"relu": F.relu, "gelu": F.gelu, "leakyrelu": F.leaky_relu}


def compute_dense_logits(weights, architecture, ids, values, placeholder):
    """One model's logits for (rows, columns) tokens. `placeholder` stands in the missing cells."""
    ids, values = F.pad(ids, (1, 0)), F.pad(values, (1, 0))
    missing = ids < 0
    slopes = F.pad(
        weights["value_embeddings"],
        (0, 0, 0, len(weights["embeddings"]) - len(weights["value_embeddings"])),
    )
    x = weights["embeddings"][ids] + values[..., None] * slopes[ids]
    x = torch.where(missing[..., None], placeholder, x)

    n_rows, n_tokens, width = x.shape
    m1 = torch.where(missing[:, None, :].expand(-1, n_tokens, -1), -torch.inf, 0.0)
    m2 = ~missing[:, :, None] & ~missing[:, None, :]

    def linear(name, x):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def norm(name, x):
        standard = (x - x.mean(-1, keepdim=True)) / (x.var(-1, False, True) + 1e-5).sqrt()
        return standard * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def heads(x):
        return x.view(n_rows, n_tokens, architecture.n_heads, -1).transpose(1, 2)

    for n in range(architecture.n_layers):
        if f"{n}.qkv.weight" in weights:
            q, k, v = linear(f"{n}.qkv", x).chunk(3, dim=-1)
        else:
            q = linear(f"{n}.query", x)
            # The network stores no key bias in this layer, on the ground that any would do.
            k = x @ weights[f"{n}.key"].view(width, width).T + 0.7
            v = x @ weights[f"{n}.value.weight"].view(width, width).T + weights[f"{n}.value.bias"]
        q, k, v = heads(q), heads(k), heads(v)
        attention = (q @ k.mT / q.shape[-1] ** 0.5 + m1[:, None]).softmax(-1) * m2[:, None]
        attended = (attention @ v).transpose(1, 2).reshape(x.shape)
        u = norm(f"{n}.attention_norm", x + linear(f"{n}.output_projection", attended))
        gate = (u @ weights[f"{n}.gate"].T).sigmoid()
        w1, b1 = weights[f"{n}.ffn_input"][:-1], weights[f"{n}.ffn_input"][-1]
        hidden = ACTIVATIONS[architecture.activation](gate * (u @ w1 + b1))
        x = norm(f"{n}.ffn_norm", u + linear(f"{n}.ffn_output", hidden))
    return linear("head", norm("head_norm", x[:, 0]))
