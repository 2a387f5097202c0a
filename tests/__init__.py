import os

import torch

# Without a GPU, Triton's interpreter runs the kernels. It reads this when it is first imported.
if not torch.cuda.is_available():
    os.environ.setdefault("TRITON_INTERPRET", "1")
