//! Rules 1 to 3: from a model's positions to snapped vertices.

use std::array;

use glam::{DAffine3, DMat4, Vec3};
use rastrum_core::Size;

/// A snapped vertex: sub-pixels and depth.
#[derive(Clone, Copy, Debug)]
pub struct Vertex {
    pub x: i64,
    pub y: i64,
    pub z: f32,
}

type Clip = [f32; 4];

/// The rows of `M` in rule 1.
pub fn clip_from_model(clip_from_world: DMat4, world_from_model: DAffine3) -> [[f32; 4]; 4] {
    let columns = world_from_model.to_cols_array_2d();
    array::from_fn(|row| {
        let a = clip_from_world.row(row);
        array::from_fn(|column| {
            let (b, t) = (columns[column], if column == 3 { a[3] } else { 0.0 });
            a[0].mul_add(b[0], a[1].mul_add(b[1], a[2].mul_add(b[2], t))) as f32
        })
    })
}

pub fn transform(matrix: [[f32; 4]; 4], Vec3 { x, y, z }: Vec3) -> Clip {
    matrix.map(|row| row[0].mul_add(x, row[1].mul_add(y, row[2].mul_add(z, row[3]))))
}

/// Rule 2: what is left of a triangle, and whether it went through the clipper.
pub fn clip(corners: [Clip; 3], size: Size) -> (Vec<[Clip; 3]>, bool) {
    let [gx, gy] = [size.width, size.height].map(|side| 32768.0 / side as f32);
    if !corners.as_flattened().iter().all(|value| value.is_finite()) {
        return (Vec::new(), false);
    }
    if corners.iter().all(|&[x, y, z, w]| z <= w && x.abs() <= gx * w && y.abs() <= gy * w) {
        return (vec![corners], false);
    }
    let outside = corners.map(|[x, y, z, w]| [x > w, x < -w, y > w, y < -w, z > w, z < 0.0]);
    if (0..6).any(|side| outside.iter().all(|corner| corner[side])) {
        return (Vec::new(), false);
    }

    let (gx, gy) = (f64::from(gx), f64::from(gy));
    let mut polygon = corners.map(|corner| corner.map(f64::from)).to_vec();
    polygon = cut(&polygon, |[_, _, z, w]| w - z);
    polygon = cut(&polygon, |[x, _, _, w]| gx.mul_add(w, x));
    polygon = cut(&polygon, |[x, _, _, w]| gx.mul_add(w, -x));
    polygon = cut(&polygon, |[_, y, _, w]| gy.mul_add(w, y));
    polygon = cut(&polygon, |[_, y, _, w]| gy.mul_add(w, -y));
    let rounded = |index: usize| polygon[index].map(|value| value as f32);
    ((2..polygon.len()).map(|last| [0, last - 1, last].map(rounded)).collect(), true)
}

fn cut(polygon: &[[f64; 4]], distance: impl Fn([f64; 4]) -> f64) -> Vec<[f64; 4]> {
    let mut result = Vec::new();
    for (index, &a) in polygon.iter().enumerate() {
        let b = polygon[(index + 1) % polygon.len()];
        let (keeps_a, keeps_b) = (distance(a) >= 0.0, distance(b) >= 0.0);
        if keeps_a {
            result.push(a);
        }
        if keeps_a != keeps_b {
            let (kept, cut) = if keeps_a { (a, b) } else { (b, a) };
            let t = distance(kept) / (distance(kept) - distance(cut));
            result.push(array::from_fn(|axis| t.mul_add(cut[axis] - kept[axis], kept[axis])));
        }
    }
    result.truncate(8);
    result
}

/// Rule 3. `None` drops the triangle.
pub fn project([x, y, z, w]: Clip, size: Size, is_clipped: bool) -> Option<Vertex> {
    let [hx, hy] = [size.width, size.height].map(|side| 128.0 * side as f32);
    let r = 1.0 / w;
    let snap = |value: f32, centre: f32| {
        let (rounded, centre) = (value.round_ties_even() as i64, centre as i64);
        if is_clipped { rounded.clamp(centre - (1 << 22), centre + (1 << 22)) } else { rounded }
    };
    let (x, y) = (snap(x * r * hx + hx, hx), snap(hy - y * r * hy, hy));
    let z = z * r;
    (f64::from(w) >= 2f64.powi(-100) && f64::from(z) >= -2f64.powi(60)).then_some(Vertex {
        x,
        y,
        z,
    })
}
