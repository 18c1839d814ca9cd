//! Scenes from files and from arrays, and their arrays.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use rastrum::glam::DVec3;
use rastrum::load_bytes;
use rastrum::unstable::Normalization;
use rastrum::{AlphaMode, Instance, LoadOptions, Size, Texture, TextureUse};

use crate::cameras::{self, Row, pose_of, rows_of};
use crate::dlpack::Borrowed;
use crate::errors::OrRaise;
use crate::mesh::Mesh;
use crate::missing::Missing;
use crate::process::work;

#[pyclass(frozen, module = "rastrum._native")]
pub struct Scene(pub Arc<rastrum::Scene>);

/// A mesh's vertices, normals and faces, and the corners of a face.
type MeshBytes = (Vec<u8>, Vec<u8>, Vec<u8>, usize);

/// The fields of `rastrum.Material`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Material {
    base_color: [f32; 4],
    texture: Option<Borrowed>,
    metallic: f32,
    roughness: f32,
    emissive: [f32; 3],
    alpha_mode: String,
    alpha_cutoff: f32,
    double_sided: bool,
    unlit: bool,
}

impl Material {
    fn add_to(&self, scene: &mut rastrum::Scene) -> PyResult<()> {
        let mut material = rastrum::Material::default();
        (material.base_color, material.emissive) = (self.base_color, self.emissive);
        (material.metallic, material.roughness) = (self.metallic, self.roughness);
        (material.double_sided, material.unlit) = (self.double_sided, self.unlit);
        material.alpha_mode = match self.alpha_mode.as_str() {
            "opaque" => AlphaMode::Opaque,
            "mask" => AlphaMode::Mask { cutoff: self.alpha_cutoff },
            "blend" => AlphaMode::Blend,
            other => {
                let fault = format!("unknown alpha mode {other:?}: use one of opaque, mask, blend");
                return Err(PyValueError::new_err(fault));
            }
        };
        if let Some(texels) = &self.texture {
            let size = Size::new(texels.shape()[1] as u32, texels.shape()[0] as u32);
            material.base_color_texture = Some(TextureUse::new(scene.textures.len() as u32));
            scene.textures.push(Texture::new(size, texels.elements()?.to_vec()));
        }
        scene.materials.push(material);
        Ok(())
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn new(
        py: Python,
        meshes: Vec<(Py<Mesh>, u32)>,
        materials: Vec<Material>,
        mesh_indices: Borrowed,
        poses: Borrowed,
    ) -> PyResult<Self> {
        let mut scene = rastrum::Scene::default();
        py.detach(|| {
            let instances = mesh_indices.elements::<u32>()?.iter().zip(poses.elements()?);
            let place =
                |(&mesh, pose): (&u32, &[_; 3])| Instance::new(mesh..mesh + 1, pose_of(pose));
            scene.instances = instances.map(place).collect();
            materials.iter().try_for_each(|material| material.add_to(&mut scene))
        })?;
        let meshes = Vec::from_iter(meshes.iter().map(|(mesh, material)| (mesh.get(), *material)));
        let scene = Mesh::scene_around(py, scene, &meshes);
        scene.validate_but_indices().map(|()| Self(scene)).or_raise()
    }

    /// The scene, its warnings and what it lacks. `content` stands in for that of the file.
    #[staticmethod]
    fn load(
        py: Python,
        path: PathBuf,
        content: Option<&[u8]>,
        how: Loading,
    ) -> PyResult<(Self, Vec<String>, Missing)> {
        let mut options = LoadOptions::default();
        (options.textures, options.confine, options.scene) = (how.textures, how.confine, how.scene);
        // Users see the file's own meshes. Doubled faces are separated for renderers alone.
        options.separate_doubled_faces = false;
        (options.animation, options.time) = (how.animation, how.time);
        (options.variant, options.keep_animations) = (how.variant, how.keep_animations);
        work(py, || {
            let mut loaded = match content {
                Some(bytes) => load_bytes(bytes, path, &options)?,
                None => rastrum::load(path, &options)?,
            };
            if how.normalize {
                Normalization::of(&loaded.scene).apply(&mut loaded.scene);
            }
            Ok((Self(Arc::new(loaded.scene)), loaded.warnings, Missing(loaded.missing)))
        })
    }

    /// The numbers of meshes, instances and triangles.
    fn counts(&self) -> (usize, usize, u64) {
        (self.0.primitives.len(), self.0.instances.len(), self.0.triangle_count())
    }

    /// Each one's name and seconds.
    fn animations(&self) -> Vec<(String, f64)> {
        self.0.animations().into_iter().map(|each| (each.name, each.seconds)).collect()
    }

    fn bounds(&self, py: Python) -> PyResult<Option<[[f64; 3]; 2]>> {
        work(py, || Ok(self.0.bounds().map(|bounds| [bounds.min.into(), bounds.max.into()])))
    }

    fn mesh(&self, py: Python, index: usize) -> PyResult<MeshBytes> {
        let count = self.0.primitives.len();
        let mesh = self.0.primitives.get(index).ok_or_else(|| {
            PyIndexError::new_err(format!("there is no mesh {index}: the scene has {count}"))
        })?;
        let mesh = work(py, || mesh.to_host())?;
        let [vertices, normals] =
            [&mesh.positions, &mesh.normals].map(|it| bytemuck::pod_collect_to_vec(it));
        Ok((
            vertices,
            normals,
            bytemuck::pod_collect_to_vec(&mesh.indices),
            mesh.topology.corners(),
        ))
    }

    /// Each instance's 4×4 matrix by rows, as f64.
    fn poses(&self) -> Vec<u8> {
        let poses = self.0.instances.iter().map(|instance| rows_of(instance.world_from_model));
        bytemuck::cast_slice(&Vec::from_iter(poses)).to_vec()
    }

    /// What the loader subtracted from each mesh's vertices, as f64.
    fn origins(&self) -> Vec<u8> {
        bytemuck::cast_slice(&Vec::from_iter(self.0.primitives.iter().map(|it| it.origin))).to_vec()
    }

    /// Each instance's first mesh and the one after its last, as u32.
    fn mesh_ranges(&self) -> Vec<u8> {
        let ranges = self.0.instances.iter().map(|it| [it.primitives.start, it.primitives.end]);
        bytemuck::cast_slice(&Vec::from_iter(ranges)).to_vec()
    }

    fn cameras(&self, size: [u32; 2]) -> (Vec<u8>, Vec<String>) {
        let (own, size) = (self.0.cameras.iter(), Size::new(size[0], size[1]));
        let rows = cameras::bytes(own.clone().map(|each| Row::new(each.camera, size, None)));
        (rows, own.map(|each| each.name.clone()).collect())
    }
}

/// The origin that a loader would give a mesh with these sample points, which are f64.
#[pyfunction]
pub fn local_origin(samples: &[u8]) -> [f64; 3] {
    let samples: Vec<DVec3> = bytemuck::pod_collect_to_vec(samples);
    rastrum::unstable::local_origin(samples.into_iter()).into()
}

/// The keywords of `rastrum.load`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Loading {
    textures: bool,
    confine: bool,
    normalize: bool,
    scene: Option<String>,
    variant: Option<String>,
    animation: Option<String>,
    time: Option<f64>,
    keep_animations: bool,
}
