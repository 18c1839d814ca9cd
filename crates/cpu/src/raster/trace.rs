//! One triangle at one pixel, with the values that decide whether it is drawn there.

use glam::{DVec2, Vec3, Vec4};
use rastrum_core::rules::SUBPIXEL_BITS;
use rastrum_core::{Camera, Draw, Settings};

use super::coverage::DepthPlane;
use super::setup::{ClipFromModel, Vertex, Viewport, clip, doubled_area};

/// What the rules make of one triangle at the centre of one pixel.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// Whether it is cut by the near plane or the guard band.
    pub clipped: bool,
    /// Whether a corner is outside the view, where other rasterizers may cut it.
    pub leaves_view: bool,
    /// The triangle, or the piece of it that comes nearest to covering the sample. There is none
    /// if the rules drop all of it.
    pub piece: Option<Piece>,
}

/// A snapped triangle at a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    /// The corners in sub-pixels, clockwise in the image.
    pub corners: [[i32; 2]; 3],
    /// Rule 4's edge functions.
    pub edges: [i64; 3],
    /// How far inside the nearest edge the sample is, in sub-pixels. Outside is negative.
    pub margin: f64,
    /// Whether it is dropped for the way it faces, or for having no area.
    pub culled: bool,
    /// Whether the sample is inside by the top-left rule.
    pub covers: bool,
    /// Rule 5's depth.
    pub depth: f32,
    /// The most that the depth changes over one sub-pixel along each axis.
    pub depth_slope: f32,
}

impl Trace {
    /// Follows the triangle of `draw` whose corners, in model space, are `corners`.
    pub fn new(
        corners: [Vec3; 3],
        draw: &Draw,
        camera: &Camera,
        settings: &Settings,
        pixel: [u32; 2],
    ) -> Self {
        let viewport = Viewport::new(settings.size);
        let clip_from_world = camera.clip_from_world(settings.size);
        let matrix = ClipFromModel::new(&clip_from_world, &draw.world_from_model);
        let corners = corners.map(|corner| matrix.apply(corner));
        let clipped = !corners.iter().all(|corner| viewport.is_inside(corner.to_array()));
        let polygon = project(corners, clipped, &viewport);
        let sample = pixel.map(|index| (2 * index as i32 + 1) << (SUBPIXEL_BITS - 1));
        let faces = draw.faces(settings.cull);
        let pieces = (2..polygon.len()).filter_map(|last| {
            let vertices @ [a, b, c] = [polygon[0]?, polygon[last - 1]?, polygon[last]?];
            let area = doubled_area(vertices);
            let kept = (area < 0.0 && faces.counter_clockwise) || (area > 0.0 && faces.clockwise);
            Some(Piece::new(if area < 0.0 { [a, c, b] } else { vertices }, !kept, sample))
        });
        let is_outside = |v: &Vec4| v.z < 0.0 || v.x.abs().max(v.y.abs()).max(v.z) > v.w;
        Self {
            clipped,
            leaves_view: corners.iter().any(is_outside),
            piece: pieces
                .max_by(|a, b| a.covers.cmp(&b.covers).then(a.margin.total_cmp(&b.margin))),
        }
    }

    /// The depth of the triangle's fragment, if it has one here.
    pub fn fragment(&self) -> Option<f32> {
        let piece = self.piece.filter(|piece| piece.covers && !piece.culled)?;
        (piece.depth > 0.0).then_some(piece.depth)
    }
}

/// The vertices of the fan to draw. One that rule 3 drops is `None`.
fn project(corners: [Vec4; 3], clipped: bool, viewport: &Viewport) -> Vec<Option<Vertex>> {
    if !clipped {
        let projected = corners.map(|corner| viewport.project(corner.into()));
        return projected.map(|(vertex, drawn)| drawn.then_some(vertex)).into();
    }
    if !corners.iter().all(|corner| corner.is_finite()) || clip::is_outside(corners) {
        return Vec::new();
    }
    let polygon = clip::triangle(corners, viewport);
    polygon.vertices().iter().map(|cut| viewport.project_clipped(cut.as_vec4().into())).collect()
}

impl Piece {
    fn new(vertices: [Vertex; 3], culled: bool, [x, y]: [i32; 2]) -> Self {
        let (mut edges, mut margin, mut covers) = ([0; 3], f64::INFINITY, true);
        for (index, edge) in edges.iter_mut().enumerate() {
            let (a, b) = (vertices[index], vertices[(index + 1) % 3]);
            let (dx, dy) = (b.x - a.x, b.y - a.y);
            *edge = i64::from(dx) * i64::from(y - a.y) - i64::from(dy) * i64::from(x - a.x);
            covers &= *edge > 0 || (*edge == 0 && (dy < 0 || (dy == 0 && dx > 0)));
            margin = margin.min(*edge as f64 / DVec2::new(dx.into(), dy.into()).length().max(1.0));
        }
        let plane = DepthPlane::new(vertices);
        Self {
            corners: vertices.map(|vertex| [vertex.x, vertex.y]),
            edges,
            margin,
            culled,
            covers,
            depth: plane.at((x - vertices[0].x) as f32, (y - vertices[0].y) as f32),
            depth_slope: plane.dx.abs() + plane.dy.abs(),
        }
    }
}
