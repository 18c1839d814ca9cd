//! What a pass needs to shade the triangles of one view.

use rastrum_core::{Draw, DrawList};

use super::shader::ViewShader;
use crate::raster::View;

/// One view of a scene, ready to be shaded.
#[derive(Clone, Copy)]
pub struct SceneView<'a> {
    pub draws: &'a DrawList,
    pub view: &'a View,
    pub shader: &'a ViewShader<'a>,
    /// Whether each draw has an alpha mask. It is empty if none has.
    pub masked: &'a [bool],
    /// That of the ids that it is given.
    pub span: u32,
}

impl<'a> SceneView<'a> {
    #[inline(always)]
    pub fn is_masked(&self, draw: u32) -> bool {
        self.masked.get(draw as usize) == Some(&true)
    }

    pub fn in_span(self, span: u32) -> Self {
        Self { span, ..self }
    }

    /// The draw that holds `id`, which is not 0.
    pub fn draw_of(&self, id: u32) -> &'a Draw {
        &self.draws.draws[self.draws.index_in(self.span, id)]
    }
}
