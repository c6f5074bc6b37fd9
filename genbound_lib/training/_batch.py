"""Several networks of one architecture, with their weights stacked so that they step together."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from .. import _models

_BETAS, _EPSILON = (0.9, 0.999), 1e-8  # Adam's, as in torch.optim
_State = dict[str, Tensor]


class Batch:
    """Every tensor here has one row for each network that is still training."""

    def __init__(
        self,
        models: Sequence[nn.Module],
        rates: Sequence[float],
        decays: Sequence[float],
        device: torch.device,
    ) -> None:
        self._models = models
        self._template = _models.copied(models[0]).to(device).train()
        self.members = list(range(len(models)))
        states = [dict(m.named_parameters()) | dict(m.named_buffers()) for m in models]
        self._state = {
            name: torch.stack([state[name].detach().to(device) for state in states])
            for name in states[0]
        }
        self._trained = [name for name, values in states[0].items() if values.requires_grad]
        if not self._trained:
            raise ValueError("model has no parameters that require a gradient")
        self._buffers = list(dict(models[0].named_buffers()))
        kind = states[0][self._trained[0]].dtype
        self._rates, self._decays = torch.tensor([rates, decays], dtype=kind, device=device)
        self._decayed = any(decays)
        self._means = {name: torch.zeros_like(self._state[name]) for name in self._trained}
        self._squares = copy.deepcopy(self._means)
        self._steps = 0

    def gradients(
        self, loss: _models.Loss, x: Tensor, y: Tensor
    ) -> tuple[Tensor, Sequence[Tensor]]:
        """Each network's loss on its own row of ``x`` and ``y``, and the gradients."""

        def one(state: _State, x: Tensor, y: Tensor) -> tuple[Tensor, _State]:
            """With the buffers that the model assigned anew, as it may a running mean."""
            after = dict(state)
            value = _models.penalized(loss, functional_call(self._template, after, x), y)
            return value, {
                name: after[name].detach()
                for name in self._buffers
                if after[name] is not state[name]
                and after[name] is not None
                and after[name].shape == state[name].shape
            }

        leaves = {name: self._state[name].detach().requires_grad_() for name in self._trained}
        state = self._state | leaves
        if len(self.members) == 1:  # without vmap, which not every layer supports
            value, assigned = one({name: values[0] for name, values in state.items()}, x[0], y[0])
            losses = value[None]
        else:
            losses, assigned = vmap(one, randomness="different")(state, x, y)
        if losses.ndim != 1:
            raise ValueError("loss must return one number, the mean over the examples")
        found = torch.autograd.grad(losses.sum(), list(leaves.values()), materialize_grads=True)
        for name, values in assigned.items():
            self._state[name].copy_(values)
        return losses.detach(), found

    def step(self, gradients: Sequence[Tensor], adam: bool, momentum: float, share: float) -> None:
        """One step, at a ``share`` of each network's learning rate."""
        self._steps += 1
        for name, gradient in zip(self._trained, gradients, strict=True):
            weights, mean, square = self._state[name], self._means[name], self._squares[name]
            rates = self._rates.view(-1, *[1] * (weights.ndim - 1))
            if self._decayed:
                gradient = gradient.addcmul(weights, self._decays.view_as(rates))
            if adam:
                first, second = (1 - beta**self._steps for beta in _BETAS)
                mean.lerp_(gradient, 1 - _BETAS[0])
                square.mul_(_BETAS[1]).addcmul_(gradient, gradient, value=1 - _BETAS[1])
                size = square.sqrt().add_(_EPSILON * second**0.5)
                gradient, rates = torch.div(mean, size, out=size), rates * (second**0.5 / first)
            elif momentum:
                gradient = mean.mul_(momentum).add_(gradient)
            weights.addcmul_(gradient, rates, value=-share)

    def model(self, row: int) -> nn.Module:
        """A copy of the caller's model, on its device and in its mode, with this row's weights."""
        model = _models.copied(self._models[self.members[row]])
        with torch.no_grad():
            for name, values in [*model.named_parameters(), *model.named_buffers()]:
                values.copy_(self._state[name][row])
        return model

    def keep(self, rows: list[int]) -> None:
        self.members = [self.members[row] for row in rows]
        self._rates, self._decays = self._rates[rows], self._decays[rows]
        for table in (self._state, self._means, self._squares):
            table.update({name: values[rows] for name, values in table.items()})
