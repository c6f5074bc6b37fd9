import inspect
import math

import numpy as np
import pytest
import torch
from modules import Custom
from torch import nn

from genbound_lib import networks, training
from genbound_lib.training import DivergenceError, train, train_many

X = np.random.default_rng(0).normal(size=(30, 4))
SIGNS, CLASSES = np.where(X[:, 0] > 0, 1, -1), X[:, :3].argmax(axis=1)
# Whichever accelerators this machine has are tested against its CPU.
ACCELERATORS = [
    *["cuda"] * torch.cuda.is_available(),
    *["mps"] * torch.backends.mps.is_available(),
]


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv("GENBOUND_DEVICE", "cpu")


def net(seed=0, outputs=1):
    return networks.mlp([4, 6, outputs], seed=seed).double()


def weights(model):
    return torch.cat([value.flatten() for value in model.state_dict().values()]).numpy()


@pytest.mark.parametrize(
    ("options", "optimizer"),
    [
        ({"optimizer": "sgd"}, torch.optim.SGD),
        ({"optimizer": "sgd", "momentum": 0.9, "weight_decay": 0.1}, torch.optim.SGD),
        ({}, torch.optim.Adam),
        ({"weight_decay": 0.1}, torch.optim.Adam),
    ],
)
@pytest.mark.parametrize(
    ("loss", "y", "outputs", "criterion"),
    [
        ("logistic", SIGNS, 1, lambda f, y: nn.functional.soft_margin_loss(f[:, 0], y.double())),
        ("squared", X[:, 1:2], 1, nn.functional.mse_loss),
        ("cross_entropy", CLASSES, 3, nn.functional.cross_entropy),
    ],
)
def test_it_agrees_with_a_plain_torch_loop(options, optimizer, loss, y, outputs, criterion):
    model, rng, losses = net(outputs=outputs), np.random.default_rng(5), []
    run = train(model, X, y, epochs=4, lr=0.05, batch_size=8, loss=loss, seed=5, **options)
    stepper = optimizer(
        model.parameters(), lr=0.05, **{k: v for k, v in options.items() if k != "optimizer"}
    )
    for _ in range(4):
        for rows in np.split(rng.permutation(30), [8, 16, 24]):
            stepper.zero_grad()
            value = criterion(model(torch.tensor(X[rows])), torch.tensor(y[rows]))
            value.backward()
            stepper.step()
            losses.append(value.item() * len(rows) / 30)
    assert weights(run.model) == pytest.approx(weights(model), abs=1e-10)
    assert run.losses == pytest.approx(np.reshape(losses, (4, 4)).sum(axis=1))


def test_the_schedules():
    """With a constant gradient of 1, each step of SGD is as long as its rate."""
    model, options = nn.Linear(1, 1, bias=False).double(), {"optimizer": "sgd", "lr": 0.1}
    options |= {"loss": lambda f, y: f.mean(), "schedule": "cosine", "snapshots": range(101)}
    run = train(model, [[1.0]], [0], epochs=100, **options)
    rates = -np.diff([one.weight.item() for one in run.snapshots.values()])
    assert rates[[0, 50]] == pytest.approx([0.02, 0.05]) and rates.argmax() == 4
    assert 0 < rates[-1] < 1e-4
    run = train(model, [[1.0]], [0], epochs=100, **options | {"schedule": "steps"})
    rates = -np.diff([one.weight.item() for one in run.snapshots.values()])
    assert rates == pytest.approx([0.1] * 50 + [0.01] * 35 + [0.001] * 15)


@pytest.mark.parametrize("batch_size", [None, 7])
@pytest.mark.parametrize("separate", [False, True])
def test_fifty_networks_in_a_batch_agree_with_a_loop(batch_size, separate):
    models, rates = [net(seed) for seed in range(50)], np.geomspace(0.003, 0.1, 50)
    xs = [X + 0.01 * i * separate for i in range(50)]
    options = {"epochs": 12, "batch_size": batch_size, "stop_loss": 0.45, "snapshots": [0, 2]}
    data = (xs, [SIGNS] * 50) if separate else (X, SIGNS)
    together = train_many(models, *data, lr=rates, seed=3, separate_data=separate, **options)
    assert len({run.epochs for run in together}) > 3  # so networks did leave the batch early
    for i, run in enumerate(together):
        alone = train(models[i], xs[i], SIGNS, lr=rates[i], seed=3 + i, **options)
        assert run.losses == pytest.approx(alone.losses)
        assert weights(run.model) == pytest.approx(weights(alone.model), abs=1e-9)
        assert run.snapshots.keys() == alone.snapshots.keys()


def test_each_network_may_have_a_weight_decay_of_its_own():
    decays, options = [0, 0.3, 0.01], {"epochs": 40, "lr": 0.05, "stop_loss": 0.2}
    together = train_many([net()] * 3, X, SIGNS, weight_decay=decays, **options)
    assert together[0].epochs < together[1].epochs  # so the first left the batch
    for run, decay in zip(together, decays, strict=True):
        alone = train(net(), X, SIGNS, weight_decay=decay, **options)
        assert weights(run.model) == pytest.approx(weights(alone.model), abs=1e-9)


@pytest.mark.parametrize("count", [1, 3])
def test_a_buffer_that_the_model_assigns_is_kept(count):
    def centre_by_a_running_mean(self, x):
        if self.training:
            self.mean = (self.mean + x.mean(dim=0)) / 2
        return self.net(x - self.mean)

    model = Custom(centre_by_a_running_mean, net=net())
    model.register_buffer("mean", torch.zeros(4, dtype=torch.float64))
    run = train_many([model] * count, X + 5, SIGNS, epochs=3, lr=0.1, optimizer="sgd")[-1]
    assert run.model.mean.numpy() == pytest.approx(7 / 8 * (X + 5).mean(axis=0))
    stepper = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(3):
        stepper.zero_grad()
        scores = model(torch.tensor(X + 5))[:, 0]
        nn.functional.soft_margin_loss(scores, torch.tensor(SIGNS).double()).backward()
        stepper.step()
    assert weights(run.model) == pytest.approx(weights(model), abs=1e-10)


@pytest.mark.parametrize("count", [1, 3])
def test_a_model_may_clear_a_buffer(count):
    def forget(self, x):
        self.cache = None
        return self.net(x)

    model = Custom(forget, net=net())
    model.register_buffer("cache", torch.zeros(4))
    run = train_many([model] * count, X, SIGNS, epochs=3, lr=0.1)[-1]
    assert run.losses == pytest.approx(train(net(), X, SIGNS, epochs=3, lr=0.1).losses)


def test_snapshots_and_stopping():
    run = train(net(), X, SIGNS, epochs=500, lr=0.05, stop_loss=0.1, snapshots=[0, 3, 500])
    assert run.losses[-1] <= 0.1 < run.losses[-2] and list(run.snapshots) == [0, 3]
    assert np.array_equal(weights(run.snapshots[0]), weights(net()))
    shorter = train(net(), X, SIGNS, epochs=3, lr=0.05)
    assert np.array_equal(weights(run.snapshots[3]), weights(shorter.model))


@pytest.mark.parametrize("count", [1, 3])
def test_any_model_is_seeded_and_nothing_of_the_callers_changes(count):
    model = nn.Sequential(
        nn.Unflatten(1, (1, 4)), nn.Conv1d(1, 2, 2), nn.Flatten(), nn.BatchNorm1d(6),
        nn.Dropout(0.5), nn.Linear(6, 1),
    ).eval()  # fmt: skip
    model[1].requires_grad_(False)
    before, state = weights(model), torch.get_rng_state()
    with torch.no_grad():
        first, again, other = (
            train_many([model] * count, X, SIGNS, epochs=3, lr=0.1, seed=seed)[-1].model
            for seed in (0, 0, 1)
        )
    assert np.array_equal(weights(first), weights(again))
    assert not np.array_equal(weights(first), weights(other))
    assert torch.equal(first[1].weight, model[1].weight) and first[3].running_mean.any()
    assert np.array_equal(weights(model), before) and not model.training
    assert torch.equal(torch.get_rng_state(), state)


def test_a_loss_of_ones_own_and_tensors():
    x, y = torch.tensor(X, requires_grad=True), torch.tensor(SIGNS)
    own = train(net(), x, y, epochs=5, lr=0.1, loss=lambda f, y: ((f - y) ** 2).mean())
    assert own.losses == pytest.approx(
        train(net(), X, SIGNS, epochs=5, lr=0.1, loss="squared").losses
    )


DESCENT = {"loss": "squared", "optimizer": "sgd"}


@pytest.mark.parametrize(("lr", "epochs"), [(5, 50), (1e6, 1), (1e300, 1)])
def test_divergence_is_an_error_even_on_the_last_step(lr, epochs):
    with pytest.raises(DivergenceError, match=r"diverged in epoch \d+ with lr="):
        train(net(), X, SIGNS, epochs=epochs, lr=lr, **DESCENT)


def test_one_divergent_network_is_reported_and_spoils_no_other():
    bad, good = train_many(
        [net(), net()], X, SIGNS, epochs=50, lr=[5, 0.05], allow_divergence=True, **DESCENT
    )
    assert "model 0 diverged" in bad.divergence and np.isfinite(bad.losses).all()
    with pytest.raises(DivergenceError, match="lr=5"):
        _ = bad.model
    alone = train(net(), X, SIGNS, epochs=50, lr=0.05, **DESCENT)
    assert good.divergence is None and good.losses == pytest.approx(alone.losses)


def test_progress_is_shown_only_on_request(capsys):
    for progress in (False, True):
        train(net(), X, SIGNS, epochs=2, lr=0.1, progress=progress)
        assert ("training" in capsys.readouterr().err) == progress


@pytest.mark.parametrize("device", ["cpu", *ACCELERATORS])
def test_a_device_gives_the_cpus_result_and_returns_the_model_where_it_was(device):
    models = [net(seed).float() for seed in range(3)]
    options = {"epochs": 5, "lr": 0.01, "batch_size": 8}
    for run, alone in zip(
        train_many(models, X, SIGNS, device=device, **options),
        [train(model, X, SIGNS, seed=i, **options) for i, model in enumerate(models)],
        strict=True,
    ):
        assert weights(run.model) == pytest.approx(weights(alone.model), abs=1e-4)


@pytest.mark.parametrize(("cuda", "mps", "best"), [(1, 1, "cuda"), (0, 1, "cpu"), (0, 0, "cpu")])
def test_the_choice_of_device(monkeypatch, cuda, mps, best):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert training.choose_device().type == "cpu"
    monkeypatch.setenv("GENBOUND_DEVICE", "cuda:1")
    with pytest.raises(ValueError, match="GENBOUND_DEVICE is 'cuda:1', which this computer"):
        training.choose_device()
    monkeypatch.delenv("GENBOUND_DEVICE")
    assert training.choose_device().type == best


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"models": []}, "models is empty"),
        ({"models": net()}, "list of models"),
        ({"models": [net(), net(outputs=2)]}, "one architecture"),
        ({"models": [nn.ReLU()]}, "no parameters"),
        ({"x": X[:, :3]}, r"x has examples of shape \(3,\)"),
        ({"x": X * math.nan}, "x holds NaN"),
        ({"x": []}, "x is empty"),
        ({"y": SIGNS[:5]}, "y has 5 labels, but x has 30"),
        ({"y": SIGNS > 0}, "y must hold only"),
        ({"y": X, "loss": "squared"}, "y has shape"),
        ({"loss": "cross_entropy"}, "an output for each class"),
        ({"models": [net(outputs=2)], "y": CLASSES, "loss": "cross_entropy"}, "from 0 to 1"),
        ({"loss": "hinge"}, "loss must be one of"),
        ({"loss": lambda f, y: f - y}, "loss must return one number"),
        ({"lr": 0}, "lr"),
        ({"lr": [0.1, 0.2, 0.3]}, "lr must be one number, or one for each"),
        ({"epochs": 0}, "epochs"),
        ({"batch_size": 0}, "batch_size"),
        ({"snapshots": [9]}, "snapshots"),
        ({"momentum": 0.9}, "momentum"),
        ({"separate_data": True}, "x must hold one data set for each"),
        ({"device": "tpu"}, "device"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_input_is_named(change, message):
    good = {"models": [net(), net()], "x": X, "y": SIGNS, "epochs": 1, "lr": 0.1}
    with pytest.raises((TypeError, ValueError), match=message):
        train_many(**good | change)


def test_mlp_depends_on_its_seed_alone():
    state = torch.get_rng_state()
    first, again, other = (weights(networks.mlp([400, 50], seed=s, bias=False)) for s in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert (np.abs(first).max(), first.std()) == pytest.approx((0.05, 0.05 / 3**0.5), rel=0.02)
    assert torch.equal(torch.get_rng_state(), state)


def test_predict_and_error():
    line = nn.Sequential(nn.Dropout(0.9), nn.Linear(1, 1, bias=False))
    nn.init.ones_(line[1].weight)
    many = np.arange(-5000, 5000)[:, None]
    assert np.array_equal(networks.predict(line, many), many[:, 0]) and line.training
    assert networks.error(line, [[-1], [0], [1], [2]], [-1, 1, 1, -1]) == 0.5
    three = net(outputs=3)
    assert networks.error(three, X, networks.predict(three, X).argmax(axis=1)) == 0
    with pytest.raises(ValueError, match="y must hold only"):
        networks.error(line, [[1]], [2])


def test_a_model_that_keeps_an_activation_trains_and_is_scored_on_labels_0_and_1():
    class Keeps(nn.Linear):
        def forward(self, x):
            self.last = super().forward(x)
            return self.last

    model, x = Keeps(1, 1), torch.tensor([[-1.0], [1.0]])
    model(x)
    trained = training.train(model, x, [-1, 1], epochs=100, lr=0.1).model
    assert networks.error(model, x, [0, 1]) == networks.error(model, x, [-1, 1])
    assert networks.error(trained, x, [0, 1]) == 0


def test_a_models_penalty_is_added_to_its_loss_or_handed_to_it():
    x, y = np.eye(3), np.ones(3)
    plain = networks.mlp([3, 1], seed=0)
    ridge = Custom(
        lambda m, x: (m.net(x), sum(p.square().sum() for p in m.parameters()) / 4), net=plain
    )
    options = {"epochs": 20, "lr": 0.1, "optimizer": "sgd"}

    def doubled(scores, y, penalty):
        return (scores - y).square().mean() + 2 * penalty

    for loss, decay in [("squared", 0.5), (doubled, 1)]:
        runs = training.train_many([ridge, ridge], x, y, loss=loss, **options)
        expected = training.train(plain, x, y, loss="squared", weight_decay=decay, **options)
        assert weights(runs[1].model) == pytest.approx(weights(expected.model), abs=1e-6)


def test_train_shows_every_option_of_train_many_with_its_default():
    one, many = (inspect.signature(f).parameters for f in (training.train, training.train_many))
    options = many.keys() - {"models", "separate_data"}
    assert {name: one[name].default for name in options} == {
        name: many[name].default for name in options
    }
