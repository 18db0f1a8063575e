"""The heads: small layers that turn your `Bert`'s vectors into a task's answer."""

from torch import Tensor, nn

from toolbox.speed import in_precision

from .bert import Bert
from .published import randomise


class Classifier(nn.Module):
    """Reads a class from position 0, the [CLS] token."""

    def __init__(self, bert: Bert, classes: int, dropout: float) -> None:
        super().__init__()
        self.bert = bert
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(bert.architecture.hidden_size, classes)
        randomise(self.head)
        self.precision = "float32"

    def forward(self, ids: Tensor, segment_ids: Tensor) -> Tensor:
        with in_precision(self.precision, ids.device):
            hidden, _ = self.bert(ids, segment_ids)  # (B, L, H)
        logits: Tensor = self.head(self.dropout(hidden[:, 0].float()))  # (B, C)
        return logits


class SpanPointer(nn.Module):
    """Gives every token a logit for starting the answer, and one for ending it."""

    def __init__(self, bert: Bert) -> None:
        super().__init__()
        self.bert = bert
        self.head = nn.Linear(bert.architecture.hidden_size, 2)
        self.precision = "float32"

    def forward(self, ids: Tensor, segment_ids: Tensor) -> Tensor:
        with in_precision(self.precision, ids.device):
            hidden, _ = self.bert(ids, segment_ids)  # (B, L, H)
        logits: Tensor = self.head(hidden.float())  # (B, L, 2)
        return logits
