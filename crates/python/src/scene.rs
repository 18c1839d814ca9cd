//! Scenes from files and from arrays, and their arrays.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rastrum::glam::DVec3;
use rastrum::load_bytes;
use rastrum::unstable::{MeshArray, Normalization};
use rastrum::{Instance, LoadOptions, SceneObject, Size};

use crate::cameras::{self, Row, pose_of, rows_of};
use crate::changes::Change;
use crate::dlpack::Borrowed;
use crate::errors::OrRaise;
use crate::lights::LightRecord;
use crate::materials::{Picture, fields_of, material_of, texture_of};
use crate::mesh::Mesh;
use crate::missing::Missing;
use crate::pickles;
use crate::process::work;

#[pyclass(frozen, module = "rastrum._native")]
pub struct Scene(pub Arc<rastrum::Scene>);

/// The arguments of `rastrum.Scene`, which make each instance an object.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Parts<'py> {
    meshes: Vec<(Py<Mesh>, u32)>,
    materials: Vec<Bound<'py, PyDict>>,
    pictures: Vec<Picture>,
    mesh_indices: Borrowed,
    /// As the user gave them.
    poses: Borrowed,
    /// The same for the meshes as they are stored.
    shifted_poses: Borrowed,
    names: Vec<String>,
    ids: Option<Borrowed>,
    changes: Vec<Change>,
}

/// An instance's name, its first mesh and the one after its last, its object, visibility and tint.
type InstanceRecord = (String, [u32; 2], u32, bool, [f32; 3]);

impl Scene {
    fn mesh(&self, index: usize) -> PyResult<&rastrum::Primitive> {
        let count = self.0.primitives.len();
        self.0.primitives.get(index).ok_or_else(|| {
            PyIndexError::new_err(format!("there is no mesh {index}: the scene has {count}"))
        })
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn new(py: Python, parts: Parts) -> PyResult<Self> {
        let Parts {
            meshes,
            materials,
            pictures,
            mesh_indices,
            poses,
            shifted_poses,
            names,
            ids,
            changes,
        } = parts;
        let mut scene = rastrum::Scene::default();
        scene.materials = materials.iter().map(material_of).collect::<PyResult<_>>()?;
        py.detach(|| {
            let ids: &[u32] = ids.as_ref().map_or(Ok(&[][..]), Borrowed::elements)?;
            let poses = poses.elements::<[_; 3]>()?.iter().zip(shifted_poses.elements::<[_; 3]>()?);
            for (index, (&mesh, (pose, shifted))) in
                mesh_indices.elements::<u32>()?.iter().zip(poses).enumerate()
            {
                let mut instance = Instance::new(mesh..mesh + 1, pose_of(shifted));
                names.get(index).inspect(|name| instance.name = name.as_str().into());
                let id = ids.get(index).copied().unwrap_or(index as u32 + 1);
                let mut object = SceneObject::new(instance.name.clone(), id);
                (instance.object, object.world_from_object) = (index as u32, pose_of(pose));
                scene.instances.push(instance);
                scene.objects.push(object);
            }
            changes.iter().for_each(|change| change.make_in_scene(&mut scene));
            scene.textures = pictures.iter().map(texture_of).collect::<PyResult<_>>()?;
            PyResult::Ok(())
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
        options.channels = how.channels;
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

    fn object_count(&self) -> usize {
        self.0.objects.len()
    }

    fn light_count(&self) -> usize {
        self.0.lights.len()
    }

    fn picture_count(&self) -> usize {
        self.0.textures.len()
    }

    /// One of `MeshArray::ALL` of a mesh, and the words in each of its rows.
    fn mesh_array(&self, py: Python, index: usize, array: usize) -> PyResult<(Vec<u8>, usize)> {
        let (mesh, array) = (self.mesh(index)?, MeshArray::ALL[array]);
        let width =
            if array == MeshArray::Indices { mesh.topology.corners() } else { array.words() };
        work(py, || {
            let downloaded = mesh.is_on_gpu().then(|| mesh.to_host()).transpose()?;
            let words = downloaded.as_ref().unwrap_or(mesh).words_of(array);
            Ok((bytemuck::cast_slice(words).to_vec(), width))
        })
    }

    /// The name, the values and the width of each of a mesh's channels.
    fn mesh_channels(&self, index: usize) -> PyResult<Vec<(String, Vec<u8>, u32)>> {
        let all = self.mesh(index)?.channels.iter();
        let bytes = |values: &[f32]| bytemuck::cast_slice(values).to_vec();
        Ok(all.map(|(name, it)| (name.clone(), bytes(&it.values), it.width)).collect())
    }

    /// Each, and its material.
    fn meshes(&self) -> Vec<(Mesh, u32)> {
        let all = self.0.primitives.iter().enumerate();
        all.map(|(place, it)| (Mesh::within(self.0.clone(), place), it.material)).collect()
    }

    fn materials<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        self.0.materials.iter().map(|material| fields_of(py, material)).collect()
    }

    fn lights(&self) -> Vec<LightRecord> {
        self.0.lights.iter().map(LightRecord::new).collect()
    }

    fn instances(&self) -> Vec<InstanceRecord> {
        let record = |it: &Instance| {
            (
                it.name.to_string(),
                [it.primitives.start, it.primitives.end],
                it.object,
                it.visible,
                it.tint,
            )
        };
        self.0.instances.iter().map(record).collect()
    }

    /// Each one's name, id and pose.
    fn objects(&self) -> Vec<(&str, u32, [[f64; 4]; 4])> {
        self.0.objects.iter().map(|it| (&*it.name, it.id, rows_of(it.world_from_object))).collect()
    }

    /// Meshes on a GPU are downloaded.
    fn to_bytes(&self, py: Python) -> PyResult<Vec<u8>> {
        let scene = work(py, || self.0.clone().on_host())?;
        py.detach(|| pickles::to_bytes(&*scene))
    }

    #[staticmethod]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        let scene: rastrum::Scene = py.detach(|| pickles::from_bytes(bytes))?;
        work(py, || scene.validate().map(|()| Self(scene.into())))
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
    channels: Vec<String>,
}
