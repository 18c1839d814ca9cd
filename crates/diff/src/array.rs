//! The caller's arrays, and what kernels make of them.

use rastrum_kernels::Span;
use rastrum_kernels::layouts::diff::{Faces, Mesh, Stack};

/// A contiguous array that starts at a multiple of 16 bytes. The default is an absent one.
#[derive(Clone, Debug, Default)]
pub struct Array {
    /// Where it starts.
    pub address: u64,
    /// Its sizes, the slowest first.
    pub shape: Vec<usize>,
    /// Its length in bytes.
    pub bytes: usize,
}

impl Array {
    pub(crate) fn span<T>(&self) -> Span<T> {
        Span::new(self.address, self.bytes / size_of::<T>())
    }

    /// The size of the axis that is `place` from the last.
    pub(crate) fn size_from_end(&self, place: usize) -> u32 {
        self.shape[self.shape.len() - 1 - place] as u32
    }

    /// The images that its first three axes are.
    pub(crate) fn stack(&self) -> Stack {
        let [views, height, width] = [0, 1, 2].map(|axis| self.shape[axis] as u32);
        Stack::new(views, height, width)
    }

    /// Itself as indices into `vertices`, which may have a first axis of views.
    pub(crate) fn faces(&self, vertices: &Array) -> Faces {
        let count = vertices.size_from_end(1);
        let per_view = vertices.shape.len() == 3 && vertices.shape[0] > 1;
        let view_stride = if per_view { count.into() } else { 0 };
        Faces { indices: self.span(), count: self.shape[0] as u32, vertices: count, view_stride }
    }

    /// Itself as the positions of the triangles `indices`.
    pub(crate) fn mesh(&self, indices: &Array) -> Mesh {
        Mesh { positions: self.span(), faces: indices.faces(self) }
    }
}
