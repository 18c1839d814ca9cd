//! The checks that let back ends index a scene without checks of their own.

use rayon::prelude::*;

use super::{Material, MeshArray, Primitive, Scene, Texture};
use crate::rules::{MAX_IDS, MAX_IMAGE_SIDE, MAX_SPAN_IDS};
use crate::{Error, Result};

/// The most primitives over all instances. Each costs a back end a few hundred bytes.
const MAX_DRAWS: u64 = 1 << 24;

impl Scene {
    /// Fails, naming the part at fault, unless every reference is in range and every limit kept.
    pub fn validate(&self) -> Result<()> {
        self.validate_but_indices()?;
        check_each("primitive", &self.primitives, check_indices)
    }

    /// The same for a scene whose indices are known to be in range, which saves reading them.
    #[doc(hidden)]
    pub fn validate_but_indices(&self) -> Result<()> {
        self.check_instances()?;
        let ids = self.count_elements(|_| true);
        Error::check_limit("the number of triangles in a view", ids, MAX_IDS)?;
        let draws = self.sum_over_instances(|_| 1);
        Error::check_limit("the number of instanced primitives", draws, MAX_DRAWS)?;
        check_each("primitive", &self.primitives, |primitive| self.check_primitive(primitive))?;
        check_each("material", &self.materials, |material| material.check(self.textures.len()))?;
        check_each("texture", &self.textures, Texture::check)
    }

    pub(super) fn check_instances(&self) -> Result<()> {
        check_each("instance", &self.instances, |instance| {
            let range = &instance.primitives;
            if range.start > range.end || range.end as usize > self.primitives.len() {
                return Err(format!("uses primitives {range:?} of {}", self.primitives.len()));
            }
            let blend = instance.state.and_then(|state| state.blend);
            if blend.is_some_and(|blend| !blend.constant.iter().all(|value| value.is_finite())) {
                return Err("has a blend constant that is not finite".into());
            }
            if u64::from(instance.object) >= MAX_DRAWS {
                return Err(format!("is part of object {}, over the limit", instance.object));
            }
            Ok(())
        })?;
        check_each("object", &self.objects, |object| match object.id {
            0 => Err("has the id 0, which is the background's".into()),
            _ => Ok(()),
        })
    }

    fn check_primitive(&self, primitive: &Primitive) -> Result<(), String> {
        let (corners, count) = (primitive.topology.corners(), primitive.len_of(MeshArray::Indices));
        if count % corners != 0 {
            return Err(format!("has {count} indices, not a multiple of {corners}"));
        }
        if count / corners > MAX_SPAN_IDS as usize {
            return Err(format!(
                "has {} elements, over the limit of {MAX_SPAN_IDS}",
                count / corners
            ));
        }
        let vertices = primitive.vertex_count();
        for array in MeshArray::ALL {
            let (noun, count) = (array.noun(), primitive.len_of(array));
            if primitive.is_on_gpu() && !primitive.words_of(array).is_empty() {
                return Err(format!("is on a GPU, but has {noun} on the host"));
            }
            if array != MeshArray::Indices && count != 0 && count != vertices {
                return Err(format!("has {count} {noun} for {vertices} positions"));
            }
        }
        primitive.channels.iter().try_for_each(|(name, channel)| channel.check(name, vertices))?;
        if primitive.material as usize >= self.materials.len() {
            return Err(format!(
                "uses material {} of {}",
                primitive.material,
                self.materials.len()
            ));
        }
        Ok(())
    }
}

impl Material {
    /// Fails unless it can be drawn in a scene with that many textures.
    #[doc(hidden)]
    pub fn check(&self, texture_count: usize) -> Result<(), String> {
        for used in self.textures().into_iter().flatten() {
            if used.texture as usize >= texture_count {
                return Err(format!("uses texture {} of {texture_count}", used.texture));
            }
            if used.uv_set > 1 {
                return Err(format!("uses texture coordinate set {} of 2", used.uv_set));
            }
        }
        self.check_ranges()
    }
}

fn check_indices(primitive: &Primitive) -> Result<(), String> {
    // One thread reads this many in about the time that others take to wake.
    const TASK_INDICES: usize = 1 << 20;
    let (vertices, indices) = (primitive.vertex_count(), &primitive.indices);
    let Ok(limit) = u32::try_from(vertices) else { return Ok(()) };
    // With no early end, this is vectorised.
    let are_in_range = |some: &[u32]| some.iter().fold(true, |all, &index| all & (index < limit));
    if indices.par_chunks(TASK_INDICES).all(are_in_range) {
        return Ok(());
    }
    Err(format!("uses vertex {} of {vertices}", indices.iter().max().unwrap_or(&0)))
}

impl Texture {
    /// Fails unless it can be drawn.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), String> {
        let Self { size, texels, floats } = self;
        if size.validate().is_err() {
            return Err(format!("is {size}, but each side must be from 1 to {MAX_IMAGE_SIDE}"));
        }
        if texels.len() != size.pixel_count() {
            return Err(format!("is {size} but has {} texels", texels.len()));
        }
        if !floats.is_empty() && floats.len() != texels.len() {
            return Err(format!("is {size} but has floats for {} texels", floats.len()));
        }
        if !floats.as_flattened().iter().all(|value| value.is_finite()) {
            return Err("has a value that is not finite".into());
        }
        Ok(())
    }
}

fn check_each<T>(noun: &str, items: &[T], check: impl Fn(&T) -> Result<(), String>) -> Result<()> {
    items.iter().enumerate().try_for_each(|(index, item)| {
        check(item).map_err(|fault| Error::Invalid(format!("{noun} {index} {fault}")))
    })
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, Vec3};

    use crate::{Instance, Primitive, Scene};

    fn scene(indices: Vec<u32>) -> Scene {
        Scene::from_primitive(Primitive::triangles(vec![Vec3::X, Vec3::Y, Vec3::Z], indices))
    }

    #[test]
    fn faults_are_named() {
        let fault = |scene: Scene| scene.validate().unwrap_err().to_string();
        assert_eq!(fault(scene(vec![0, 1, 3])), "primitive 0 uses vertex 3 of 3");
        assert_eq!(fault(scene(vec![0, 1])), "primitive 0 has 2 indices, not a multiple of 3");
        let mut short = scene(vec![0, 1, 2]);
        short.primitives[0].normals = vec![Vec3::X];
        assert_eq!(fault(short), "primitive 0 has 1 normals for 3 positions");
        let mut glass = scene(vec![0, 1, 2]);
        glass.materials[0].ior = 0.5;
        assert_eq!(fault(glass), "material 0 has 0.5 in ior, which must be finite, and 1 or more");
    }

    #[test]
    fn ids_go_up_to_2_to_the_40() {
        let mut many = scene(vec![0; 3 << 22]);
        many.instances = vec![Instance::new(0..1, DAffine3::IDENTITY); 1 << 18];
        many.validate().unwrap();
        many.instances.push(Instance::new(0..1, DAffine3::IDENTITY));
        assert!(many.validate().unwrap_err().to_string().contains("1099515822080, over the limit"));
    }
}
