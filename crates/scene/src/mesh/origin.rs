//! Keeps the precision of meshes that lie far from the origin.

use glam::{DVec3, Vec3};

/// A mesh is moved when it lies this many times its own spread from the origin.
const FAR_RATIO: f64 = 64.0;
const SAMPLES: usize = 255;

/// Rounds `count` points to f32 relative to an origin near them, which is returned too. It is zero for
/// all but far-off meshes.
pub fn recentre(count: usize, point: impl Fn(usize) -> DVec3) -> (Vec<Vec3>, DVec3) {
    let origin = local_origin((0..count).step_by(count / SAMPLES + 1).map(&point));
    ((0..count).map(|index| (point(index) - origin).as_vec3()).collect(), origin)
}

/// The origin for a mesh of which these are some points. Medians decide, because scans hold stray
/// points at zero.
pub fn local_origin(samples: impl Iterator<Item = DVec3>) -> DVec3 {
    let samples: Vec<DVec3> = samples.filter(|point| point.is_finite()).collect();
    if samples.is_empty() {
        return DVec3::ZERO;
    }
    let quantile = |fraction: f64, measure: &dyn Fn(&DVec3) -> f64| {
        let mut values: Vec<f64> = samples.iter().map(measure).collect();
        let rank = (fraction * values.len() as f64) as usize;
        *values.select_nth_unstable_by(rank, f64::total_cmp).1
    };
    let centre = DVec3::from([0, 1, 2].map(|axis| quantile(0.5, &|point| point[axis])));
    let spread = quantile(0.7, &|point| (*point - centre).abs().max_element());
    if centre.abs().max_element() > FAR_RATIO * spread { centre } else { DVec3::ZERO }
}
