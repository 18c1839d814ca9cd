//! New geometry from arrays, on the host or on the GPU.

use glam::{DAffine3, Vec3};
pub use rastrum_cuda::{DeviceArray, Source};

use crate::{Error, Renderer, Result, Scene};

#[doc(hidden)]
impl Renderer {
    /// Replaces the positions of one of the scene's primitives, and its normals if they are given.
    pub fn set_vertices(
        &mut self,
        primitive: usize,
        positions: Source<Vec3>,
        normals: Option<Source<Vec3>>,
    ) -> Result<()> {
        let primitives = &self.scene.primitives;
        let old = primitives.get(primitive).ok_or_else(|| {
            Error::Invalid(format!(
                "there is no mesh {primitive}: the scene has {}",
                primitives.len()
            ))
        })?;
        let counts = [
            ("vertices", old.positions.len(), Some(positions)),
            ("normals", old.normals.len(), normals),
        ];
        for (noun, held, new) in counts {
            if let Some(given) = new.map(|new| new.count()).filter(|&given| given != held) {
                let fault = format!("mesh {primitive} has {held} {noun}, but {given} were given");
                return Err(Error::Invalid(fault));
            }
        }
        if let Some(cuda) = self.cuda() {
            return cuda.set_vertices(primitive, positions, normals);
        }
        let positions = self.on_host(positions)?;
        let normals = normals.map(|normals| self.on_host(normals)).transpose()?;
        self.edit_scene(|scene| {
            let primitive = &mut scene.primitives[primitive];
            primitive.positions.copy_from_slice(positions);
            normals.inspect(|normals| primitive.normals.copy_from_slice(normals));
        })
    }

    /// Replaces the poses of the scene's instances from `first` on.
    pub fn set_poses(&mut self, first: usize, poses: Source<DAffine3>) -> Result<()> {
        let (held, given) = (self.scene.instances.len(), poses.count());
        if first.saturating_add(given) > held {
            return Err(Error::Invalid(format!(
                "the scene has {held} instances, too few for {given} poses from instance {first} on"
            )));
        }
        if let Some(cuda) = self.cuda() {
            return cuda.set_poses(first, poses);
        }
        let poses = self.on_host(poses)?;
        self.edit_scene(|scene| {
            let instances = scene.instances[first..].iter_mut();
            instances.zip(poses).for_each(|(instance, &pose)| instance.world_from_model = pose);
        })
    }

    fn edit_scene(&mut self, edit: impl FnOnce(&mut Scene)) -> Result<()> {
        let mut scene = Scene::clone(&self.scene);
        edit(&mut scene);
        self.set_scene(scene)
    }

    fn on_host<'a, T>(&self, source: Source<'a, T>) -> Result<&'a [T]> {
        match source {
            Source::Host(values) => Ok(values),
            Source::Device(_) => Err(Error::Unsupported {
                backend: self.device().backend,
                what: "reading arrays on a GPU".into(),
            }),
        }
    }
}
