//! `docs/reference/ordered-output.md` as a serial loop over one pixel at a time. It draws unlit triangles,
//! each of which has one colour: its first corner's, or else its material's.

use rastrum_core::rules::sample_positions;
use rastrum_core::{
    AlphaMode, Blend, BlendEquation, BlendFactor, BlendOperation, Camera, Compare, DrawState,
    Scene, Settings, StencilOperation, Transparency,
};

use super::geometry::Vertex;
use super::{Piece, covers, depth, pieces};

/// The `color`, `coverage` and `overdraw` outputs of one view.
#[derive(Default)]
pub struct Ordered {
    /// Premultiplied RGBA, row by row.
    pub color: Vec<f32>,
    /// The masks of covered samples.
    pub coverage: Vec<u32>,
    /// The numbers of fragments.
    pub overdraw: Vec<u32>,
}

/// What a triangle takes from its instance and material.
#[derive(Clone, Copy)]
struct Paint {
    color: [f32; 4],
    state: DrawState,
    is_transparent: bool,
}

struct Sample {
    color: [f32; 4],
    depth: f32,
    stencil: u8,
}

/// Draws `scene` with blending, stencil and multisampling.
pub fn draw_ordered(scene: &Scene, camera: &Camera, settings: &Settings) -> Ordered {
    let paints = paints(scene, settings);
    let mut pieces: Vec<_> = (pieces(scene, camera, settings.size, settings.cull).into_iter())
        .map(|piece| (piece, paints[piece.id as usize - 1]))
        .collect();
    pieces.sort_by_key(|(_, paint)| paint.is_transparent);
    let mut image = Ordered::default();
    for row in 0..i64::from(settings.size.height) {
        let in_row = touching(&pieces, row, |vertex| vertex.y);
        for column in 0..i64::from(settings.size.width) {
            let in_pixel = touching(&in_row, column, |vertex| vertex.x);
            add_pixel(&mut image, &in_pixel, [256 * column, 256 * row], settings);
        }
    }
    image
}

fn touching(pieces: &[(Piece, Paint)], pixel: i64, axis: fn(Vertex) -> i64) -> Vec<(Piece, Paint)> {
    let touches = |at: [i64; 3]| {
        at.iter().any(|&at| at <= 256 * (pixel + 1)) && at.iter().any(|&at| at >= 256 * pixel)
    };
    pieces.iter().copied().filter(|(piece, _)| touches(piece.vertices.map(axis))).collect()
}

/// The paint of every triangle, by id.
fn paints(scene: &Scene, settings: &Settings) -> Vec<Paint> {
    let mut paints = Vec::new();
    for instance in &scene.instances {
        for primitive in instance.primitives.clone().map(|at| &scene.primitives[at as usize]) {
            let blends =
                scene.materials[primitive.material as usize].alpha_mode == AlphaMode::Blend;
            let is_transparent = instance.state.is_none() && (blends || settings.opacity.is_some());
            let default = if is_transparent { DrawState::BLENDED } else { DrawState::OPAQUE };
            for corner in primitive.indices.iter().step_by(3) {
                let base_color = scene.materials[primitive.material as usize].base_color;
                let mut color = *primitive.colors.get(*corner as usize).unwrap_or(&base_color);
                color[3] = settings.opacity.unwrap_or(if blends { color[3] } else { 1.0 });
                paints.push(Paint {
                    color,
                    state: instance.state.unwrap_or(default),
                    is_transparent,
                });
            }
        }
    }
    paints
}

fn add_pixel(
    image: &mut Ordered,
    pieces: &[(Piece, Paint)],
    corner: [i64; 2],
    settings: &Settings,
) {
    let (mut sum, mut coverage, mut has_fragment) = (None, 0, vec![false; pieces.len()]);
    for (index, position) in sample_positions(settings.msaa).iter().enumerate() {
        let at = [0, 1].map(|axis| corner[axis] + 16 * i64::from(position[axis]));
        let mut fragments = Vec::new();
        for (place, (piece, paint)) in pieces.iter().enumerate() {
            let covered = match settings.conservative {
                true => overlaps(piece.vertices, corner),
                false => covers(piece.vertices, at),
            };
            if covered && depth(piece.vertices, at) > 0.0 {
                fragments.push((depth(piece.vertices, at), piece.is_front, paint));
                (coverage, has_fragment[place]) = (coverage | 1 << index, true);
            }
        }
        if settings.transparency == Transparency::Exact {
            let first = fragments.partition_point(|(.., paint)| !paint.is_transparent);
            fragments[first..].sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        let mut sample = Sample { color: settings.background, depth: 0.0, stencil: 0 };
        for (depth, is_front, paint) in fragments {
            sample.apply(depth, is_front, paint);
        }
        let color = glam::Vec4::from(sample.color);
        sum = Some(sum.map_or(color, |sum| sum + color));
    }
    image.color.extend((sum.unwrap_or_default() * (1.0 / settings.msaa as f32)).to_array());
    image.coverage.push(coverage);
    image.overdraw.push(has_fragment.into_iter().map(u32::from).sum());
}

/// Whether no axis and no edge separates the triangle from the pixel's square.
fn overlaps(vertices @ [v0, v1, v2]: [Vertex; 3], [x, y]: [i64; 2]) -> bool {
    let any = |test: &dyn Fn(&Vertex) -> bool| vertices.iter().any(test);
    let boxes_overlap = any(&|v| v.x > x)
        && any(&|v| v.x < x + 256)
        && any(&|v| v.y > y)
        && any(&|v| v.y < y + 256);
    let square = [(x, y), (x + 256, y), (x, y + 256), (x + 256, y + 256)];
    boxes_overlap
        && [(v0, v1), (v1, v2), (v2, v0)].iter().all(|(a, b)| {
            square.iter().any(|(x, y)| (b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x) > 0)
        })
}

impl Sample {
    fn apply(&mut self, depth: f32, is_front: bool, &Paint { color, state, .. }: &Paint) {
        let depth_passes = holds(state.depth_compare, -depth, -self.depth);
        let mut stencil_passes = true;
        if let Some(stencil) = state.stencil {
            let (face, mask) =
                (if is_front { stencil.front } else { stencil.back }, stencil.read_mask);
            stencil_passes = holds(face.compare, stencil.reference & mask, self.stencil & mask);
            let if_passed = if depth_passes { face.pass } else { face.depth_fail };
            let old = i32::from(self.stencil);
            let new = match if stencil_passes { if_passed } else { face.fail } {
                StencilOperation::Keep => old,
                StencilOperation::Zero => 0,
                StencilOperation::Replace => stencil.reference.into(),
                StencilOperation::Invert => 255 - old,
                StencilOperation::IncrementClamp => (old + 1).min(255),
                StencilOperation::DecrementClamp => (old - 1).max(0),
                StencilOperation::IncrementWrap => (old + 1) % 256,
                StencilOperation::DecrementWrap => (old + 255) % 256,
            };
            self.stencil ^= (self.stencil ^ new as u8) & stencil.write_mask;
        }
        if !(depth_passes && stencil_passes) {
            return;
        }
        if state.depth_write {
            self.depth = depth;
        }
        let old = self.color;
        for channel in (0..4).filter(|&channel| state.color_write[channel]) {
            self.color[channel] = match state.blend {
                Some(blend) => blended(&blend, channel, color, old),
                None if channel == 3 => color[3],
                None => color[channel] * color[3],
            };
        }
    }
}

fn holds<T: PartialOrd>(compare: Compare, new: T, stored: T) -> bool {
    match compare {
        Compare::Never => false,
        Compare::Less => new < stored,
        Compare::Equal => new == stored,
        Compare::LessOrEqual => new <= stored,
        Compare::Greater => new > stored,
        Compare::NotEqual => new != stored,
        Compare::GreaterOrEqual => new >= stored,
        Compare::Always => true,
    }
}

fn blended(blend: &Blend, channel: usize, source: [f32; 4], destination: [f32; 4]) -> f32 {
    use BlendFactor::*;
    let equation: BlendEquation = if channel < 3 { blend.color } else { blend.alpha };
    let [fs, fd] = [equation.source, equation.destination].map(|factor| {
        let value = match factor {
            Zero | One => 0.0,
            Source | OneMinusSource => source[channel],
            SourceAlpha | OneMinusSourceAlpha => source[3],
            Destination | OneMinusDestination => destination[channel],
            DestinationAlpha | OneMinusDestinationAlpha => destination[3],
            Constant | OneMinusConstant => blend.constant[channel],
            _ if channel == 3 => 1.0,
            _ => source[3].min(1.0 - destination[3]),
        };
        if factor as u8 % 2 == 1 { 1.0 - value } else { value }
    });
    let (s, d) = (source[channel], destination[channel]);
    match equation.operation {
        BlendOperation::Add => d.mul_add(fd, s * fs),
        BlendOperation::Subtract => (-d).mul_add(fd, s * fs),
        BlendOperation::ReverseSubtract => d.mul_add(fd, -(s * fs)),
        BlendOperation::Min if d < s => d,
        BlendOperation::Max if d > s => d,
        _ => s,
    }
}
