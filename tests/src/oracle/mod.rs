//! `docs/reference/rasterization.md` written out as plainly as possible: one triangle and one pixel at a
//! time. It shares no code with a back end, and takes its numbers from that page.

mod geometry;
mod light;
mod lobes;
mod ordered;
mod tonemap;

use rastrum_core::{Camera, Cull, Scene, Size};

use self::geometry::{Vertex, clip, clip_from_model, project, transform};
pub use self::light::LitPoint;
pub use self::ordered::{Ordered, draw_ordered};
pub use self::tonemap::tonemapped;
use crate::View;

/// A triangle, or a piece of a clipped one, that has passed rules 1 to 3. Its area is positive.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub id: u32,
    pub vertices: [Vertex; 3],
    pub is_clipped: bool,
    pub is_front: bool,
}

/// Draws the triangles of `scene`, all opaque.
pub fn draw(scene: &Scene, camera: &Camera, size: Size, cull: Cull) -> View {
    let mut view = View::background(size);
    for piece in pieces(scene, camera, size, cull) {
        let pixels = |coordinates: [i64; 3], side: u32| {
            let [low, high] = [i64::min, i64::max].map(|pick| coordinates.into_iter().reduce(pick));
            (low.unwrap_or(0) / 256).max(0)..=(high.unwrap_or(0) / 256).min(i64::from(side) - 1)
        };
        for row in pixels(piece.vertices.map(|vertex| vertex.y), size.height) {
            for column in pixels(piece.vertices.map(|vertex| vertex.x), size.width) {
                let sample = [256 * column + 128, 256 * row + 128];
                if !covers(piece.vertices, sample) {
                    continue;
                }
                let pixel = row as usize * size.width as usize + column as usize;
                let depth = depth(piece.vertices, sample);
                if depth > view.depth[pixel] {
                    (view.ids[pixel], view.depth[pixel]) = (piece.id, depth);
                }
            }
        }
    }
    view
}

/// Rules 1 to 3, for every triangle in draw order.
pub(crate) fn pieces(scene: &Scene, camera: &Camera, size: Size, cull: Cull) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut id = 0;
    for instance in &scene.instances {
        let matrix = clip_from_model(camera.clip_from_world(size), instance.world_from_model);
        let mirrors = instance.world_from_model.matrix3.determinant() < 0.0;
        for index in instance.primitives.clone() {
            let primitive = &scene.primitives[index as usize];
            let double_sided =
                scene.materials[primitive.material as usize].double_sided && !primitive.front_only;
            for corners in primitive.indices.as_chunks::<3>().0 {
                id += 1;
                let corners = corners.map(|at| transform(matrix, primitive.positions[at as usize]));
                let (triangles, is_clipped) = clip(corners, size);
                for triangle in triangles {
                    let [Some(a), Some(b), Some(c)] =
                        triangle.map(|corner| project(corner, size, is_clipped))
                    else {
                        continue;
                    };
                    let area = area([a, b, c]);
                    let is_front = (area < 0) != mirrors;
                    if area != 0 && is_kept(is_front, double_sided, cull) {
                        let vertices = if area < 0 { [a, c, b] } else { [a, b, c] };
                        pieces.push(Piece { id, vertices, is_clipped, is_front });
                    }
                }
            }
        }
    }
    pieces
}

fn is_kept(is_front: bool, double_sided: bool, cull: Cull) -> bool {
    match cull {
        Cull::Auto => is_front || double_sided,
        Cull::Back => is_front,
        Cull::Front => !is_front,
        _ => true,
    }
}

fn area([a, b, c]: [Vertex; 3]) -> i64 {
    (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y)
}

/// Rule 4.
fn covers([v0, v1, v2]: [Vertex; 3], [x, y]: [i64; 2]) -> bool {
    [(v0, v1), (v1, v2), (v2, v0)].into_iter().all(|(a, b)| {
        let edge = (b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x);
        let (is_left, is_top) = (b.y < a.y, b.y == a.y && b.x > a.x);
        edge > 0 || (edge == 0 && (is_left || is_top))
    })
}

/// Rule 5.
fn depth([v0, v1, v2]: [Vertex; 3], [x, y]: [i64; 2]) -> f32 {
    let from_first = |v: Vertex| ((v.x - v0.x) as f32, (v.y - v0.y) as f32, v.z - v0.z);
    let ((x1, y1, z1), (x2, y2, z2)) = (from_first(v1), from_first(v2));
    let k = 1.0 / area([v0, v1, v2]) as f32;
    let dx = z1.mul_add(y2, -(z2 * y1)) * k;
    let dy = z2.mul_add(x1, -(z1 * x2)) * k;
    let d = dx.mul_add((x - v0.x) as f32, dy.mul_add((y - v0.y) as f32, v0.z));
    let (lowest, highest) = (v0.z.min(v1.z).min(v2.z), v0.z.max(v1.z).max(v2.z));
    d.max(lowest).min(highest.min(1.0))
}
