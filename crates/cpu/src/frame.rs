//! The passes that make a view's outputs.

use std::time::Instant;

use rastrum_core::shading::MipChains;
use rastrum_core::{AlphaMode, Camera, Draw, DrawList, Ordering, Output, Scene, Settings};

use crate::clusters::Cluster;
use crate::ordered::ColorPass;
use crate::outputs::{self, ViewImages};
use crate::pass::{Pass, Sequence, Workspace};
use crate::setup::View;
use crate::shade::{Shader, ViewShader};
use crate::stats::Stage;
use crate::{counts, visibility};

/// A scene with all that does not depend on the camera.
#[derive(Default)]
pub struct PreparedScene {
    pub scene: std::sync::Arc<Scene>,
    pub draws: DrawList,
    /// The clusters of each primitive.
    pub clusters: Vec<Vec<Cluster>>,
    pub mips: MipChains,
}

/// One view of a scene, ready to be shaded.
#[derive(Clone, Copy)]
pub struct SceneView<'a> {
    pub draws: &'a DrawList,
    pub view: &'a View,
    pub shader: &'a ViewShader<'a>,
    /// Whether each draw has an alpha mask. It is empty if none has.
    masked: &'a [bool],
}

impl<'a> SceneView<'a> {
    #[inline(always)]
    pub fn is_masked(&self, draw: u32) -> bool {
        self.masked.get(draw as usize) == Some(&true)
    }

    /// The draw that holds `id`, which is not 0.
    pub fn draw_of(&self, id: u32) -> &'a Draw {
        &self.draws.draws[self.draws.index_of(id)]
    }
}

/// What the views of a frame share.
pub struct Frame<'a> {
    prepared: &'a PreparedScene,
    settings: &'a Settings,
    shader: Shader<'a>,
    masked: Vec<bool>,
    by_id: Sequence<'a>,
    /// The draws in drawing order and each one's ordering, if colour takes a pass of its own.
    ordered: Option<(Sequence<'a>, Vec<Ordering>)>,
    batch_bytes: usize,
}

impl<'a> Frame<'a> {
    /// Each view's set-up triangles will take about `batch_bytes` at a time.
    pub fn new(prepared: &'a PreparedScene, settings: &'a Settings, batch_bytes: usize) -> Self {
        let PreparedScene { scene, draws: list, clusters, mips } = prepared;
        let draws = &list.draws;
        let is_masked = |draw: &Draw| {
            let alpha_mode = scene.materials[draw.material as usize].alpha_mode;
            settings.materials && matches!(alpha_mode, AlphaMode::Mask { .. })
        };
        let ordered = (settings.msaa > 1 || list.is_ordered(settings)).then(|| {
            let orderings = draws.iter().map(|draw| list.ordering(draw, settings)).collect();
            (Sequence::new(list.order(settings), draws, clusters), orderings)
        });
        let any_masked = draws.iter().any(is_masked);
        Self {
            prepared,
            settings,
            shader: Shader::new(scene, mips, settings),
            masked: draws.iter().filter(|_| any_masked).map(is_masked).collect(),
            by_id: Sequence::new(0..draws.len() as u32, draws, clusters),
            ordered,
            batch_bytes,
        }
    }

    /// Whether any output is made from each pixel's nearest surface. With none it is still found.
    pub fn needs_nearest(&self) -> bool {
        let has_own_pass =
            |output: &Output| output.is_count() || (output.is_color() && self.ordered.is_some());
        self.settings.outputs.is_empty() || !self.settings.outputs.iter().all(has_own_pass)
    }

    /// Fills `images`, which must have been prepared for this frame.
    pub fn draw(&self, camera: &Camera, workspace: &mut Workspace, images: &mut ViewImages) {
        let (settings, shader) = (self.settings, &self.shader.view(camera));
        let (centers, all_samples) =
            (&View::new(camera, settings, 1), &View::new(camera, settings, settings.msaa));
        let draws = &self.prepared.draws;
        let source = |view| SceneView { draws, view, shader, masked: &self.masked };
        let pass = |sequence, view| Pass { sequence, view, batch_bytes: self.batch_bytes };

        if !images.nearest.is_empty() {
            pass(&self.by_id, centers).run(workspace, &mut images.nearest, |tile, work| {
                visibility::draw(source(centers), tile, work);
            });
        }
        if !images.counts.is_empty() {
            pass(&self.by_id, all_samples).run(workspace, &mut images.counts, |tile, work| {
                counts::draw(source(all_samples), tile, work);
            });
        }
        for image in &mut images.shaded {
            let output = image.output;
            if let Some((sequence, orderings)) = self.ordered.as_ref().filter(|_| output.is_color())
            {
                let colors = ColorPass { source: source(all_samples), settings, orderings, output };
                colors.run(pass(sequence, all_samples), workspace, &mut image.values);
                image.blank = None;
            } else {
                let start = Instant::now();
                outputs::shade_nearest(source(centers), settings, &images.nearest, image);
                workspace.cost.charge(Stage::Shade, start);
            }
        }
    }
}
