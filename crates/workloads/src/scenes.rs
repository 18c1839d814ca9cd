//! Builds the scenes of workloads.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rastrum_core::{Error, Result, Scene};
use rastrum_scene::LoadOptions;

use crate::workload::{Grid, Mesh};
use crate::{Workload, meshes, thin, worlds};

/// Builds the scenes of workloads, and reads each mesh file once however many use it.
#[derive(Debug)]
pub struct SceneCache {
    folder: PathBuf,
    options: LoadOptions,
    files: HashMap<PathBuf, Arc<Scene>>,
}

impl SceneCache {
    /// Reads meshes from `folder`, without their textures.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let mut options = LoadOptions::default();
        // Workloads cull all back faces, and must keep the file's primitives to be comparable.
        (options.textures, options.separate_doubled_faces) = (false, false);
        Self { folder: folder.into(), options, files: HashMap::new() }
    }

    /// Reads meshes from `folder`, with their textures.
    pub fn textured(folder: impl Into<PathBuf>) -> Self {
        let mut cache = Self::new(folder);
        cache.options.textures = true;
        cache
    }

    /// Fails if `workload` needs a file that is not there.
    pub fn check(&self, workload: &Workload) -> Result<()> {
        let Some(path) = workload.mesh_file().map(|file| self.folder.join(file)) else {
            return Ok(());
        };
        path.metadata().map(drop).map_err(|cause| Error::Read { path, cause })
    }

    /// What `workload` draws.
    pub fn scene(&mut self, workload: &Workload) -> Result<Arc<Scene>> {
        let mut scene = match workload.mesh {
            Mesh::File(ref file) => self.load(file)?,
            Mesh::HeightField { quads, height } => {
                Arc::new(Scene::from_primitive(rastrum_scene::height_field(quads, height)?))
            }
            Mesh::Scan { points, height } => Arc::new(thin::scan(points, height)?),
            Mesh::Rocks { rocks } => Arc::new(meshes::rocks(rocks)?),
            Mesh::Rings { rings } => Arc::new(worlds::rings(rings)),
            Mesh::Slivers { slivers, length, width } => {
                Arc::new(meshes::slivers(slivers, length, width)?)
            }
        };
        if let Some(seed) = workload.shuffle {
            meshes::shuffle(Arc::make_mut(&mut scene), seed);
        }
        if let Some(count) = workload.lines {
            thin::add_edges(Arc::make_mut(&mut scene), count)?;
        }
        if let Some(Grid { count, step }) = workload.grid {
            rastrum_scene::grid(Arc::make_mut(&mut scene), count, step.into())?;
            for instance in &mut Arc::make_mut(&mut scene).instances {
                let shift = &mut instance.world_from_model.translation;
                *shift = crate::workload::held_in_f32(*shift);
            }
        }
        Ok(scene)
    }

    fn load(&mut self, file: &Path) -> Result<Arc<Scene>> {
        if let Some(scene) = self.files.get(file) {
            return Ok(scene.clone());
        }
        let scene = Arc::new(rastrum_scene::load(self.folder.join(file), &self.options)?.scene);
        self.files.insert(file.into(), scene.clone());
        Ok(scene)
    }
}
