//! The normal that lighting uses.

use pulp::Simd;

use super::material::{BoundTexture, Slot};
use super::surface::Surface;
use crate::simd::{Floats, Mask, out_of_line};

/// A direction whose squared length is under this counts as none.
const MIN_SQUARED_LENGTH: f32 = 1e-30;

/// A unit vector, in the lanes where it `exists`.
#[derive(Clone, Copy)]
struct Direction<S: Simd> {
    unit: Floats<S, 3>,
    exists: Mask<S>,
}

impl<S: Simd> Direction<S> {
    #[inline(always)]
    fn of(vector: Floats<S, 3>) -> Self {
        let squared_length = vector.dot(vector);
        let exists = squared_length.less(f32::INFINITY) & !squared_length.less(MIN_SQUARED_LENGTH);
        Self { unit: vector * (1.0 / squared_length.sqrt()), exists }
    }

    #[inline(always)]
    fn or(self, other: Floats<S, 3>) -> Floats<S, 3> {
        self.exists.select(self.unit, other)
    }
}

impl<S: Simd> Surface<'_, S> {
    /// The `normal` output.
    #[inline(always)]
    pub(super) fn output_normal(&self) -> Floats<S, 3> {
        let normal = self.normal().transformed(&self.shader.view.frame.output_from_world);
        Direction::of(normal).or(Floats::splat(self.simd, 0.0))
    }

    /// The unit normal in the world's axes, after the normal map and reversed on a back face. It
    /// is 0 for a line or point without normals.
    #[inline(always)]
    pub(super) fn normal(&self) -> Floats<S, 3> {
        self.mapped_normal(Slot::Normal, self.shader.material.factors.normal_scale)
    }

    /// The same for the map in `slot`, whose x and y are multiplied by `scale`.
    #[inline(always)]
    pub(super) fn mapped_normal(&self, slot: Slot, scale: f32) -> Floats<S, 3> {
        out_of_line(
            self.simd,
            #[inline(always)]
            || {
                let Direction { unit: mut normal, exists } = self.unmapped_normal();
                if let Some(map) = self.shader.material.texture(slot) {
                    let (tangent, bitangent) = self.axes(normal, Some(map));
                    let [x, y, z, _] = (self.texel(slot) * 2.0 - 1.0).components();
                    let bent =
                        Direction::of((tangent.unit * x + bitangent * y) * scale + normal * z);
                    normal = (tangent.exists & bent.exists).select(bent.unit, normal);
                }
                if self.is_triangle() {
                    let winding = self.weights.counter_clockwise;
                    let back = if self.shader.draw.mirrored { winding } else { !winding };
                    normal = back.select(-normal, normal);
                }
                exists.select(normal, Floats::splat(self.simd, 0.0))
            },
        )
    }

    /// The flat triangle's unit normal on the camera's side. Lines and points face the camera.
    #[inline(always)]
    pub(super) fn geometric_normal(&self, toward_camera: Floats<S, 3>) -> Floats<S, 3> {
        let normal =
            if self.is_triangle() { self.flat_normal().or(toward_camera) } else { toward_camera };
        normal * sign(normal.dot(toward_camera))
    }

    /// The tangent and bitangent of `map`, or of the first texture coordinates, or else 0.
    #[inline(always)]
    pub(super) fn tangents(&self, map: Option<&BoundTexture>) -> [Floats<S, 3>; 2] {
        let (tangent, bitangent) = self.axes(self.unmapped_normal().unit, map);
        let none = Floats::splat(self.simd, 0.0);
        [tangent.or(none), tangent.exists.select(bitangent, none)]
    }

    /// The smooth one, or the flat one where that fails.
    #[inline(always)]
    fn unmapped_normal(&self) -> Direction<S> {
        let matrix = &self.shader.frame.normal_matrix;
        let smooth = match self.attribute(&self.shader.primitive.normals) {
            Some(normals) => Direction::of(self.weights.interpolate(normals).transformed(matrix)),
            None => Direction { unit: self.positions[0], exists: Mask::splat(self.simd, false) },
        };
        if smooth.exists.all() || !self.is_triangle() {
            return smooth;
        }
        let flat = self.flat_normal();
        Direction { unit: smooth.or(flat.unit), exists: smooth.exists | flat.exists }
    }

    #[inline(always)]
    fn flat_normal(&self) -> Direction<S> {
        let [first, second] = self.edges();
        Direction::of(first.cross(second).transformed(&self.shader.frame.normal_matrix))
    }

    /// The edges from corner 0 in model space, scaled so that their largest component is 1.
    #[inline(always)]
    fn edges(&self) -> [Floats<S, 3>; 2] {
        let [a, b, c] = self.positions;
        let scale = 1.0 / (b - a).abs().at_least((c - a).abs()).greatest();
        [(b - a) * scale, (c - a) * scale]
    }

    /// The tangent and the bitangent, at right angles to `normal`.
    #[inline(always)]
    fn axes(
        &self,
        normal: Floats<S, 3>,
        map: Option<&BoundTexture>,
    ) -> (Direction<S>, Floats<S, 3>) {
        let (tangent, sign) = match self.attribute(&self.shader.primitive.tangents) {
            Some(tangents) => self.vertex_tangent(tangents),
            None if self.is_triangle() => {
                let uvs = match map {
                    Some(map) => self.transformed_uvs(map),
                    None => self.uvs(0),
                };
                self.uv_tangent(normal, uvs)
            }
            None => {
                return (Direction { unit: normal, exists: Mask::splat(self.simd, false) }, normal);
            }
        };
        let tangent = Direction::of(tangent - normal * normal.dot(tangent));
        (tangent, normal.cross(tangent.unit) * sign)
    }

    /// The tangent in the world's axes, and the sign of the bitangent.
    #[inline(always)]
    fn vertex_tangent(&self, tangents: [Floats<S, 4>; 3]) -> (Floats<S, 3>, Floats<S>) {
        let tangent = self.weights.interpolate(tangents);
        let handedness = if self.shader.draw.mirrored { -1.0 } else { 1.0 };
        let in_world = tangent.resized(0.0).transformed(&self.shader.frame.tangent_matrix);
        (in_world, sign(tangent.at(3)) * handedness)
    }

    /// Like `vertex_tangent`, from the way that the texture coordinates run over the triangle.
    #[inline(always)]
    fn uv_tangent(
        &self,
        normal: Floats<S, 3>,
        [a, b, c]: [Floats<S, 2>; 3],
    ) -> (Floats<S, 3>, Floats<S>) {
        let ([first, second], matrix) = (self.edges(), &self.shader.frame.tangent_matrix);
        let (first, second) = (first.transformed(matrix), second.transformed(matrix));
        let ([u1, v1], [u2, v2]) = ((b - a).components(), (c - a).components());
        let orientation = sign(u1 * v2 - v1 * u2);
        let agrees = normal.dot(first.cross(second)).greater(0.0);
        ((first * v2 - second * v1) * orientation, agrees.select(-orientation, orientation))
    }
}

/// -1 where `value` is negative, and 1 elsewhere.
#[inline(always)]
fn sign<S: Simd>(value: Floats<S>) -> Floats<S> {
    value.less(0.0).select(-1.0, Floats::splat(value.simd(), 1.0))
}
