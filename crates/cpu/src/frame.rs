//! The passes that make a view's outputs.

use std::time::Instant;

use rastrum_core::{Camera, Draw, Ordering, Output, Settings};
use rastrum_lighting::HostLight;

use crate::geometry::PreparedScene;
use crate::output::{PackedImages, TiledImages};
use crate::passes::ordered::ColorPass;
use crate::passes::rounds::Hierarchy;
use crate::passes::visibility::Nearest;
use crate::passes::{counts, deferred, visibility};
use crate::raster::{Binner, DrawOrder, View, Workspace};
use crate::shade::{SceneView, Shader};
use crate::stats::Stage;

/// What the views of a frame share.
pub struct Frame<'a> {
    prepared: &'a PreparedScene,
    settings: &'a Settings,
    shader: Shader<'a>,
    masked: Vec<bool>,
    by_id: DrawOrder<'a>,
    /// None unless hidden clusters are culled.
    hierarchy: Option<Hierarchy<'a>>,
    /// The draws in drawing order and each one's ordering, if colour takes a pass of its own.
    ordered: Option<(DrawOrder<'a>, Vec<Ordering>)>,
    batch_bytes: usize,
}

impl<'a> Frame<'a> {
    /// Each view's set-up triangles will take about `batch_bytes` at a time.
    pub fn new(
        prepared: &'a PreparedScene,
        light: &'a HostLight,
        settings: &'a Settings,
        batch_bytes: usize,
    ) -> Self {
        let PreparedScene { scene, clusters, mips } = prepared;
        let (list, draws) = (&scene.list, &scene.list.draws);
        let is_masked = |draw: &Draw| {
            let material = &scene.original.materials[draw.material as usize];
            settings.materials && material.is_masked(settings.caster_cutoff)
        };
        let ordered = (settings.msaa > 1 || list.is_ordered(settings)).then(|| {
            let orderings = draws.iter().map(|draw| list.ordering(draw, settings)).collect();
            (DrawOrder::new(list.order(settings), draws, clusters), orderings)
        });
        let any_masked = draws.iter().any(is_masked);
        Self {
            prepared,
            settings,
            shader: Shader::new(scene, mips, light, settings),
            masked: draws.iter().filter(|_| any_masked).map(is_masked).collect(),
            by_id: DrawOrder::new(0..draws.len() as u32, draws, clusters),
            hierarchy: Hierarchy::new(draws, clusters, settings.size),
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
    pub fn draw(&self, camera: &Camera, workspace: &mut Workspace, images: &mut TiledImages) {
        let (settings, shader) = (self.settings, &self.shader.view(camera));
        let (centers, all_samples) =
            (&View::new(camera, settings, 1), &View::new(camera, settings, settings.msaa));
        let draws = &self.prepared.scene.list;
        let source = |view| SceneView { draws, view, shader, masked: &self.masked };
        let binner =
            |order, view| Binner { order, view, batch_bytes: self.batch_bytes, hiding: None };

        if !images.nearest.is_empty() {
            self.find_nearest(source(centers), workspace, &mut images.nearest, |_| {});
        }
        if !images.counts.is_empty() {
            binner(&self.by_id, all_samples).run(workspace, &mut images.counts, |tile, work| {
                counts::draw(source(all_samples), tile, work);
            });
        }
        for image in &mut images.shaded {
            let (output, quantity) = (image.output, image.quantity);
            if let Some((order, orderings)) = self.ordered.as_ref().filter(|_| output.is_color()) {
                let colors =
                    ColorPass { source: source(all_samples), settings, orderings, quantity };
                colors.run(binner(order, all_samples), workspace, &mut image.values);
                image.blank = None;
            } else {
                let start = Instant::now();
                deferred::shade_nearest(source(centers), settings, &images.nearest, image);
                workspace.cost.add_time(Stage::Shade, start);
            }
        }
    }

    /// Finds the nearest surfaces alone, and shows `watch` each walk over some of the draws.
    pub fn watch(&self, camera: &Camera, tiles: &mut [Nearest], watch: impl FnMut(&Binner)) {
        let (view, shader) = (&View::new(camera, self.settings, 1), &self.shader.view(camera));
        let source =
            SceneView { draws: &self.prepared.scene.list, view, shader, masked: &self.masked };
        self.find_nearest(source, &mut Workspace::default(), tiles, watch);
    }

    fn find_nearest(
        &self,
        source: SceneView,
        workspace: &mut Workspace,
        tiles: &mut [Nearest],
        mut watch: impl FnMut(&Binner),
    ) {
        let Self { by_id: order, batch_bytes, .. } = self;
        if let Some(hierarchy) = &self.hierarchy {
            return hierarchy.draw((source, *batch_bytes), workspace, tiles, watch);
        }
        let binner = Binner { order, view: source.view, batch_bytes: *batch_bytes, hiding: None };
        watch(&binner);
        binner.run(workspace, tiles, |tile, work| visibility::draw::<true>(source, tile, work));
    }

    /// Like `draw`, and then copies the view out of `images` into its `words` of a `PackedImages`.
    pub fn draw_packed(
        &self,
        camera: &Camera,
        workspace: &mut Workspace,
        images: &mut TiledImages,
        words: &mut [u32],
    ) {
        self.draw(camera, workspace, images);
        let (size, draws, decoder) =
            (self.settings.size, &self.prepared.scene.list, camera.depth_decoder());
        PackedImages::pack(self.settings, words, |output| {
            images.read(output, size, draws, decoder)
        });
    }
}
