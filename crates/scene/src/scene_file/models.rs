//! The `[[model]]` tables. A model that is placed several times is read and stored once.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{DAffine3, DMat4, DQuat, DVec3, EulerRot};
use rastrum_core::animation::{Placement, transformed_light};
use rastrum_core::{Instance, Light, Primitive, Scene, SceneObject};

use super::schema::{Choice, Model, Scale};
use super::totals::{Counts, Totals};
use crate::context::{Context, read_file};
use crate::load::{extension, object_name, read_model};
use crate::procedural::{grid_places, grid_shifts, height_field_triangles};
use crate::text::quoted;
use crate::texture::Shared;
use crate::{LoadOptions, LoadedScene, Parsed, height_field, texture};

/// All that decides a model's content. Numbers are held as their bits.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    File {
        path: PathBuf,
        scene: Option<String>,
        variant: Option<String>,
        animation: Option<String>,
        time: Option<u64>,
        /// A model with a time of its own stays at it.
        plays: bool,
    },
    HeightField {
        quads: u32,
        height: u64,
    },
}

/// What is repeated for each placement of a model.
struct Stored {
    /// What it is called unless a table names it.
    name: Arc<str>,
    instances: Vec<Instance>,
    lights: Vec<Light>,
    /// An index into the scene's rigs.
    rig: Option<usize>,
}

#[derive(Default)]
pub struct Models {
    /// Indices into `stored`.
    numbers: HashMap<Key, usize>,
    stored: Vec<(Stored, Counts)>,
    /// The height fields that are still to be made: the primitive, the quads and the height.
    fields: Vec<(usize, u32, f64)>,
    textures: Shared,
    totals: Totals,
}

impl Models {
    /// Reads the file of `model` and counts what it will add. Returns its number for `place`.
    pub fn admit(
        &mut self,
        model: &Model,
        loaded: &mut LoadedScene,
        context: &mut Context,
    ) -> Parsed<usize> {
        let key = key(model, context)?;
        let number = self.numbers.get(&key).copied().unwrap_or(self.stored.len());
        if number == self.stored.len() {
            let read = read(&key, context)?;
            let counts = match key {
                Key::File { .. } => self.totals.add_model(&read.scene)?,
                Key::HeightField { quads, height } => {
                    let height = f64::from_bits(height);
                    self.fields.push((loaded.scene.primitives.len(), quads, height));
                    let triangles = height_field_triangles(quads, height);
                    self.totals.add_height_field(triangles.map_err(|error| error.to_string())?)?
                }
            };
            loaded.animations.extend(read.animations);
            let name = match &key {
                Key::File { path, .. } => object_name(path).into(),
                Key::HeightField { .. } => "height_field".into(),
            };
            let stored = store(name, read.scene, &mut loaded.scene, &mut self.textures)?;
            self.stored.push((stored, counts));
            self.numbers.insert(key, number);
        }
        let copies = model.grid.as_ref().map_or(Ok(1), |it| grid_places(it.count, it.step.into()));
        self.totals
            .add_copies(self.stored[number].1, copies.map_err(|error| error.to_string())?)?;
        Ok(number)
    }

    /// Makes the height fields, once every model is admitted.
    pub fn prepare(&self, scene: &mut Scene) -> Parsed<()> {
        self.totals.reserve(scene)?;
        for &(index, quads, height) in &self.fields {
            let mut field = height_field(quads, height).map_err(|error| error.to_string())?;
            field.material = scene.primitives[index].material;
            scene.primitives[index] = field;
        }
        Ok(())
    }

    /// Each copy of a grid is an object of its own. Those without an id take the next of `ids`.
    pub fn place(
        &self,
        model: &Model,
        number: usize,
        ids: &mut impl Iterator<Item = u32>,
        scene: &mut Scene,
    ) -> Parsed<()> {
        let (world, (stored, _)) = (transform(model)?, &self.stored[number]);
        let visible = model.visible.unwrap_or(true);
        let has_lights = model.lights.unwrap_or(visible);
        let shifts = || model.grid.iter().flat_map(|it| grid_shifts(it.count, it.step.into()));
        if let Some(rig) = stored.rig {
            scene.rigs[rig].placements.push(Placement {
                first_instance: scene.instances.len(),
                first_light: scene.lights.len(),
                lacks_lights: !has_lights,
                transform: Some(world),
                shifts: shifts().collect(),
            });
        }
        let name = model.name.as_deref().map_or(stored.name.clone(), Arc::from);
        for shift in shifts().map(Some).chain(model.grid.is_none().then_some(None)) {
            let shifted = |mut pose: DAffine3| {
                shift.inspect(|&shift| pose.translation += shift);
                pose
            };
            for mut instance in stored.instances.iter().cloned() {
                instance.world_from_model = shifted(world * instance.world_from_model);
                (instance.object, instance.visible) = (scene.objects.len() as u32, visible);
                scene.instances.push(instance);
            }
            let id = model.id.map(NonZeroU32::get).or_else(|| ids.next());
            let mut object = SceneObject::new(name.clone(), id.ok_or("no id is left")?);
            object.world_from_object = shifted(world);
            scene.objects.push(object);
        }
        for mut light in stored.lights.iter().copied().filter(|_| has_lights) {
            light.kind = transformed_light(light.kind, world);
            scene.lights.push(light);
        }
        Ok(())
    }
}

fn transform(model: &Model) -> Parsed<DAffine3> {
    let has_parts = model.scale.is_some() || model.rotate.or(model.translate).is_some();
    let world = match model.matrix {
        None => composed(model),
        Some(_) if has_parts => {
            return Err(
                "a model has a `matrix`, or `scale`, `rotate` and `translate`, not both".into()
            );
        }
        Some(rows @ [.., [0.0, 0.0, 0.0, 1.0]]) => {
            DAffine3::from_mat4(DMat4::from_cols_array_2d(&rows).transpose())
        }
        Some(_) => {
            return Err("`matrix` is given by rows, and its last must be [0, 0, 0, 1]".into());
        }
    };
    if world.is_finite() && model.time.is_none_or(f64::is_finite) {
        return Ok(world);
    }
    Err("`matrix`, `scale`, `rotate`, `translate` and `time` must be finite".into())
}

/// Scales, turns about x, y and z in that order, and then moves.
fn composed(model: &Model) -> DAffine3 {
    let scale = match model.scale.unwrap_or(Scale::Uniform(1.0)) {
        Scale::Uniform(factor) => DVec3::splat(factor),
        Scale::ByAxis(factors) => factors.into(),
    };
    let [x, y, z] = model.rotate.unwrap_or_default().map(f64::to_radians);
    let rotation = DQuat::from_euler(EulerRot::ZYX, z, y, x);
    let translation = model.translate.unwrap_or_default().into();
    DAffine3::from_scale_rotation_translation(scale, rotation, translation)
}

fn key(model: &Model, context: &mut Context) -> Parsed<Key> {
    let text = |choice: &Option<Choice>| match choice.as_ref()? {
        Choice::Name(name) => Some(name.clone()),
        Choice::Index(index) => Some(index.to_string()),
    };
    match (&model.file, &model.height_field) {
        (Some(name), None) => Ok(Key::File {
            path: context.find(name).map_err(|fault| format!("model {fault}"))?,
            scene: text(&model.scene),
            variant: text(&model.variant),
            animation: text(&model.animation),
            time: model.time.or(context.options.time).map(f64::to_bits),
            plays: context.options.keep_animations && model.time.is_none(),
        }),
        (None, Some(field)) => {
            Ok(Key::HeightField { quads: field.quads, height: field.height.to_bits() })
        }
        _ => Err("a model has either a `file` or a `height_field`".into()),
    }
}

fn read(key: &Key, context: &mut Context) -> Parsed<LoadedScene> {
    match key {
        // It holds the place of the field until that is made.
        Key::HeightField { .. } => {
            Ok(LoadedScene::plain(Scene::from_primitive(Primitive::default())))
        }
        Key::File { path, .. } if extension(path) == "toml" => {
            Err("a scene file cannot place another".into())
        }
        Key::File { path, scene, variant, animation, time, plays } => {
            let (scene, animation, time) =
                (scene.clone(), animation.clone(), time.map(f64::from_bits));
            let options = LoadOptions {
                scene,
                variant: variant.clone(),
                animation,
                time,
                keep_animations: *plays,
                ..context.options.clone()
            };
            let bytes = read_file(path).map_err(|error| error.to_string())?;
            let (mut inner, name) =
                (context.nested(path, &options), quoted(path.as_os_str().as_encoded_bytes()));
            let loaded =
                read_model(&bytes, &mut inner).map_err(|fault| format!("{name}: {fault}"))?;
            context.files.append(&mut inner.files);
            context.channel_names.append(&mut inner.channel_names);
            inner
                .into_warnings()
                .iter()
                .for_each(|warning| context.warn(format!("{name}: {warning}")));
            Ok(loaded)
        }
    }
}

/// Moves the geometry, materials and textures of `model` into `scene`. Its cameras are dropped.
fn store(
    name: Arc<str>,
    mut model: Scene,
    scene: &mut Scene,
    textures: &mut Shared,
) -> Parsed<Stored> {
    let add = |texture| textures.add(texture, &mut scene.textures);
    let numbers: Vec<u32> = model.textures.drain(..).map(add).collect::<Parsed<_>>()?;
    for used in model.materials.iter_mut().flat_map(texture::uses_mut) {
        used.texture = numbers[used.texture as usize];
    }
    scene.take_meshes(&mut model);
    // A model plays only the animation that its table chose.
    let rig = model.rigs.pop().map(|mut rig| {
        rig.keep_default_animation();
        rig.placements.clear();
        scene.rigs.push(rig);
        scene.rigs.len() - 1
    });
    Ok(Stored { name, instances: model.instances, lights: model.lights, rig })
}
