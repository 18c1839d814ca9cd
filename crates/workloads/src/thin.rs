//! Points and lines. Each set is the same on every run.

use fastrand::Rng;
use glam::{DAffine3, Vec3};
use rastrum_core::{Error, Instance, Primitive, Result, Scene, Topology, megabytes};
use rayon::prelude::*;

const MAX_POINTS: u64 = 1 << 30;
const MAX_LINES: u64 = 1 << 24;

/// `count` points of a height field, as an airborne scanner takes them: in sweeps along x that go
/// to and fro. Each is out of place by up to two steps along every axis.
pub(crate) fn scan(count: u32, height: f32) -> Result<Scene> {
    Error::check_limit("the number of points", count.into(), MAX_POINTS)?;
    if count == 0 || !height.is_finite() {
        let fault = format!("a scan needs a point and a finite height, not {count} and {height}");
        return Err(Error::Invalid(fault));
    }
    let mut cloud = Primitive::triangles(Vec::new(), Vec::new());
    cloud.topology = Topology::Points;
    let length = count as usize;
    let reserved = cloud.positions.try_reserve_exact(length);
    reserved.and_then(|()| cloud.indices.try_reserve_exact(length)).map_err(|_| {
        let needed = megabytes(16 * u64::from(count));
        Error::Invalid(format!("{count} points take {needed}, more than the system grants"))
    })?;
    let sweep_points = count.isqrt();
    let step = 2.0 / sweep_points as f32;
    let point = |index: u32| {
        let (sweep, mut rng) = (index / sweep_points, Rng::with_seed(index.into()));
        let mut error = || (rng.f32() - 0.5) * 4.0 * step;
        let along = (index % sweep_points) as f32 * step - 1.0;
        let x = if sweep % 2 == 0 { along } else { -along } + error();
        let z = (sweep as f32 + 0.5 * along + 0.5) * step - 1.0 + error();
        Vec3::new(x, height * (20.0 * x).sin() * (17.0 * z).cos() + error(), z)
    };
    cloud.positions.par_extend((0..count).into_par_iter().map(point));
    cloud.indices.par_extend((0..count).into_par_iter());
    Ok(Scene::from_primitive(cloud))
}

/// Adds one draw of `count` lines, along an edge each of triangles that are spread evenly over the
/// scene's.
pub(crate) fn add_edges(scene: &mut Scene, count: u32) -> Result<()> {
    Error::check_limit("the number of lines", count.into(), MAX_LINES)?;
    let triangles = scene.triangle_count();
    if count == 0 || u64::from(count) > triangles {
        let fault =
            format!("lines must be from 1 to the mesh's {triangles} triangles, not {count}");
        return Err(Error::Invalid(fault));
    }
    let mut wanted = (0..u64::from(count)).map(|at| at * triangles / u64::from(count)).peekable();
    let (mut ends, mut before) = (Vec::new(), 0);
    for instance in &scene.instances {
        let parts = instance.primitives.clone().map(|index| &scene.primitives[index as usize]);
        for part in parts.filter(|part| part.topology == Topology::Triangles) {
            let end = before + part.element_count() as u64;
            while let Some(triangle) = wanted.next_if(|&triangle| triangle < end) {
                let edge = &part.indices[3 * (triangle - before) as usize..][..2];
                let edge = edge.iter().map(|&index| part.positions[index as usize].as_dvec3());
                ends.extend(
                    edge.map(|at| instance.world_from_model.transform_point3(at).as_vec3()),
                );
            }
            before = end;
        }
    }
    let mut lines = Primitive::triangles(ends, (0..2 * count).collect());
    lines.topology = Topology::Lines;
    let index = scene.primitives.len() as u32;
    scene.primitives.push(lines);
    scene.instances.push(Instance::new(index..index + 1, DAffine3::IDENTITY));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::meshes::rocks;

    #[test]
    fn a_scan_follows_its_surface_in_small_steps() {
        let scene = scan(40_000, 0.05).unwrap();
        scene.validate().unwrap();
        let points = &scene.primitives[0].positions;
        assert_eq!((points.len(), scene.primitives[0].element_count()), (40_000, 40_000));
        let error = |at: &Vec3| at.y - 0.05 * (20.0 * at.x).sin() * (17.0 * at.z).cos();
        assert!(points.iter().all(|at| error(at).abs() <= 0.0201));
        assert!(points.windows(2).all(|pair| pair[0].distance(pair[1]) < 0.12));
        assert!(points[0].z < -0.97 && points[39_999].z > 0.97);
        assert!(scan(0, 0.05).is_err() && scan(u32::MAX, 0.05).is_err());
    }

    #[test]
    fn lines_are_spread_over_the_instances() {
        let mut scene = rocks(4).unwrap();
        assert!(add_edges(&mut scene, 1000).is_err());
        add_edges(&mut scene, 40).unwrap();
        scene.validate().unwrap();
        let lines = &scene.primitives[4];
        assert_eq!((lines.topology, lines.element_count()), (Topology::Lines, 40));
        for rock in &scene.instances[..4] {
            let centre = rock.world_from_model.translation.as_vec3();
            assert!(lines.positions.iter().any(|end| end.distance(centre) < 0.7));
        }
    }
}
