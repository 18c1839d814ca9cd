//! A scene flattened into the draws that back ends work through.

use std::ops::Range;

use glam::{DAffine3, Vec3, Vec4};

use crate::rules::MAX_SPAN_IDS;
use crate::{AlphaMode, Cull, DrawState, Error, Material, Result, Scene, Topology};

/// Which faces of a draw are kept, by their winding in the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Faces {
    /// Whether triangles that run counter-clockwise in the image are drawn.
    pub counter_clockwise: bool,
    /// Whether triangles that run clockwise in the image are drawn.
    pub clockwise: bool,
}

/// One primitive of one instance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Draw {
    /// An index into `Scene::primitives`.
    pub primitive: u32,
    /// An index into `Scene::instances`.
    pub instance: u32,
    /// The id of the instance's object, from 1.
    pub object_id: u32,
    /// An index into `Scene::materials`.
    pub material: u32,
    /// What the elements are.
    pub topology: Topology,
    /// An index into `DrawList::spans`.
    pub span: u32,
    /// The id of the first element within that span, from 1. The others follow it.
    pub first_id: u32,
    /// The number of triangles, lines or points. Never 0.
    pub element_count: u32,
    /// The instance's transform.
    pub world_from_model: DAffine3,
    /// Whether the transform mirrors, which makes clockwise the front.
    pub mirrored: bool,
    /// Whether the material asks for back faces, and the primitive is not `front_only`.
    pub double_sided: bool,
    /// Whether the material's alpha mode is `Blend`.
    pub blended: bool,
    /// Whether its instance is visible. A hidden draw keeps its ids, and none of its faces.
    pub visible: bool,
    /// The instance's tint.
    pub tint: [f32; 3],
    /// An index into `DrawList::states`, if the instance has a state.
    pub state: Option<u32>,
}

impl Draw {
    /// The base colour of `material` under its tint.
    pub fn base_color(&self, material: &Material) -> [f32; 4] {
        (Vec4::from(material.base_color) * Vec3::from(self.tint).extend(1.0)).into()
    }

    /// The windings that survive `cull`. Lines and points are drawn unless both are dropped.
    pub fn faces(&self, cull: Cull) -> Faces {
        let (front, back) = match cull {
            _ if !self.visible => (false, false),
            Cull::Auto => (true, self.double_sided),
            Cull::Back => (true, false),
            Cull::Front => (false, true),
            Cull::None => (true, true),
        };
        let (counter_clockwise, clockwise) =
            if self.mirrored { (back, front) } else { (front, back) };
        Faces { counter_clockwise, clockwise }
    }
}

/// Consecutive draws whose ids fit in 32 bits, as they start again at 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdSpan {
    /// Indices into `DrawList::draws`.
    pub draws: Range<usize>,
    /// Added to one of its ids, it gives the id in the scene.
    pub ids_before: u64,
    /// Its highest id.
    pub id_count: u32,
}

/// Every draw of a scene, in order of id.
#[derive(Clone, Debug, Default)]
pub struct DrawList {
    /// The draws. Their ids leave no gaps.
    pub draws: Vec<Draw>,
    /// At most one, unless the scene has more than 2^32 − 1 ids.
    pub spans: Vec<IdSpan>,
    /// The highest id within any span.
    pub id_count: u32,
    /// The states that instances have. Neighbours that are alike share one.
    pub states: Vec<DrawState>,
    /// Whether any draw is `blended`.
    pub has_blended: bool,
}

impl DrawList {
    /// Validates and flattens `scene`.
    pub fn new(scene: &Scene) -> Result<Self> {
        Self::in_spans_of(scene, MAX_SPAN_IDS)
    }

    /// The same with at most `span_ids` in a span, unless one draw has more. Images are the same
    /// for any number, so tests give a small one to make a small scene wide.
    pub fn in_spans_of(scene: &Scene, span_ids: u32) -> Result<Self> {
        scene.validate()?;
        let mut list = Self::default();
        for (instance_index, instance) in scene.instances.iter().enumerate() {
            let mirrored = mirrors(&instance.world_from_model);
            let state = instance.state.map(|state| {
                if list.states.last() != Some(&state) {
                    list.states.push(state);
                }
                list.states.len() as u32 - 1
            });
            for primitive_index in instance.primitives.clone() {
                let primitive = &scene.primitives[primitive_index as usize];
                let element_count = primitive.element_count() as u32;
                if element_count == 0 {
                    continue;
                }
                let material = &scene.materials[primitive.material as usize];
                let blended = material.alpha_mode == AlphaMode::Blend;
                list.has_blended |= blended;
                let (span, first_id) = list.take_ids(element_count, span_ids);
                list.draws.push(Draw {
                    primitive: primitive_index,
                    instance: instance_index as u32,
                    material: primitive.material,
                    topology: primitive.topology,
                    span,
                    first_id,
                    element_count,
                    world_from_model: instance.world_from_model,
                    object_id: scene.object_id(instance),
                    mirrored,
                    double_sided: material.double_sided && !primitive.front_only,
                    blended,
                    visible: instance.visible,
                    tint: instance.tint,
                    state,
                });
            }
        }
        Ok(list)
    }

    /// The span and first id of the next draw.
    fn take_ids(&mut self, count: u32, span_ids: u32) -> (u32, u32) {
        let (next, last) = (self.draws.len(), self.spans.last());
        if last.is_none_or(|span| count > span_ids.saturating_sub(span.id_count)) {
            let ids_before = last.map_or(0, |span| span.ids_before + u64::from(span.id_count));
            self.spans.push(IdSpan { draws: next..next, ids_before, id_count: 0 });
        }
        let index = self.spans.len() - 1;
        let span = &mut self.spans[index];
        (span.draws.end, span.id_count) = (next + 1, span.id_count + count);
        self.id_count = self.id_count.max(span.id_count);
        (index as u32, span.id_count - count + 1)
    }

    /// Whether it has several spans, so that the `triangle` output takes 64 bits.
    pub fn is_wide(&self) -> bool {
        self.spans.len() > 1
    }

    /// Fails if it is wide. `user` is something that knows only ids of 32 bits.
    pub fn check_narrow(&self, user: &str) -> Result<()> {
        let [_, .., last] = &self.spans[..] else { return Ok(()) };
        Err(Error::Limit {
            what: format!("the number of triangles in a view for {user}"),
            value: last.ids_before + u64::from(last.id_count),
            limit: MAX_SPAN_IDS.into(),
        })
    }

    /// The primitives of the draws that are `wanted`, each once and in order.
    pub fn primitives(&self, wanted: impl Fn(&Draw) -> bool) -> Vec<usize> {
        let wanted = self.draws.iter().filter(|draw| wanted(draw));
        let mut primitives: Vec<_> = wanted.map(|draw| draw.primitive as usize).collect();
        primitives.sort_unstable();
        primitives.dedup();
        primitives
    }

    /// The draws of `count` instances from `first` on.
    pub fn draws_of(&self, first: usize, count: usize) -> Range<usize> {
        let start_of = |at| self.draws.partition_point(|draw| (draw.instance as usize) < at);
        start_of(first)..start_of(first + count)
    }

    /// Moves the draws of the instances from `first` on.
    pub fn set_poses(&mut self, first: usize, poses: &[DAffine3]) {
        let range = self.draws_of(first, poses.len());
        for draw in &mut self.draws[range] {
            draw.world_from_model = poses[draw.instance as usize - first];
            draw.mirrored = mirrors(&draw.world_from_model);
        }
    }

    /// Shows or hides the draws of the instances from `first` on, and returns which those are.
    pub fn set_visible(&mut self, first: usize, visible: &[bool]) -> Range<usize> {
        let range = self.draws_of(first, visible.len());
        for draw in &mut self.draws[range.clone()] {
            draw.visible = visible[draw.instance as usize - first];
        }
        range
    }

    /// The same for their tints.
    pub fn set_tints(&mut self, first: usize, tints: &[[f32; 3]]) -> Range<usize> {
        let range = self.draws_of(first, tints.len());
        for draw in &mut self.draws[range.clone()] {
            draw.tint = tints[draw.instance as usize - first];
        }
        range
    }

    /// Brings the draws up to date with a material of `scene`. Returns whether any changed.
    pub fn follow_material(&mut self, scene: &Scene, index: usize) -> bool {
        let (material, mut changed) = (&scene.materials[index], false);
        for draw in self.draws.iter_mut().filter(|draw| draw.material as usize == index) {
            let front_only = scene.primitives[draw.primitive as usize].front_only;
            let new =
                (material.alpha_mode == AlphaMode::Blend, material.double_sided && !front_only);
            changed |= new != (draw.blended, draw.double_sided);
            (draw.blended, draw.double_sided) = new;
        }
        self.has_blended = self.draws.iter().any(|draw| draw.blended);
        changed
    }

    /// The index of the draw that holds `id`, which must be one of the first span's.
    pub fn index_of(&self, id: u32) -> usize {
        self.index_in(0, id)
    }

    /// The same for an id within `span`.
    #[inline]
    pub fn index_in(&self, span: u32, id: u32) -> usize {
        let draws = &self.spans[span as usize].draws;
        draws.start + self.draws[draws.clone()].partition_point(|draw| draw.first_id <= id) - 1
    }

    /// The draw that holds one of the scene's ids, and the element's place in that.
    pub fn element_of(&self, id: u64) -> (&Draw, u32) {
        let span = self.spans.partition_point(|span| span.ids_before < id) - 1;
        let id = (id - self.spans[span].ids_before) as u32;
        let draw = &self.draws[self.index_in(span as u32, id)];
        (draw, id - draw.first_id)
    }
}

fn mirrors(pose: &DAffine3) -> bool {
    pose.matrix3.determinant() < 0.0
}
