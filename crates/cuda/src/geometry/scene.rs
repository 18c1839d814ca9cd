//! A scene on the device: its meshes, its draws, and the clusters that are derived from the meshes.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use glam::{Mat4, Vec3};
use rastrum_core::animation::Moment;
use rastrum_core::shading::{CasterCutoff, auto_stops, auto_stops_under, is_glass};
use rastrum_core::{
    Cull, Draw, DrawList, Edit, Effects, Error, Light, MeshArray, Output, Primitive, Result, Scene,
    Settings, Stage, Topology,
};
use rastrum_gpu::{Buffer, Heap, Role};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{Float4, Span};

use super::clusters::{Clusters, Trees};
use super::deform::Deformers;
use super::meshes::{DeviceMeshes, Vertices};
use super::normals;
use super::source::by_rows;
use super::surfaces::Geometry;

/// The cull mode, use of materials and shader that the draws' flags are made for.
type FlagsFor = (Cull, bool, Option<CasterCutoff>, Effects);

/// Which records a scene's clusters get.
#[derive(Clone, Copy)]
pub(crate) enum ClusterForm {
    /// Those that are fastest for frames of this many views.
    ForViews(usize),
    /// The simple ones that a user's own stage is promised.
    Expanded,
}

pub(crate) struct DeviceScene {
    pub scene: Arc<Scene>,
    pub list: DrawList,
    /// By which `Exposure::Auto` changes the lights.
    pub auto_stops: f64,
    pub meshes: DeviceMeshes,
    /// The scene's, where they now are.
    pub lights: Vec<Light>,
    /// How often they have moved.
    pub light_moves: u64,
    /// Whether each instance is drawn.
    pub visible: Vec<bool>,
    /// Each instance's.
    pub tints: Vec<[f32; 3]>,
    /// Each draw's, or none if all are white. `None` until a frame needs them.
    pub draw_tints: Option<Buffer<Float4>>,
    /// Whether frames have a world for each camera, so that its draws are not all that they show.
    pub has_worlds: bool,
    /// The scene with its meshes on the host, if some are not and new lights had to be metered.
    metered: Option<Arc<Scene>>,
    pub(super) deformers: Deformers,
    /// One for each of `list`'s.
    pub draws: Buffer<DrawRecord>,
    corner_counts: OnceCell<Buffer<u32>>,
    /// The id of each draw's object, once a frame has wanted them.
    pub object_ids: Buffer<u32>,
    /// The rows of `Scene::object_spaces`, once a frame has wanted them.
    pub object_spaces: Buffer<Float4>,
    /// Whether any of `draws` has an alpha mask.
    pub has_masks: bool,
    /// Whether `Material::has_extensions` holds for any material.
    pub has_extensions: bool,
    /// Whether any is glass.
    pub has_glass: bool,
    /// The triangles of one view.
    pub drawn_triangles: u64,
    /// Those of the primitives that are drawn, each counted once.
    pub stored_triangles: u64,
    /// The frames begun since the scene was set, or since a primitive first moved.
    pub frames: u32,
    flags_for: Option<FlagsFor>,
    /// The primitives of triangles that are drawn.
    solids: Vec<usize>,
    clusters: Option<Clusters>,
}

impl DeviceScene {
    pub fn new(heap: &Arc<Heap>, scene: Arc<Scene>, span_ids: u32) -> Result<Self> {
        let list = DrawList::in_spans_of(&scene, span_ids)?;
        let meshes = DeviceMeshes::new(heap, scene.clone())?;
        let max_draws = 1 << (32 - DRAW_FLAG_BITS);
        Error::check_limit("the number of draws", list.draws.len() as u64, max_draws)?;
        let solids = list.primitives(|draw| draw.topology == Topology::Triangles);
        let stored = solids.iter().map(|&index| scene.primitives[index].element_count() as u64);
        // The light meter reads the host's arrays, and only under a scene's own lights.
        let metered =
            if scene.lights.is_empty() { scene.clone() } else { scene.clone().on_host()? };
        Ok(Self {
            drawn_triangles: scene.triangle_count(),
            stored_triangles: stored.sum(),
            lights: scene.lights.clone(),
            light_moves: 0,
            visible: scene.instances.iter().map(|instance| instance.visible).collect(),
            tints: scene.instances.iter().map(|instance| instance.tint).collect(),
            draw_tints: None,
            has_worlds: false,
            metered: None,
            has_glass: scene.materials.iter().any(is_glass),
            has_extensions: scene.materials.iter().any(|it| it.has_extensions()),
            deformers: Deformers::new(heap),
            auto_stops: auto_stops(&metered, &list),
            scene,
            list,
            meshes,
            draws: Buffer::with_role(heap, Role::Geometry),
            corner_counts: OnceCell::new(),
            object_ids: Buffer::with_role(heap, Role::Geometry),
            object_spaces: Buffer::with_role(heap, Role::Geometry),
            has_masks: false,
            frames: 0,
            flags_for: None,
            solids,
            clusters: None,
        })
    }

    /// Brings `draws` up to date with `settings`.
    pub fn apply(&mut self, settings: &Settings) -> Result<()> {
        if settings.outputs.contains(&Output::Object)
            && self.object_ids.len() < self.list.draws.len()
        {
            let ids: Vec<u32> = self.list.draws.iter().map(|draw| draw.object_id).collect();
            self.object_ids.assign(&ids)?;
        }
        if settings.outputs.contains(&Output::ObjectPosition) && self.object_spaces.is_empty() {
            let rows = |space| Mat4::from(space).transpose().to_cols_array_2d().map(Float4);
            let spaces = self.scene.object_spaces().into_iter().map(rows);
            self.object_spaces
                .assign(&Vec::from_iter(spaces.flat_map(|[x, y, z, _]| [x, y, z])))?;
        }
        if self.draw_tints.is_none() {
            let is_tinted = self.tints.iter().any(|&tint| tint != [1.0; 3]);
            let tints = tint_records(if is_tinted { &self.list.draws } else { &[] });
            let buffer = Buffer::with_role(&self.meshes.heap, Role::Geometry);
            self.draw_tints = Some(buffer.holding(&tints)?);
        }
        // A user's own stage is promised an index for every corner.
        if settings.experiment.stages.contains_key(&Stage::Setup) && self.meshes.store_all_indices()
        {
            self.flags_for = None;
        }
        let wanted =
            (settings.cull, settings.materials, settings.caster_cutoff, Effects::of(settings));
        if self.flags_for == Some(wanted) {
            return Ok(());
        }
        let records = self.records(0..self.list.draws.len(), wanted);
        self.flags_for = None;
        self.draws.assign(&records)?;
        self.has_masks = records.iter().any(|record| record.flags & ALPHA_MASKED != 0);
        self.flags_for = Some(wanted);
        Ok(())
    }

    /// Makes a change that moves no geometry. The draws that it touches lose the poses that they
    /// were given on the device. Returns whether any now blend, mask or cull in another way.
    pub fn edit(&mut self, edit: Edit) -> Result<bool> {
        match edit {
            Edit::Visibility { first, visible } => {
                self.visible[first..][..visible.len()].copy_from_slice(visible);
                let draws = self.list.set_visible(first, visible);
                if let Some(flags_for) = self.flags_for {
                    self.draws.write(draws.start, &self.records(draws, flags_for))?;
                }
            }
            Edit::Tints { first, tints } => {
                self.tints[first..][..tints.len()].copy_from_slice(tints);
                let draws = self.list.set_tints(first, tints);
                self.draw_tints.take_if(|held| held.is_empty());
                if let Some(held) = &self.draw_tints {
                    held.write(draws.start, &tint_records(&self.list.draws[draws]))?;
                }
            }
            Edit::UnmeteredLights(lights) => {
                self.lights.copy_from_slice(lights);
                self.light_moves += 1;
            }
            Edit::Material(index, material) => {
                let old = &self.scene.materials[index];
                let masks_anew = material.is_masked(None) != old.is_masked(None)
                    || material.is_translucent()
                    || old.is_translucent();
                let was_extended = old.has_extensions();
                self.edit_own_copy(edit);
                if was_extended || material.has_extensions() {
                    self.has_extensions = self.scene.materials.iter().any(|it| it.has_extensions());
                    self.has_glass = self.scene.materials.iter().any(is_glass);
                }
                if self.list.follow_material(&self.scene, index) || masks_anew {
                    self.flags_for = None;
                    return Ok(true);
                }
            }
            Edit::Texture(..) => self.edit_own_copy(edit),
            Edit::Lights(lights) => {
                if self.metered.is_none() && self.scene.primitives.iter().any(|it| it.is_on_gpu()) {
                    self.metered = Some(self.scene.clone().on_host()?);
                }
                let metered = self.metered.as_ref().unwrap_or(&self.scene);
                self.auto_stops = auto_stops_under(lights, metered, &self.list);
                (self.lights, self.light_moves) = (lights.to_vec(), self.light_moves + 1);
            }
        }
        Ok(false)
    }

    /// The meshes let go of the scene meanwhile, so that it is copied only the first time.
    fn edit_own_copy(&mut self, edit: Edit) {
        self.meshes.scene = Arc::default();
        edit.apply(Arc::make_mut(&mut self.scene));
        self.meshes.scene = self.scene.clone();
        self.metered.iter_mut().for_each(|metered| edit.apply(Arc::make_mut(metered)));
    }

    fn records(&self, draws: Range<usize>, flags_for: FlagsFor) -> Vec<DrawRecord> {
        let record = |draw: &Draw| DrawRecord {
            world_from_model: by_rows(&draw.world_from_model),
            first_id: draw.first_id,
            element_count: draw.element_count,
            flags: draw_flags(&self.scene, draw, flags_for),
            first_index: self.meshes.first_index(draw.primitive as usize),
            first_vertex: self.meshes.range(draw.primitive as usize, MeshArray::Positions).start,
            primitive: draw.primitive,
            instance: draw.instance,
            material: draw.material,
        };
        self.list.draws[draws].iter().map(record).collect()
    }

    /// For each draw, the corners of an element.
    pub fn corner_counts(&self) -> Result<Span<u32>> {
        if let Some(held) = self.corner_counts.get() {
            return Ok(held.span());
        }
        let counts = self.list.draws.iter().map(|draw| draw.topology.corners() as u32);
        let buffer = Buffer::with_role(&self.meshes.heap, Role::Geometry);
        let buffer = buffer.holding(&Vec::from_iter(counts))?;
        Ok(self.corner_counts.get_or_init(|| buffer).span())
    }

    /// A primitive that has moved, with its present vertices.
    pub fn copy_moved(&self, index: usize) -> Result<Primitive> {
        let mut primitive = self.scene.primitives[index].to_host()?;
        for array in self.meshes.overwritten() {
            let numbers = bytemuck::cast_slice_mut(primitive.numbers_of_mut(array));
            self.meshes.read(index, array, numbers)?;
        }
        Ok(primitive)
    }

    /// The clusters, if they have been built.
    pub fn clusters(&self) -> Option<&Clusters> {
        self.clusters.as_ref()
    }

    /// About the memory that `build_clusters` takes.
    pub fn cluster_building_bytes(&self) -> u64 {
        Trees::new(&self.meshes, self.solids.clone()).building_bytes()
    }

    /// Builds the clusters from the vertices as they now are, unless they are there in such a `form`.
    pub fn build_clusters(&mut self, form: ClusterForm) -> Result<()> {
        let drawn = match form {
            ClusterForm::ForViews(views) => Some(self.drawn_triangles.saturating_mul(views as u64)),
            ClusterForm::Expanded => None,
        };
        self.clusters.take_if(|held| drawn.is_none() && !held.are_expanded);
        if self.clusters.is_none() {
            let trees = Trees::new(&self.meshes, self.solids.clone());
            self.clusters = Some(trees.build(&self.meshes, drawn)?);
        }
        Ok(())
    }

    /// Returns whether there were any.
    pub fn drop_clusters(&mut self) -> bool {
        self.clusters.take().is_some()
    }

    /// Lets go of all geometry that can be uploaded or derived again.
    pub fn drop_forms(&mut self) {
        self.drop_clusters();
        self.meshes.release();
    }

    /// A primitive's positions and normals, which the caller is about to overwrite, by uploads or by
    /// launches that it queues before the next frame.
    pub fn vertices_to_overwrite(&mut self, primitive: usize) -> Result<Vertices> {
        self.expect_move(primitive);
        self.meshes.overwrite(primitive)
    }

    /// Gives the vertices and lights those of `moment`.
    pub fn deform(&mut self, moment: &Moment) -> Result<()> {
        moment.move_lights(&mut self.lights);
        self.light_moves += u64::from(!moment.lights.is_empty());
        moment.deformations.iter().for_each(|each| self.expect_move(each.primitive));
        self.deformers.apply(moment, &mut self.meshes)
    }

    /// Until a primitive first moves, its clusters have merged vertices that may now part.
    fn expect_move(&mut self, primitive: usize) {
        if !self.meshes.moved().contains(&primitive) {
            (self.clusters, self.frames) = (None, 0);
        }
    }

    /// Gives a primitive that has normals the `Primitive::smooth_normals` of its present shape.
    pub fn recompute_normals(&mut self, primitive: usize) -> Result<()> {
        let Vertices { positions, normals, .. } = self.vertices_to_overwrite(primitive)?;
        let mesh = Meshes { positions, indices: self.meshes.share(primitive, MeshArray::Indices)? };
        normals::compute(
            &self.meshes.heap,
            self.scene.primitives[primitive].topology,
            mesh,
            normals,
        )
    }

    /// Brings the clusters and `surfaces` up to date with the vertices that have been overwritten.
    pub fn follow_vertices(&mut self, surfaces: Option<&Geometry>) -> Result<()> {
        let (meshes, mut launches) = (&self.meshes, Vec::new());
        if meshes.changed().is_empty() {
            return Ok(());
        }
        if let Some(clusters) = &mut self.clusters {
            launches.extend(clusters.refit(meshes)?);
        }
        if let Some(surfaces) = surfaces {
            launches.extend(surfaces.vertices.refresh(meshes)?);
        }
        meshes.heap.device.queue(&launches)?;
        self.meshes.forget_changes();
        Ok(())
    }
}

fn tint_records(draws: &[Draw]) -> Vec<Float4> {
    draws.iter().map(|draw| Float4(Vec3::from(draw.tint).extend(1.0).into())).collect()
}

fn draw_flags(scene: &Scene, draw: &Draw, (cull, materials, cutoff, effects): FlagsFor) -> u32 {
    let (faces, masked) =
        (draw.faces(cull), scene.materials[draw.material as usize].is_masked(cutoff));
    let flag = |set: bool, flag: u32| if set { flag } else { 0 };
    flag(faces.counter_clockwise, KEEP_COUNTER_CLOCKWISE)
        | flag(faces.clockwise, KEEP_CLOCKWISE)
        | flag(masked && materials, ALPHA_MASKED)
        | flag(effects.decides_visibility(), ALPHA_MASKED)
}
