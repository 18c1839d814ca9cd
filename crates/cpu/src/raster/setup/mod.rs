//! Turns clusters into snapped triangles that may cover a sample, in draw order.

pub(super) mod clip;
mod project;
mod triangle;
mod view;

use glam::Vec4;
use rastrum_core::inspect::Fate;
use rastrum_core::{Draw, Faces, Topology};

use super::pyramid::DepthPyramid;
use crate::geometry::clusters::{Cluster, MAX_ELEMENTS, MAX_VERTICES};
use crate::stats::Counters;
pub use project::{ClipFromModel, Vertex, Viewport};
pub use triangle::{Triangle, doubled_area};
pub use view::View;

const BOTH_FACES: Faces = Faces { counter_clockwise: true, clockwise: true };

/// A cluster's projected vertices.
struct Vertices {
    x: [i32; MAX_VERTICES],
    y: [i32; MAX_VERTICES],
    z: [f32; MAX_VERTICES],
    /// Whether the vertex is inside and may be drawn. Otherwise the rest means nothing.
    plain: [bool; MAX_VERTICES],
}

impl Vertices {
    #[inline(always)]
    fn get(&self, index: u8) -> Vertex {
        let at = usize::from(index);
        Vertex { x: self.x[at], y: self.y[at], z: self.z[at] }
    }

    #[inline(always)]
    fn triangle(&self, [a, b, c]: [u8; 3]) -> [Vertex; 3] {
        [self.get(a), self.get(b), self.get(c)]
    }

    #[inline(always)]
    fn are_plain(&self, [a, b, c]: [u8; 3]) -> bool {
        self.plain[usize::from(a)] & self.plain[usize::from(b)] & self.plain[usize::from(c)]
    }
}

/// Sets up the clusters of one draw in one view.
pub struct DrawSetup<'a> {
    view: &'a View,
    draw: &'a Draw,
    draw_index: u32,
    faces: Faces,
    clip_from_model: ClipFromModel,
    output: &'a mut Vec<Triangle>,
}

impl<'a> DrawSetup<'a> {
    #[inline(always)]
    pub fn new(
        view: &'a View,
        draw: &'a Draw,
        draw_index: u32,
        output: &'a mut Vec<Triangle>,
    ) -> Self {
        let has_faces = draw.topology == Topology::Triangles;
        let faces = if has_faces { draw.faces(view.cull) } else { BOTH_FACES };
        let clip_from_model = ClipFromModel::new(&view.clip_from_world, &draw.world_from_model);
        Self { view, draw, draw_index, faces, clip_from_model, output }
    }

    /// Appends what is left of `cluster` to the output.
    #[inline(always)]
    pub fn add(
        &mut self,
        cluster: &Cluster,
        hiding: Option<&DepthPyramid>,
        counters: &mut Counters,
    ) {
        counters.clusters += 1;
        let fate = self.view.fate(&self.clip_from_model, cluster.bounds, hiding);
        if fate != Fate::Drawn {
            counters.clusters_outside += u64::from(fate == Fate::Outside);
            counters.clusters_hidden += u64::from(fate == Fate::Hidden);
            return;
        }
        let [first, second, third] = cluster.corners();
        counters.elements += first.len() as u64;
        let first_id = self.draw.first_id + cluster.first_element;
        let (vertices, all_plain) = self.project(cluster);
        if all_plain && self.draw.topology == Topology::Triangles {
            return self.add_plain_triangles(cluster, &vertices, first_id);
        }
        for element in 0..first.len() {
            let corners = [first[element], second[element], third[element]];
            let id = first_id + element as u32;
            if vertices.are_plain(corners) {
                self.add_element(vertices.triangle(corners), id);
            } else {
                counters.elements_clipped += u64::from(self.clip(cluster, corners, id));
            }
        }
    }

    /// Also returns whether all the vertices are plain.
    #[inline(always)]
    fn project(&self, cluster: &Cluster) -> (Vertices, bool) {
        let mut vertices = Vertices { x: [0; _], y: [0; _], z: [0.0; _], plain: [false; _] };
        let (matrix, viewport) = (self.clip_from_model, self.view.viewport);
        let [xs, ys, zs] = cluster.coordinates();
        let mut all_plain = true;
        for at in 0..xs.len().min(MAX_VERTICES) {
            let clip = matrix.coordinates(xs[at], ys[at], zs[at]);
            let (Vertex { x, y, z }, drawn) = viewport.project(clip);
            let plain = drawn & viewport.is_inside(clip);
            (vertices.x[at], vertices.y[at], vertices.z[at], vertices.plain[at]) = (x, y, z, plain);
            all_plain &= plain;
        }
        (vertices, all_plain)
    }

    /// The common case. Culling has no branches, because their outcomes would be random.
    #[inline(always)]
    fn add_plain_triangles(&mut self, cluster: &Cluster, vertices: &Vertices, first_id: u32) {
        let (grid, faces) = (self.view.grid, self.faces);
        let [first, second, third] = cluster.corners();
        let mut kept = [false; MAX_ELEMENTS];
        for at in 0..first.len().min(MAX_ELEMENTS) {
            kept[at] = grid.keeps(vertices.triangle([first[at], second[at], third[at]]), faces);
        }
        // A bool is a byte, so a word holds eight flags and most words of a far mesh are 0.
        for (word, flags) in kept.as_chunks::<8>().0.iter().enumerate() {
            let mut bits = u64::from_le_bytes(flags.map(u8::from));
            while bits != 0 {
                let at = 8 * word + bits.trailing_zeros() as usize / 8;
                bits &= bits - 1;
                let corners = vertices.triangle([first[at], second[at], third[at]]);
                self.output.push(grid.triangle(corners, first_id + at as u32, self.draw_index));
            }
        }
    }

    #[inline(always)]
    fn add_element(&mut self, corners @ [a, b, _]: [Vertex; 3], id: u32) {
        match self.draw.topology {
            Topology::Lines => self.add_line(a, b, self.view.half_line, id),
            Topology::Points => {
                let half = self.view.half_point;
                self.add_line(
                    Vertex { x: a.x - half, ..a },
                    Vertex { x: a.x + half, ..a },
                    half,
                    id,
                );
            }
            _ => self.add_triangle(corners, id),
        }
    }

    #[inline(always)]
    fn add_triangle(&mut self, corners: [Vertex; 3], id: u32) {
        if self.view.grid.keeps(corners, self.faces) {
            self.output.push(self.view.grid.triangle(corners, id, self.draw_index));
        }
    }

    /// Adds the parallelogram that the line sweeps along its minor axis.
    #[inline(always)]
    fn add_line(&mut self, a: Vertex, b: Vertex, half_width: i32, id: u32) {
        let mostly_level = (b.x - a.x).abs() >= (b.y - a.y).abs();
        let (dx, dy) = if mostly_level { (0, half_width) } else { (half_width, 0) };
        let moved = |v: Vertex, sign: i32| Vertex { x: v.x + sign * dx, y: v.y + sign * dy, ..v };
        self.add_triangle([moved(a, -1), moved(b, -1), moved(b, 1)], id);
        self.add_triangle([moved(a, -1), moved(b, 1), moved(a, 1)], id);
    }

    /// Handles an element with a vertex that is not plain. Returns whether it had to be cut.
    #[inline(always)]
    fn clip(&mut self, cluster: &Cluster, corners: [u8; 3], id: u32) -> bool {
        let viewport = self.view.viewport;
        let mut clip = [Vec4::ZERO; 3];
        let (mut finite, mut inside) = (true, true);
        for (clip, corner) in clip.iter_mut().zip(corners) {
            *clip = self.clip_from_model.apply(cluster.position(corner));
            finite &= clip.is_finite();
            inside &= viewport.is_inside(clip.to_array());
        }
        // Inside and yet not plain means that rule 3 drops it.
        if !finite || inside {
            return false;
        }
        match self.draw.topology {
            Topology::Lines => self.clip_line(clip[0], clip[1], id),
            Topology::Triangles if !clip::is_outside(clip) => self.clip_triangle(clip, id),
            _ => return false,
        }
        true
    }

    #[inline(always)]
    fn clip_line(&mut self, a: Vec4, b: Vec4, id: u32) {
        let viewport = self.view.viewport;
        if let Some([a, b]) = clip::line(a, b, &viewport)
            && let Some(a) = viewport.project_clipped(a.into())
            && let Some(b) = viewport.project_clipped(b.into())
        {
            self.add_line(a, b, self.view.half_line, id);
        }
    }

    #[inline(always)]
    fn clip_triangle(&mut self, corners: [Vec4; 3], id: u32) {
        let viewport = self.view.viewport;
        let (mut hub, mut previous) = (None, None);
        for (index, vertex) in clip::triangle(corners, &viewport).vertices().iter().enumerate() {
            let vertex = viewport.project_clipped(vertex.as_vec4().into());
            if let (Some(a), Some(b), Some(c)) = (hub, previous, vertex) {
                self.add_triangle([a, b, c], id);
            }
            *(if index == 0 { &mut hub } else { &mut previous }) = vertex;
        }
    }
}
