import numpy as np
import pytest

from edge.networks import Network
from edge.packs.pack import Pack, write_pack

torch = pytest.importorskip("torch", reason="needs the `train` extra")

from training.networks.export import quantise, restore  # noqa: E402
from training.networks.fit import CHECKPOINT_STEPS, Schedule, fit  # noqa: E402
from training.networks.model import ConvNet, Layer, stage, stem  # noqa: E402

PLAN = [stem(16), *stage(16, 1), Layer(16, kernel=2, padding=0)]
SAMPLES = np.random.default_rng(0).integers(0, 128, (256, 8, 8), np.uint8)


def trained(checkpoint, steps, interrupt_after=None):
    network, calls = ConvNet(PLAN), []

    def loss_of_batch(rng):
        if len(calls) == interrupt_after:
            raise KeyboardInterrupt
        calls.append(1)
        pixels = torch.from_numpy(SAMPLES[rng.integers(len(SAMPLES), size=16)])
        return (network(pixels).flatten(1) - pixels.flatten(1)[:, ::4] / 64).square().mean()

    fit(network, loss_of_batch, Schedule(steps), checkpoint)
    return network


def outputs(network):
    return network(torch.from_numpy(SAMPLES)).flatten(1).detach().numpy()


def test_an_interrupted_run_ends_with_the_same_weights(tmp_path):
    steps = CHECKPOINT_STEPS + 20
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "broken.pt", steps, interrupt_after=steps - 10)
    resumed = trained(tmp_path / "broken.pt", steps, interrupt_after=21)
    assert np.array_equal(outputs(resumed), outputs(trained(tmp_path / "whole.pt", steps)))


def test_the_kernel_and_a_restored_network_compute_what_was_trained(tmp_path):
    network = trained(tmp_path / "net.pt", 100)
    write_pack(tmp_path / "pack", {}, quantise(network, "net", SAMPLES, 0.5))
    pack, expected = Pack.load(tmp_path / "pack"), outputs(network)
    kernel, restored = Network(pack, "net", 8, 8), ConvNet(PLAN, seed=1)
    restore(restored, pack, "net", SAMPLES, 0.5)
    results = []
    for sample in SAMPLES:
        kernel.input[:] = sample
        results.append(2 * kernel.run().ravel())
    for result in np.array(results), outputs(restored), outputs(restored.train()):
        assert np.abs(result - expected).mean() < 0.04 * expected.std()
