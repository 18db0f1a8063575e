"""The reader's optimiser."""

import torch
from torch import Tensor

LONGEST = 5  # A longer vector of slopes is shortened to this.


class Descent(torch.optim.Adam):
    def lower(self, loss: Tensor) -> bool:
        """Move the weights so that the loss falls. Give False if its slopes are not finite."""
        weights = self.param_groups[0]["params"]
        slopes = torch.autograd.grad(loss, weights, materialize_grads=True)
        length = torch.stack([slope.norm() for slope in slopes]).norm()
        if not length.isfinite():
            return False
        share = (LONGEST / (length + 1e-6)).clamp(max=1)
        for weight, slope in zip(weights, slopes, strict=True):
            weight.grad = share * slope
        self.step()
        return True
