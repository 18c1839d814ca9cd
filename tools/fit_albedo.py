"""Integrates the lobes of docs/reference/shading.md, and prints crates/core/src/shading/albedo_fits.rs.

    python3 tools/fit_albedo.py > crates/core/src/shading/albedo_fits.rs

The furnace tests integrate the shaders themselves, and fail if a lobe and its fit disagree.
"""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

MIN_ROUGHNESS = 0.06
SHEEN_COLUMNS, SHEEN_ROWS = 40, 24


def unit_square(side: int) -> list[Array]:
    """Midpoints of a grid, whose first coordinate is squared, and the weight of each."""
    x, y = np.meshgrid(*2 * [(np.arange(side) + 0.5) / side])
    return [x * x, y, 2 * x / side**2]


def ggx(nv: float, alpha: float) -> tuple[float, float]:
    """The albedo of single scattering, and its mean of Schlick's weight.

    Visible normals are sampled from a spherical cap, after Dupuy and Benyoub (2023).
    """
    height, turn, weight = unit_square(96)
    view = np.array([np.sqrt(1 - nv * nv), 0, nv])
    stretched = view * [alpha, alpha, 1] / np.hypot(alpha * view[0], nv)
    z = height * (1 + stretched[2]) - stretched[2]
    radius = np.sqrt(1 - z * z)
    cap = np.dstack([radius * np.cos(np.pi * turn), radius * np.sin(np.pi * turn), z])
    half = (cap + stretched) * [alpha, alpha, 1]
    half /= np.linalg.norm(half, axis=2, keepdims=True)
    vh = half @ view
    nl = np.maximum(2 * vh * half[..., 2] - nv, 0)
    root_v, root_l = (np.sqrt(c * c * (1 - alpha**2) + alpha**2) for c in (nv, nl))
    escaping = weight * nl * (nv + root_v) / (nl * root_v + nv * root_l)
    return escaping.sum(), (escaping * (1 - vh) ** 5).sum() / escaping.sum()


def sheen(nv: float, alpha: float) -> float:
    """The albedo of the sheen of Conty and Kulla (2017)."""
    rough = np.array([21.5473, 3.82987, 0.19823, -1.97760, -4.32054])
    smooth = np.array([25.3245, 3.32435, 0.16801, -1.27393, -4.85967])
    a, b, c, d, e = rough + (smooth - rough) * (1 - alpha) ** 2

    def shadowing(cosine: Array) -> Array:
        near, middle = (
            a / (1 + b * x**c) + d * x + e for x in (np.minimum(cosine, 1 - cosine), 0.5)
        )
        return np.asarray(np.exp(np.where(cosine < 0.5, near, 2 * middle - near)))

    nl, turn, weight = unit_square(128)
    vl = np.sqrt((1 - nv * nv) * (1 - nl * nl)) * np.cos(np.pi * turn) + nv * nl
    sine2 = np.maximum(1 - (nv + nl) ** 2 / (2 + 2 * vl), 0)
    hidden = 4 * nv * (1 + shadowing(np.array(nv)) + shadowing(nl))
    return float((weight * (2 + 1 / alpha) * sine2 ** (0.5 / alpha) / hidden).sum())


def minimax(x: Array, y: Array, values: Array, weights: Array, shape: tuple[int, int]) -> Array:
    """The coefficients of x^row * y^column with the least greatest weighted error, by Lawson's method."""
    terms = np.polynomial.polynomial.polyvander2d(x, y, [shape[0] - 1, shape[1] - 1])
    emphasis = np.ones_like(values)
    for _ in range(300):
        scale = weights * np.sqrt(emphasis)
        found = np.linalg.lstsq(terms * scale[:, None], values * scale, rcond=None)[0]
        errors = np.abs(terms @ found - values) * weights
        emphasis *= errors / errors.max() + 0.2
        emphasis /= emphasis.mean()
    return np.reshape(found, shape)


def declare(name: str, doc: str, values: Array, digits: int) -> None:
    rows, columns = values.shape
    print(f"\n/// {doc}\n#[rustfmt::skip]\npub static {name}: [[f32; {columns}]; {rows}] = [")
    for row in values:
        print("    [" + ", ".join(f"{value:.{digits}f}" for value in row) + "],")
    print("];")


def main() -> None:
    grid = np.meshgrid(np.linspace(0.1, 1, 40) ** 2, np.linspace(MIN_ROUGHNESS, 1, 32))
    nv, roughness = (axis.ravel() for axis in grid)
    alpha = roughness**2
    albedo, edge = np.array([ggx(*pair) for pair in zip(nv, alpha, strict=True)]).T
    s = alpha / (nv + alpha)
    print(
        "//! The directional albedo of the lobes in `docs/reference/shading.md`, from `tools/fit_albedo.py`."
    )
    print("//!\n//! With `nv` the view's cosine, `s` is `alpha / (nv + alpha)`.")
    print("#![allow(clippy::approx_constant)]")
    loss = minimax(s, alpha, (1 - albedo) / s, s / albedo, (4, 4))
    doc = "What one bounce on GGX loses, over `s`: the coefficients of `s^row * alpha^column`."
    declare("GGX_LOSS", doc, loss, 5)
    root = minimax(s, roughness, edge**0.2 - 1 + nv, 5 * edge**0.8 * albedo + 0.01, (3, 4))
    doc = "The fifth root of its mean Schlick weight, less `1 - nv`: those of `s^row * roughness^column`."
    declare("GGX_EDGE", doc, root, 5)
    cosines = np.maximum(np.linspace(0, 1, SHEEN_COLUMNS) ** 2, 1e-4)
    alphas = np.linspace(np.sqrt(MIN_ROUGHNESS), 1, SHEEN_ROWS) ** 4
    table = np.array([[sheen(cosine, each) for cosine in cosines] for each in alphas])
    doc = "Sheen's albedo. Rows step evenly through `sqrt(roughness)`, and columns through `sqrt(nv)`."
    declare("SHEEN_ALBEDO", doc, table, 3)


if __name__ == "__main__":
    main()
