"""Wrong arguments raise errors that name them, and bad geometry harms nothing else."""

import numpy as np
import pytest
from support import (
    CONTEXT,
    assert_near,
    dr,
    everywhere,
    floats,
    ints,
    on,
    step,
    step_inputs,
    torch,
    with_gradients,
)

POS, TRI = torch.zeros(2, 5, 4), torch.zeros(3, 3, dtype=torch.int32)
RAST, TEX, UV = torch.zeros(2, 4, 6, 4), torch.zeros(1, 8, 8, 3), torch.zeros(2, 4, 6, 2)
DRAWN = {"color": UV, "rast": RAST, "pos": POS, "tri": TRI}
VALID = {
    "rasterize": {
        "glctx": CONTEXT,
        "pos": POS[0],
        "tri": TRI,
        "resolution": np.array([4, 6]),
        "ranges": TRI[:, :2],
    },
    "interpolate": {"attr": POS, "rast": RAST, "tri": TRI, "rast_db": RAST, "diff_attrs": "all"},
    "texture": {"tex": TEX, "uv": UV, "uv_da": RAST},
    "antialias": DRAWN,
    "edge_gradients": DRAWN | {"pos": POS.clone().requires_grad_()},
}
MISTAKES = {
    "glctx": [None],
    "pos": [POS[..., :3], POS.double(), POS.half(), POS.numpy(), POS[None], POS.to("meta")],
    "tri": [TRI.long(), TRI[:, :2], TRI.flatten(), TRI.to("meta"), TRI[:1].expand(2**30, 3)],
    "resolution": [64, (0, 4), (4, 16385), (1, 2, 3)],
    "ranges": [None, TRI, TRI[:, :2].long(), TRI[:, :2] - 1],
    "attr": [torch.zeros(3, 5, 4), torch.zeros(5), POS.int()],
    "rast": [UV, RAST[0], RAST[:1, :1, :1].expand(8, 16384, 16384, 4)],
    "rast_db": [None, RAST[:1]],
    "diff_attrs": ["some", [4], [-5], 3, [0] * 65],
    "tex": [TEX[0], TEX[:, :0], TEX.expand(3, -1, -1, -1), TEX[:, :6], TEX.to_sparse()],
    "uv": [RAST, UV[0]],
    "uv_da": [UV],
    "color": [UV[:, :3], UV[0]],
}
OPTIONAL_MISTAKES = [
    ("texture", "mip_level_bias", UV),
    ("texture", "filter_mode", "cubic"),
    ("texture", "boundary_mode", "mirror"),
    ("texture", "max_mip_level", -1),
    ("texture", "mip", [TEX]),
    ("texture", "mip", TEX),
    ("texture", "mip", [TEX[:, :side, :side] for side in (4, 2, 1, 1)]),
    ("texture", "mip", dr.texture_construct_mip(TEX[:, :4])),
    ("antialias", "topology_hash", TRI),
    ("antialias", "topology_hash", dr.antialias_construct_topology_hash(TRI[:1])),
    ("edge_gradients", "pos", torch.zeros(3, 5, 4)),
]
EACH = [(call, name, it) for call in VALID for name in VALID[call] for it in MISTAKES[name]]


@pytest.mark.parametrize(("call", "name", "value"), EACH + OPTIONAL_MISTAKES)
def test_an_error_names_the_argument(call, name, value):
    getattr(dr, call)(**VALID[call])
    with pytest.raises((TypeError, ValueError), match=rf"\b{name}\b"):
        getattr(dr, call)(**VALID[call] | {name: value})


@on("cuda")
def test_devices_must_agree():
    with pytest.raises(ValueError, match="tri is on cpu"):
        dr.rasterize(CONTEXT, POS.cuda(), TRI, (4, 4))
    with pytest.raises(ValueError, match="ranges must be on the CPU"):
        dr.rasterize(CONTEXT, POS[0].cuda(), TRI.cuda(), (4, 4), TRI[:, :2].cuda())


def test_a_peeler_holds_its_context():
    context = dr.RasterizeCudaContext()
    with dr.DepthPeeler(context, POS, TRI, (4, 4)) as peeler:
        for call in (dr.rasterize, dr.DepthPeeler):
            with pytest.raises(RuntimeError, match="in use by a DepthPeeler"):
                call(context, POS, TRI, (4, 4))
    dr.rasterize(context, POS, TRI, (4, 4))
    with pytest.raises(RuntimeError, match="twice"), peeler:
        pass
    with pytest.raises(RuntimeError, match="inside"):
        peeler.rasterize_next_layer()


@everywhere
def test_triangles_that_cannot_be_drawn_change_nothing():
    pos, tri, uv, tex = step_inputs()
    count = len(uv)
    odd = floats(
        [[np.nan, 0, 0, 1], [0, np.inf, 0, 1], [0, 0, np.nan, 1], [0, 0, 0, np.nan], [0, 0, 0, 0]]
    )
    # Each shares an edge with a good triangle.
    thirds = [*range(count, count + len(odd)), count + len(odd), -1, 2**31 - 1, -(2**31)]
    bad = ints([[3 * k + 1, 3 * k, thirds[k % len(thirds)]] for k in range(len(tri))])
    image, grad_pos, grad_uv, grad_tex = with_gradients(
        step,
        torch.cat([pos, odd.expand(2, -1, -1)], 1),
        torch.cat([tri, bad]),
        torch.cat([uv, odd[:, :2]]),
        tex,
    )
    assert not grad_pos[:, count:].any() and not grad_uv[count:].any()
    found = image, grad_pos[:, :count], grad_uv[:count], grad_tex
    assert_near(found, with_gradients(step, pos, tri, uv, tex))


@everywhere
@pytest.mark.parametrize("seed", range(4))
def test_wild_meshes_give_finite_gradients(seed):
    """Triangles through the eye, behind it, huge, flat and repeated, which share edges at random."""
    rng = np.random.default_rng(seed)
    pos = rng.choice([-1, -0.5, 0, 0, 0.25, 1, 1], (6, 12, 4))
    pos[3:] *= 10.0 ** rng.choice([-30, -8, 0, 0, 0, 0, 8, 30], (3, 12, 1 if seed % 2 else 4))
    uv, tex = floats(rng.random((12, 2))), floats(rng.random((1, 8, 8, 3)))
    results = with_gradients(
        step, floats(pos), ints(rng.integers(0, 12, (25, 3))), uv, tex, size=(15, 16)
    )
    assert [bool(it.isfinite().all() and it.any()) for it in results] == [True] * 4


@everywhere
@pytest.mark.parametrize("lacking", ["triangles", "vertices", "views", "channels"])
def test_empty_tensors(lacking):
    pos, tri, uv, tex = step_inputs()
    pos, tri, uv, tex = {
        "triangles": (pos, tri[:0], uv, tex),
        "vertices": (pos[:, :0], tri, uv[:0], tex),
        "views": (pos[:0], tri, uv, tex),
        "channels": (pos, tri, uv, tex[..., :0]),
    }[lacking]
    results = with_gradients(step, pos, tri, uv, tex)
    assert results[0].shape == (len(pos), 24, 32, tex.shape[-1])
    assert not any(it.any() for it in results)


@everywhere
def test_ids_that_name_no_triangle_are_background():
    pos, tri, uv, _ = step_inputs()
    rast = torch.full((2, 1, 6, 4), 0.3)
    rast[..., 3] = floats([np.nan, -2, np.inf, len(tri) + 1, 1e30, 0.5])
    color = floats(np.arange(12).reshape(2, 1, 6, 1))
    image = dr.edge_gradients(dr.antialias(color, rast, pos.requires_grad_(), tri), rast, pos, tri)
    assert torch.equal(image, color) and not dr.interpolate(uv, rast, tri)[0].any()
    assert not torch.autograd.grad(image.sum(), pos)[0].any()


@everywhere
@pytest.mark.parametrize("boundary", ["wrap", "clamp", "zero", "cube"])
def test_coordinates_that_are_not_finite_sample_nothing(boundary):
    axes = 3 if boundary == "cube" else 2
    tex = torch.ones((1, 6, 4, 4, 1) if axes == 3 else (1, 4, 4, 1), requires_grad=True)
    rows = [
        [np.nan, 1, 0],
        [1, np.inf, 0],
        [0, 0, 0] if axes == 3 else [1, np.nan, 0],
        [3e38, -3e38, 1],
    ]
    uv = floats([[rows]])[..., :axes].requires_grad_()
    uv_da = floats([np.nan, 0, 1, np.inf])[:, None].expand(1, 1, 4, 2 * axes).requires_grad_()
    out = dr.texture(tex, uv, uv_da, boundary_mode=boundary)
    assert out.flatten().tolist() == [0, 0, 0, boundary != "zero"]
    assert all(it.isfinite().all() for it in torch.autograd.grad(out.sum(), (tex, uv, uv_da)))
