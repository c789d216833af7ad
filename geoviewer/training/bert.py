"""How the table of status vectors is made. Only this module needs `transformers`, and nothing else imports it."""

from collections.abc import Sequence

import torch
from torch import Tensor

_BERT = "google-bert/bert-base-uncased"


@torch.no_grad()
def embed(sentences: Sequence[str]) -> Tensor:
    """As MBF's authors do: no [CLS] or [SEP], token type 1, and the mean of the last layer."""
    from transformers import AutoModel, AutoTokenizer  # type: ignore[import-not-found]

    tokens = AutoTokenizer.from_pretrained(_BERT)(
        list(sentences), add_special_tokens=False, padding=True, return_tensors="pt"
    )
    present = tokens["attention_mask"]
    states = AutoModel.from_pretrained(_BERT)(tokens["input_ids"], present, token_type_ids=torch.ones_like(present))
    means: Tensor = (states.last_hidden_state * present[..., None]).sum(1) / present.sum(1, keepdim=True)
    return means
