//! Why two rasterizers show different triangles at a pixel, judged by the rasterization rules.

use rastrum::glam::{DVec2, IVec2};
use rastrum::unstable::rules::SUBPIXEL_BITS;
use rastrum::unstable::{DrawList, Trace};
use rastrum::{AlphaMode, Result, Topology};
use serde::Serialize;

use crate::Subject;

/// A vertex that is snapped one step aside on both axes moves an edge by up to √2 sub-pixels.
const SNAP_SUBPIXELS: f64 = 1.5;

/// A clipper that works in f32 can move an edge further, but hardly by a pixel.
const CLIP_SUBPIXELS: f64 = 256.0;

/// What another order of operations can change a depth by, relative to it: about 16 roundings.
const DEPTH_ROUNDING: f32 = 16.0 * f32::EPSILON;

/// The same for a triangle whose vertices were cut from distant ones.
const CLIPPED_DEPTH_ROUNDING: f32 = 1e-3;

/// Hardware takes a wire's width from the difference between neighbouring pixels, which
/// perspective bends. That may move its border by this share of the line width, beside snapping.
const WIRE_WIDTH_SHARE: f64 = 1.0 / 32.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Edge,
    Clipped,
    DepthTie,
    Shading,
    TextureFiltering,
    WireBorder,
    /// One triangle has two values of an output that is neither colour nor id. Only suites see it.
    Interpolation,
    /// No rounding accounts for it, so one of the two is likely at fault.
    Unexplained,
}

impl Cause {
    /// Those that a comparison of back ends counts.
    pub const ALL: [Self; 7] = [
        Self::Edge,
        Self::Clipped,
        Self::DepthTie,
        Self::Shading,
        Self::TextureFiltering,
        Self::WireBorder,
        Self::Unexplained,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Edge => "coverage at an edge",
            Self::Clipped => "a clipped triangle",
            Self::DepthTie => "a depth tie",
            Self::Shading => "shading",
            Self::TextureFiltering => "texture filtering",
            Self::WireBorder => "the border of a wire",
            Self::Interpolation => "interpolation",
            Self::Unexplained => "unexplained",
        }
    }
}

/// The element behind an id.
pub struct Surface {
    pub instance: u32,
    pub is_masked: bool,
    pub is_line: bool,
    /// A line or a point has none.
    pub trace: Option<Trace>,
}

/// Looks up the triangles of a shot's first view.
pub struct Inspector<'a> {
    pub shot: Subject<'a>,
    list: DrawList,
}

impl<'a> Inspector<'a> {
    pub fn new(shot: Subject<'a>) -> Result<Self> {
        Ok(Self { shot, list: DrawList::new(shot.scene)? })
    }

    /// The distance along the view axis of what has `id` and `raw_depth`. The background's is 0.
    pub fn distance(&self, id: u32, raw_depth: f32) -> f32 {
        if id == 0 { 0.0 } else { self.shot.cameras[0].depth_decoder().distance(raw_depth) }
    }

    /// The element that `id` names, at `pixel`. The background and a corrupt id name none.
    pub fn surface(&self, id: u32, pixel: [u32; 2]) -> Option<Surface> {
        if !(1..=self.list.id_count).contains(&id) {
            return None;
        }
        let Subject { scene, cameras, settings } = self.shot;
        let draw = &self.list.draws[self.list.index_of(id)];
        let primitive = &scene.primitives[draw.primitive as usize];
        let trace = (draw.topology == Topology::Triangles).then(|| {
            let indices = primitive.indices.as_chunks::<3>().0[(id - draw.first_id) as usize];
            let corners = indices.map(|index| primitive.positions[index as usize]);
            Trace::new(corners, draw, &cameras[0], settings, pixel)
        });
        let alpha_mode = scene.materials[draw.material as usize].alpha_mode;
        let is_masked = settings.materials && matches!(alpha_mode, AlphaMode::Mask { .. });
        let is_line = draw.topology == Topology::Lines;
        Some(Surface { instance: draw.instance + 1, is_masked, is_line, trace })
    }

    /// Whether `pixel` is where the wireframe of the triangle `id` gives way to its surface.
    pub fn is_wire_border(&self, id: u32, pixel @ [x, y]: [u32; 2]) -> bool {
        let settings = self.shot.settings;
        let piece = settings.wireframe.and_then(|_| self.surface(id, pixel)?.trace?.piece);
        let Some(piece) = piece else { return false };
        let subpixels = f64::from(1 << SUBPIXEL_BITS);
        let width = f64::from(settings.line_width) * subpixels;
        let sample = (DVec2::new(x.into(), y.into()) + 0.5) * subpixels;
        let [a, b, c] = piece.corners.map(|corner| IVec2::from(corner).as_dvec2());
        // A wire is measured along a row or a column, whichever crosses its edge more squarely.
        let distance = |(from, to): (DVec2, DVec2)| {
            (to - from).perp_dot(sample - from).abs() / (to - from).abs().max_element()
        };
        let nearest = [(a, b), (b, c), (c, a)].map(distance).into_iter().fold(f64::MAX, f64::min);
        (nearest - width / 2.0).abs() <= width * WIRE_WIDTH_SHARE + SNAP_SUBPIXELS
    }

    /// Why one rasterizer shows one of the unequal `ids` at `pixel`, and another the other.
    pub fn cause(&self, ids: [u32; 2], pixel: [u32; 2]) -> Cause {
        if ids.iter().any(|&id| id > self.list.id_count) {
            return Cause::Unexplained;
        }
        let surfaces: Vec<Surface> = ids.iter().filter_map(|&id| self.surface(id, pixel)).collect();
        let traced = surfaces.iter().map(|of| Some((of.trace.as_ref()?, of.is_masked)));
        // A line or a point is so thin that all of it is edge.
        let Some(mut traced) = traced.collect::<Option<Vec<_>>>() else { return Cause::Edge };
        // In dispute is a triangle that has no fragment here by the rules, or else the nearer one.
        let depth = |trace: &Trace| trace.fragment().unwrap_or(f32::INFINITY);
        traced.sort_by(|(a, _), (b, _)| depth(b).total_cmp(&depth(a)));
        let (disputed, is_masked) = traced[0];
        let behind = traced.get(1).map(|&(trace, _)| trace);
        explain(disputed, behind, is_masked)
    }
}

fn explain(disputed: &Trace, behind: Option<&Trace>, is_masked: bool) -> Cause {
    let distance = disputed.piece.map_or(f64::INFINITY, |piece| piece.margin.abs());
    let ties = |rounding| behind.is_some_and(|behind| depths_tie(disputed, behind, rounding));
    let at_far_plane = disputed.piece.is_some_and(|piece| {
        piece.covers && piece.depth.abs() <= piece.depth_slope * SNAP_SUBPIXELS as f32 + 1e-7
    });
    let either_cut = disputed.leaves_view || behind.is_some_and(|behind| behind.leaves_view);
    if ties(DEPTH_ROUNDING) {
        Cause::DepthTie
    } else if distance <= SNAP_SUBPIXELS && !disputed.clipped {
        Cause::Edge
    } else if is_masked && disputed.fragment().is_some() {
        Cause::Shading
    } else if (disputed.leaves_view && distance <= CLIP_SUBPIXELS)
        || (either_cut && ties(CLIPPED_DEPTH_ROUNDING))
        || at_far_plane
    {
        Cause::Clipped
    } else {
        Cause::Unexplained
    }
}

/// Whether both have a fragment, and snapping or `rounding` could swap their order.
fn depths_tie(a: &Trace, b: &Trace, rounding: f32) -> bool {
    let slopes: f32 = [a, b].iter().filter_map(|of| Some(of.piece?.depth_slope)).sum();
    a.fragment()
        .zip(b.fragment())
        .is_some_and(|(a, b)| (a - b).abs() <= slopes * SNAP_SUBPIXELS as f32 + a.max(b) * rounding)
}

#[cfg(test)]
mod tests {
    use rastrum::glam::{DAffine3, Vec3};
    use rastrum::{Camera, Primitive, Projection, Scene, Settings, Size};

    use super::*;

    /// Triangles given as x and y in pixels of a 64x64 image, and a distance from 1 to 9.
    fn shot(
        corners: &[[f32; 3]],
    ) -> (std::sync::Arc<Scene>, Vec<rastrum::Camera>, rastrum::Settings) {
        let positions = corners.iter().map(|&[x, y, z]| Vec3::new(x - 32.0, 32.0 - y, -z));
        let mesh = Primitive::triangles(positions.collect(), (0..corners.len() as u32).collect());
        let lens = Projection::Orthographic { height: 64.0 };
        let mut settings = Settings::default();
        settings.size = Size::new(64, 64);
        let cameras = vec![Camera::new(DAffine3::IDENTITY, lens, 1.0, 9.0).unwrap()];
        (Scene::from_primitive(mesh).into(), cameras, settings)
    }

    fn upper_half(distance: f32) -> [[f32; 3]; 3] {
        [[0.0, 0.0, distance], [64.0, 0.0, distance], [64.0, 64.0, distance]]
    }

    #[test]
    fn each_cause_is_told_apart() {
        let through_near_plane = [[0.0, 0.0, 3.0], [64.0, 0.0, 3.0], [0.0, 64.0, -1.0]];
        let triangles = [upper_half(5.0), upper_half(5.0), upper_half(7.0), through_near_plane];
        let (scene, cameras, settings) = &shot(triangles.as_flattened());
        let inspector = Inspector::new(Subject { scene, cameras, settings }).unwrap();
        for (ids, pixel, cause) in [
            ([1, 0], [20, 20], Cause::Edge),
            ([3, 1], [20, 20], Cause::Edge),
            ([1, 2], [40, 10], Cause::DepthTie),
            ([0, 4], [5, 32], Cause::Clipped),
            ([1, 3], [40, 10], Cause::Unexplained),
            ([1, 0], [40, 10], Cause::Unexplained),
            ([0, 1], [10, 40], Cause::Unexplained),
            ([4, 0], [5, 10], Cause::Unexplained),
            ([1, 99], [20, 20], Cause::Unexplained),
        ] {
            assert_eq!(inspector.cause(ids, pixel), cause, "{ids:?} at {pixel:?}");
        }
    }
}
