//! A scene's triangles and textures, as the bytes from which `rastrum.torch` makes tensors.

use bytemuck::Pod;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use rastrum::glam::{Vec3, Vec4};
use rastrum::{Instance, Material, Primitive, Topology, Wrap};

use crate::scene::Scene;

/// A mesh in the world. An attribute that it lacks is empty.
#[derive(IntoPyObject)]
pub struct PlacedMesh {
    vertices: Vec<u8>,
    triangles: Vec<u8>,
    normals: Vec<u8>,
    uvs: Vec<u8>,
    colors: Vec<u8>,
    base_color: [f32; 4],
    texture: Option<u32>,
    clamps: bool,
}

/// Each visible instance's meshes of triangles, in order.
#[pyfunction]
pub fn placed_meshes(scene: &Scene) -> Vec<PlacedMesh> {
    let scene = &scene.0;
    let placed = scene.instances.iter().filter(|instance| instance.visible).flat_map(|instance| {
        let meshes = instance.primitives.clone().map(|index| &scene.primitives[index as usize]);
        meshes
            .filter(|mesh| mesh.topology == Topology::Triangles)
            .map(|mesh| place(mesh, instance, &scene.materials[mesh.material as usize]))
    });
    placed.collect()
}

/// A texture's RGBA rows from the top, its height and its width.
#[pyfunction]
pub fn texels(scene: &Scene, texture: usize) -> PyResult<(&[u8], u32, u32)> {
    let found = scene.0.textures.get(texture).ok_or_else(|| PyIndexError::new_err(texture))?;
    Ok((found.texels.as_flattened(), found.size.height, found.size.width))
}

fn place(mesh: &Primitive, instance: &Instance, material: &Material) -> PlacedMesh {
    fn bytes<T: Pod>(values: impl Iterator<Item = T>) -> Vec<u8> {
        bytemuck::cast_slice(&Vec::from_iter(values)).to_vec()
    }
    let pose = instance.world_from_model;
    let (turn, used) = (pose.matrix3.inverse().transpose(), material.base_color_texture);
    let uvs = mesh.uvs[used.map_or(0, |used| used.uv_set as usize)].iter();
    let normals = mesh.normals.iter().map(|it| (turn * it.as_dvec3()).normalize_or_zero());
    PlacedMesh {
        vertices: bytes(
            mesh.positions.iter().map(|it| pose.transform_point3(it.as_dvec3()).as_vec3()),
        ),
        triangles: bytes(mesh.indices.iter().copied()),
        normals: bytes(normals.map(|it| it.as_vec3())),
        uvs: bytes(uvs.map(|&uv| used.map_or(uv, |used| used.transform.transform_point2(uv)))),
        colors: bytes(mesh.colors.iter().copied()),
        base_color: (Vec4::from(material.base_color) * Vec3::from(instance.tint).extend(1.0))
            .into(),
        texture: used.map(|used| used.texture),
        clamps: used.is_some_and(|used| used.sampler.wrap == [Wrap::Clamp; 2]),
    }
}
