"""Against nvdiffrast's stored results, and true gradients from 1,024 samples a pixel."""

import json

import numpy as np
from support import CONTEXT, dr, everywhere, floats, measure, numpy, on, torch

# Those of DRTK, the most accurate peer, for waves of 32 and 8 pixels.
PEER_ERRORS = {
    "coarse flat": (0.035, 0.165),
    "coarse smooth": (0.121, 0.195),
    "sub-pixel flat": (0.029, 0.149),
    "sub-pixel smooth": (0.237, 0.312),
    "intersecting flat": (0.300, 0.494),
    "intersecting smooth": (0.351, 0.509),
}


def stored_cases():
    stored = np.load(measure().HERE / "reference.npz")
    tables = "inputs", "outputs", "cotangents", "gradients"
    for name, case in json.loads(str(stored["manifest"])).items():
        yield name, case, *({k: stored[v] for k, v in case[table].items()} for table in tables)


def is_level(name):
    return name == "tex" or name.removeprefix("mip").isdigit()


def imbalance(inputs, outputs, cotangents, gradients):
    """Sampling is linear in the texels, so texels · their gradient must equal output · cotangent."""
    products = (np.vdot(np.float64(inputs[k]), it) for k, it in gradients.items() if is_level(k))
    return abs(sum(products) - np.vdot(np.float64(outputs["out"]), cotangents["out"]))


@everywhere
def test_conformance():
    """In six cases nvdiffrast lost some pixels' terms, so its texel gradients contradict its own
    output. There, ours must agree with that output, and everything else with what is stored."""
    script, device = measure(), torch.get_default_device()
    rows, contradictory = dict(script.conformance(dr, CONTEXT, device)), []
    for name, case, inputs, outputs, cotangents, gradients in stored_cases():
        if case["op"] != "texture" or imbalance(inputs, outputs, cotangents, gradients) < 1e-2:
            assert rows[name]["passed"], (name, rows[name])
            continue
        contradictory.append(name)
        tensors = script.upload(inputs, device)
        leaves = [tensors[k].requires_grad_() for k in gradients]
        out = script.call(dr, CONTEXT, "texture", tensors, case["options"])["out"]
        found = torch.autograd.grad(out, leaves, floats(cotangents["out"]))
        found = dict(zip(gradients, map(numpy, found), strict=True))
        assert rows[name]["output"] <= script.OUTPUT_ERROR
        assert imbalance(inputs, outputs, cotangents, found) < 1e-4
        for key in (key for key in gradients if not is_level(key)):
            assert script.relative_error(found[key], gradients[key]) <= script.GRADIENT_ERROR
    assert (len(rows), len(contradictory)) == (46, 6)


@on("cpu", "cuda")
def test_accuracy():
    rows = dict(measure().accuracy(dr, CONTEXT, torch.get_default_device()))
    for scene, limits in PEER_ERRORS.items():
        for wavelength, limit in zip((32, 8), limits, strict=True):
            assert rows[f"{scene} {wavelength}px"]["error"] <= limit, rows
    assert np.mean([row["error"] for row in rows.values()]) <= 0.12
