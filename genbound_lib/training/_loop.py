"""The loop itself, its options and its result."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import nn

from .. import _checks, _models, settings
from .._checks import Floats
from .._progress import steps
from ._batch import Batch
from ._examples import Examples

_BLOW_UP = 1e6  # a loss this many times its first value (or 1, if that is larger) has diverged


class DivergenceError(ArithmeticError):
    """Training blew up. The message says which network, and when."""


@dataclass(frozen=True, eq=False)
class Run:
    """One network's training.

    Attributes:
        losses: The mean loss of each epoch, taken as its batches went by.
        snapshots: The model after each epoch that was asked for and reached, under that epoch.
        divergence: None, or what went wrong. Then ``losses`` stops short of the blow-up, and asking
            for ``model`` raises.
    """

    losses: Floats = field(repr=False)
    snapshots: dict[int, nn.Module] = field(repr=False)
    divergence: str | None
    _model: nn.Module | None = field(repr=False)

    @property
    def model(self) -> nn.Module:
        """The trained network. If it diverged, this raises :class:`DivergenceError`."""
        if self._model is None:
            raise DivergenceError(self.divergence)
        return self._model

    @property
    def epochs(self) -> int:
        """How many epochs were completed."""
        return len(self.losses)


def choose_device(device: str | torch.device | None = None) -> torch.device:
    """The device on which to train.

    Args:
        device: "cpu", "cuda", "cuda:N" or "mps". By default, the one that ``GENBOUND_DEVICE``
            names; or else CUDA if there is one; or else the CPU. Apple's MPS is used only when it
            is named.

    >>> choose_device("cpu")
    device(type='cpu')
    """
    counts = {
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    source = "GENBOUND_DEVICE" if device is None else "device"
    name = settings._read(source) if device is None else str(device)
    kind, colon, index = (name or ("cuda" if counts["cuda"] else "cpu")).lower().partition(":")
    if kind not in counts or (colon and not index.isdecimal()):
        raise ValueError(f"{source} must be 'cpu', 'cuda', 'cuda:N' or 'mps', not {name!r}")
    if int(index or 0) >= counts[kind]:
        raise ValueError(f"{source} is {name!r}, which this computer does not have")
    return torch.device(kind + colon + index)


def train(
    model: nn.Module,
    x: ArrayLike,
    y: ArrayLike,
    *,
    epochs: int,
    lr: float,
    loss: str | _models.Loss = "logistic",
    optimizer: str = "adam",
    momentum: float = 0.0,
    weight_decay: float = 0.0,
    schedule: str = "constant",
    batch_size: int | None = None,
    stop_loss: float | None = None,
    snapshots: Iterable[int] = (),
    allow_divergence: bool = False,
    seed: int = 0,
    device: str | torch.device | None = None,
    progress: bool = False,
) -> Run:
    """Train a copy of one model.

    Args:
        model: The network. It returns its scores, or a pair ``(scores, penalty)``. The penalty is
            one number, and is added to the loss.
        x: The inputs, one example to a row.
        y: The labels, in the form that ``loss`` takes.
        epochs: How many passes to make over the examples.
        lr: The learning rate.
        loss: "logistic" (labels ±1), "squared", "cross_entropy" (class numbers), or a function of
            (outputs, labels) that returns their mean loss. It gets the labels as floats. If it has
            an argument ``penalty``, it is given the model's, to weigh itself.
        optimizer: "adam" or "sgd", both as in ``torch.optim``.
        momentum: SGD's momentum, from 0 to 1. Adam takes none.
        weight_decay: Adds ``weight_decay / 2`` times the squared weights to the objective. The
            recorded losses leave it out.
        schedule: "constant"; "cosine", where the rate climbs to ``lr`` over the first twentieth of
            the steps and falls to zero along half a cosine; or "steps", where it is cut tenfold
            after 50% of them and again after 85%.
        batch_size: The examples in one step. None takes one step an epoch, on all of them.
        stop_loss: Training stops after the first epoch whose mean loss is at most this.
        snapshots: The epochs after which to keep a copy; 0 is the start.
        allow_divergence: If the loss becomes NaN or grows a millionfold, record that in the
            :class:`Run`, in place of raising :class:`DivergenceError`.
        seed: Fixes the order of the examples, and the draws of random layers such as dropout.
        device: Where to train, as in :func:`choose_device`. The model comes back on the device that
            it came from.
        progress: Whether to show a progress bar.

    Returns:
        A :class:`Run`, whose ``model`` is the trained copy.

    >>> from genbound_lib import networks
    >>> x, y = [[-1.0], [1.0]], [-1, 1]
    >>> run = train(networks.mlp([1, 8, 1], seed=0), x, y, epochs=50, lr=0.05)
    >>> networks.error(run.model, x, y)
    0.0
    """
    _models.first_parameter("model", model)
    [run] = train_many(
        [model],
        x,
        y,
        epochs=epochs,
        lr=lr,
        loss=loss,
        optimizer=optimizer,
        momentum=momentum,
        weight_decay=weight_decay,
        schedule=schedule,
        batch_size=batch_size,
        stop_loss=stop_loss,
        snapshots=snapshots,
        allow_divergence=allow_divergence,
        seed=_checks.whole("seed", seed, 0),
        device=device,
        progress=progress,
    )
    return run


def train_many(
    models: Sequence[nn.Module],
    x: ArrayLike | Sequence[ArrayLike],
    y: ArrayLike | Sequence[ArrayLike],
    *,
    epochs: int,
    lr: float | Sequence[float],
    loss: str | _models.Loss = "logistic",
    optimizer: str = "adam",
    momentum: float = 0.0,
    weight_decay: float | Sequence[float] = 0.0,
    schedule: str = "constant",
    batch_size: int | None = None,
    stop_loss: float | None = None,
    snapshots: Iterable[int] = (),
    separate_data: bool = False,
    allow_divergence: bool = False,
    seed: int | Sequence[int] = 0,
    device: str | torch.device | None = None,
    progress: bool = False,
) -> list[Run]:
    """Train copies of models that share an architecture, as one batched tensor.

    Each gets the result that :func:`train` would give it alone, up to rounding (and to the draws of
    random layers such as dropout). For small networks this is many times faster. A model that stops
    or diverges leaves the batch, and the rest go on.

    Args:
        models: The networks, which may differ only in their weights.
        x: The inputs, one example to a row; with ``separate_data``, one such set for each model.
        y: The labels, in the form that ``loss`` takes; with ``separate_data``, one set for each
            model.
        epochs: How many passes to make over the examples.
        lr: The learning rate, or one for each model.
        loss: "logistic", "squared", "cross_entropy" or a function, as in :func:`train`.
        optimizer: "adam" or "sgd".
        momentum: SGD's momentum, from 0 to 1. Adam takes none.
        weight_decay: Adds ``weight_decay / 2`` times the squared weights to each objective. Give
            one value, or one for each model.
        schedule: "constant", "cosine" or "steps", as in :func:`train`.
        batch_size: The examples in one step. None takes one step an epoch, on all of them.
        stop_loss: A model stops after the first epoch in which its mean loss is at most this.
        snapshots: The epochs after which to keep a copy of each model; 0 is the start.
        separate_data: Whether each model has a data set of its own. All must be of one size.
        allow_divergence: Whether a model that blows up is recorded as such in its :class:`Run`, in
            place of raising :class:`DivergenceError`.
        seed: Fixes the order of the examples. Give one for each model, or a single value, and then
            model i has ``seed + i``.
        device: Where to train, as in :func:`choose_device`.
        progress: Whether to show a progress bar.

    Returns:
        A :class:`Run` for each model, in order.
    """
    models = _alike(models)
    count, function = len(models), _models.loss_function(loss)
    epochs, where = _checks.whole("epochs", epochs), choose_device(device)
    rates = [_checks.positive("lr", rate) for rate in _each("lr", lr, count)]
    seeds = [_checks.whole("seed", value, 0) for value in _each("seed", seed, count)]
    if np.ndim(_checks.plain(seed)) == 0:
        seeds = [value + i for i, value in enumerate(seeds)]
    _checks.choice("optimizer", optimizer, ("adam", "sgd"))
    _checks.choice("schedule", schedule, ("constant", "cosine", "steps"))
    momentum = _checks.number("momentum", momentum, 0, 1)
    if momentum and optimizer == "adam":
        raise ValueError("momentum is an option of optimizer='sgd'; Adam has its own")
    decays = [
        _checks.number("weight_decay", decay, 0, 1e30)
        for decay in _each("weight_decay", weight_decay, count)
    ]
    target = -math.inf if stop_loss is None else _checks.number("stop_loss", stop_loss)
    if not isinstance(snapshots, Iterable):
        raise TypeError("snapshots must be a list of epochs")
    wanted = {_checks.whole("snapshots", epoch, 0, epochs) for epoch in snapshots}
    with _models.seeded(0, _models.CPU):  # its trial pass may draw random numbers
        data = Examples(models, x, y, loss, _checks.flag("separate_data", separate_data), where)
    size = data.n if batch_size is None else _checks.whole("batch_size", batch_size)

    batch, rngs = Batch(models, rates, decays, where), list(map(np.random.default_rng, seeds))
    shares = _shares(schedule, epochs * math.ceil(data.n / size))
    history: list[list[float]] = [[] for _ in models]
    kept = [{0: batch.model(i)} if 0 in wanted else {} for i in range(count)]
    runs: dict[int, Run] = {}
    ceilings: list[float] = []
    with _models.seeded(seeds[0], where), torch.enable_grad():
        for epoch in (i + 1 for i in steps(epochs, "training", progress)):
            total = torch.zeros((), device=where)
            for inputs, labels in data.batches(batch.members, size, rngs):
                losses, gradients = batch.gradients(function, inputs, labels)
                batch.step(gradients, optimizer == "adam", momentum, next(shares))
                total = total + losses * (labels.shape[1] / data.n)
                ceilings = ceilings or (_BLOW_UP * losses.abs().clamp(min=1)).tolist()
            for row, (i, mean) in enumerate(zip(batch.members, total.tolist(), strict=True)):
                ends = epoch == epochs or mean <= target
                model = batch.model(row) if ends or epoch in wanted else None
                # The epoch's loss was taken before its last step, which may be the one that broke.
                after = data.loss(model, i, function) if model is not None and ends else mean
                if not all(math.isfinite(v) and v <= ceilings[i] for v in (mean, after)):
                    who = "training" if count == 1 else f"model {i}"
                    why = f"{who} diverged in epoch {epoch} with lr={rates[i]:g}; try a smaller lr"
                    if not allow_divergence:
                        raise DivergenceError(why)
                    runs[i] = Run(np.array(history[i]), kept[i], why, None)
                    continue
                history[i].append(mean)
                if model is not None and epoch in wanted:
                    kept[i][epoch] = model
                if ends:
                    runs[i] = Run(np.array(history[i]), kept[i], None, model)
            if len(runs) == count:
                break
            if len(runs) + len(batch.members) > count:
                batch.keep([row for row, i in enumerate(batch.members) if i not in runs])
    return [runs[i] for i in range(count)]


def _alike(models: Iterable[nn.Module]) -> list[nn.Module]:
    if isinstance(models, nn.Sequential) or not isinstance(models, Iterable):
        raise TypeError("models must be a list of models; for one, use train")
    models = list(models)
    if not models:
        raise ValueError("models is empty")
    designs = []
    for model in models:
        _models.first_parameter("each of models", model)
        weights = [(p.shape, p.dtype, p.requires_grad) for p in model.parameters()]
        designs.append((repr(model), weights))
    if any(design != designs[0] for design in designs):
        raise ValueError("models must share one architecture; train each architecture separately")
    return models


def _each(name: str, value: Any, count: int) -> list[Any]:
    values = _checks.numeric(name, value)
    if values.shape not in ((), (count,)):
        raise ValueError(f"{name} must be one number, or one for each of {count} models")
    return np.broadcast_to(values, count).tolist()


def _shares(schedule: str, count: int) -> Iterator[float]:
    """The share of the learning rate that each of ``count`` steps takes."""
    for step in range(count):
        rise, fall = min(1, 20 * (step + 1) / count), (1 + math.cos(math.pi * step / count)) / 2
        cuts = (step >= 0.5 * count) + (step >= 0.85 * count)
        yield {"constant": 1.0, "cosine": rise * fall, "steps": 0.1**cuts}[schedule]
