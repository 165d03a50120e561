"""Plays the same episodes with device="cuda" and on the CPU. Run as a script, because the simulator needs a
process of its own: `against_cpu.py WORLDS STEPS`."""

import sys

import numpy as np
from numba import cuda

import econ_envs

GTB = "gather_trade_build_v0"
BUSY = {"layout": {"rows": ["WS.W", ".WS.", "S..W"]}, "starting_coin": 9, "regrowth": {"probability": 0.5}}
CASES = [
    (GTB, BUSY | {"multi_action": True, "tax": {"period": 4}, "max_arrivals": 1, "vision": {"radius": 2}}),
    (GTB, BUSY | {"observation": "compact", "tax": {"model": "saez", "period": 1, "saez": {"memory": 10}}}),
    (GTB, BUSY | {"observation": "flat", "redistribution": True, "wealth_tax": {}, "government": {}}),
    (GTB, BUSY | {"multi_action": True, "tax": {"period": 2}, "saving": {"period": 2}}),
    *((name, {}) for name in econ_envs.scenarios_available()),
]


def assert_agree(device, host):
    if isinstance(host, dict | tuple):
        for name in host if isinstance(host, dict) else range(len(host)):
            assert_agree(device[name], host[name])
        return
    if not isinstance(device, np.ndarray):
        device = to_host(device)
    tolerance = {"float64": 1e-9, "float32": 1e-6}.get(host.dtype.name)
    if tolerance:
        np.testing.assert_allclose(device, host, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(device, host)


def to_host(array):
    if not hasattr(array, "__cuda_array_interface__") or "fake_driver" in sys.modules:
        return array.copy_to_host()
    import torch

    tensor = torch.as_tensor(array, device="cuda")
    assert tensor.data_ptr() == array.__cuda_array_interface__["data"][0], "torch made a copy"
    return tensor.cpu().numpy()


def compare(scenario, settings, n_worlds, steps):
    both = [
        econ_envs.make_batch(scenario, n_worlds, seed=1, device=device, **settings)
        for device in ("cuda", "cpu")
    ]

    def check(call):
        assert_agree(*map(call, both))

    check(lambda batch: batch.reset())
    for step in range(steps):
        actions = [batch.sample_actions() for batch in both]
        assert_agree(*actions)
        given = actions if step % 2 else [actions[1]] * 2  # from the device and from the host in turn
        assert_agree(*(batch.step(each) for batch, each in zip(both, given, strict=True)))
        if step == 2:
            check(lambda batch: batch.reset(worlds=[0]))
        if step == 3 and "max_arrivals" in settings:
            for batch in both:
                batch.set(labor_weight=0.5)
                batch.world(1).remove_agent("worker_2")
                batch.world(1).add_agent("worker")
        check(lambda batch: batch.reset(worlds=batch.done))
    check(lambda batch: batch.snapshot())
    check(lambda batch: batch.metrics())
    try:
        both[0].step({role: cuda.to_device(np.full_like(array, 999)) for role, array in actions[1].items()})
    except ValueError as error:
        assert "outside the action space" in str(error)
    else:
        raise AssertionError("an action outside the space was taken")


if __name__ == "__main__":
    for case in CASES:
        compare(*case, *map(int, sys.argv[1:]))
    print(len(CASES), "cases agree")
