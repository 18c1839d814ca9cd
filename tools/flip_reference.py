"""Prints NVIDIA's mean FLIP for the three pairs in crates/image/src/compare/tests.rs.

Needs `pip install flip-evaluator numpy`.
"""

import flip_evaluator
import numpy as np


def main() -> None:
    y, x = np.mgrid[:210, :230]
    ramp = np.dstack([x, y, (x + y) // 2])
    noise = np.dstack([x + (x * y) % 23, y + (x * x + y) % 17, (x + y) // 2])
    tint = np.where((x > y)[..., None], np.dstack([x, y // 2, 0 * x + 200]), ramp)
    squares, shifted = (
        np.dstack([(u // 9 + y // 7) % 2 * 255, 0 * u + 90, u // 5 % 2 * 200]) for u in (x, x + 1)
    )
    for pair in [(ramp, noise), (squares, shifted), (ramp, tint)]:
        a, b = (picture.astype(np.float32) / 255 for picture in pair)
        _, mean, _ = flip_evaluator.evaluate(a, b, "LDR")
        print(f"{mean:.6f}")


if __name__ == "__main__":
    main()
