//! The passes that make a view's outputs.

use std::time::Instant;

use rastrum_core::pixel_history::PixelHistory;
use rastrum_core::shading::{is_glass, shows_glass};
use rastrum_core::{Camera, ColorOutput, Cull, Draw, Ordering, Output, Pixels, Result, Settings};
use rastrum_lighting::{HostBehind, HostLight};

use crate::geometry::PreparedScene;
use crate::output::{PackedImages, TiledImages};
use crate::passes::ordered::ColorPass;
use crate::passes::rounds::Hierarchy;
use crate::passes::visibility::Nearest;
use crate::passes::{counts, deferred, visibility};
use crate::raster::{Binner, DrawOrder, View, Workspace};
use crate::shade::{Quantity, SceneView, Shader, ViewShader};
use crate::stats::Stage;

/// What the views of a frame share.
pub struct Frame<'a> {
    prepared: &'a PreparedScene,
    settings: &'a Settings,
    shader: Shader<'a>,
    masked: Vec<bool>,
    all: Selection<'a>,
    /// The draws that are not glass, if any are.
    without_glass: Option<Selection<'a>>,
    batch_bytes: usize,
}

/// Some of the scene's draws.
struct Selection<'a> {
    by_id: DrawOrder<'a>,
    /// None unless hidden clusters are culled.
    hierarchy: Option<Hierarchy<'a>>,
    /// The draws in drawing order and each one's ordering, if colour takes a pass of its own.
    ordered: Option<(DrawOrder<'a>, Vec<Ordering>)>,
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
        let select = |keeps: &dyn Fn(&Draw) -> bool| {
            let is_kept = |index: &u32| keeps(&draws[*index as usize]);
            let ordered = (settings.msaa > 1 || list.is_ordered(settings)).then(|| {
                let orderings = draws.iter().map(|draw| list.ordering(draw, settings)).collect();
                let order = list.order(settings).into_iter().filter(is_kept);
                (DrawOrder::new(order, draws, clusters), orderings)
            });
            Selection {
                by_id: DrawOrder::new((0..draws.len() as u32).filter(is_kept), draws, clusters),
                hierarchy: Hierarchy::new(draws, clusters, settings.size, keeps),
                ordered,
            }
        };
        let materials = &scene.original.materials;
        let has_glass = shows_glass(settings) && materials.iter().any(is_glass);
        let any_masked = draws.iter().any(is_masked);
        Self {
            prepared,
            settings,
            shader: Shader::new(scene, mips, light, settings),
            masked: draws.iter().filter(|_| any_masked).map(is_masked).collect(),
            all: select(&|_| true),
            without_glass: has_glass
                .then(|| select(&|draw| !is_glass(&materials[draw.material as usize]))),
            batch_bytes,
        }
    }

    /// Whether any output is made from each pixel's nearest surface. With none it is still found.
    pub fn needs_nearest(&self) -> bool {
        let has_own_pass = |output: &Output| {
            output.is_count() || (output.is_color() && self.all.ordered.is_some())
        };
        self.settings.outputs.is_empty() || !self.settings.outputs.iter().all(has_own_pass)
    }

    /// Fills `images`, which must have been prepared for this frame.
    pub fn draw(
        &self,
        camera: &Camera,
        workspace: &mut Workspace,
        images: &mut TiledImages,
    ) -> Result<()> {
        let shader = self.view_shader(camera, workspace)?;
        self.draw_selection(&self.all, (camera, &shader), workspace, images);
        Ok(())
    }

    /// It holds what glass shows, if there is any.
    fn view_shader(&self, camera: &Camera, workspace: &mut Workspace) -> Result<ViewShader<'_>> {
        let mut shader = self.shader.view(camera);
        if let Some(selection) = &self.without_glass {
            shader.behind = Some(self.draw_behind(selection, (camera, &shader), workspace)?);
        }
        Ok(shader)
    }

    fn draw_behind(
        &self,
        selection: &Selection,
        (camera, shader): (&Camera, &ViewShader),
        workspace: &mut Workspace,
    ) -> Result<HostBehind> {
        let (mut images, mut settings) = (TiledImages::default(), self.settings.clone());
        settings.outputs = vec![Output::LinearColor];
        images.prepare(&settings, true)?;
        self.draw_selection(selection, (camera, shader), workspace, &mut images);
        let (draws, decoder) = (&self.prepared.scene.list, camera.depth_decoder());
        let read = |output| images.read(output, settings.size, draws, decoder);
        match [Output::LinearColor, Output::RawDepth].map(read) {
            [Some(Pixels::F32(colors)), Some(Pixels::F32(depths))] => {
                HostBehind::new(camera, settings.size, &colors, &depths)
            }
            _ => unreachable!("both were drawn, and hold floats"),
        }
    }

    fn draw_selection(
        &self,
        selection: &Selection,
        (camera, shader): (&Camera, &ViewShader),
        workspace: &mut Workspace,
        images: &mut TiledImages,
    ) {
        let settings = self.settings;
        let (centers, all_samples) =
            (&View::new(camera, settings, 1), &View::new(camera, settings, settings.msaa));
        let draws = &self.prepared.scene.list;
        let source = |view| SceneView { draws, view, shader, masked: &self.masked, span: 0 };
        let binner =
            |order, view| Binner { order, view, batch_bytes: self.batch_bytes, hiding: None };

        if !images.nearest.is_empty() {
            self.find_nearest(selection, source(centers), workspace, &mut images.nearest, |_| {});
        }
        if !images.counts.is_empty() {
            binner(&selection.by_id, all_samples).run(
                workspace,
                &mut images.counts,
                |tile, work| {
                    counts::draw(source(all_samples), tile, work);
                },
            );
        }
        for image in &mut images.shaded {
            let (output, quantity) = (image.output, image.quantity);
            if let Some((order, orderings)) =
                selection.ordered.as_ref().filter(|_| output.is_color())
            {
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
        let source = SceneView {
            draws: &self.prepared.scene.list,
            view,
            shader,
            masked: &self.masked,
            span: 0,
        };
        self.find_nearest(&self.all, source, &mut Workspace::default(), tiles, watch);
    }

    fn find_nearest(
        &self,
        Selection { by_id: order, hierarchy, .. }: &Selection,
        source: SceneView,
        workspace: &mut Workspace,
        tiles: &mut [Nearest],
        mut watch: impl FnMut(&Binner),
    ) {
        let batch_bytes = self.batch_bytes;
        if let Some(hierarchy) = hierarchy {
            return hierarchy.draw((source, batch_bytes), workspace, tiles, watch);
        }
        let binner = Binner { order, view: source.view, batch_bytes, hiding: None };
        watch(&binner);
        binner.run(workspace, tiles, |tile, work| visibility::draw::<true>(source, tile, work));
    }

    /// The fragments that `draw` makes the colour of `pixel` from, and those that it drops.
    pub fn history(&self, camera: &Camera, pixel: [u32; 2]) -> Result<PixelHistory> {
        let (settings, shader) =
            (self.settings, &self.view_shader(camera, &mut Workspace::default())?);
        let (draws, mut both_faces) = (&self.prepared.scene.list, settings.clone());
        both_faces.cull = Cull::None;
        let view = &View::new(camera, &both_faces, settings.msaa);
        let order = &DrawOrder::new(draws.order(settings), &draws.draws, &self.prepared.clusters);
        let orderings: Vec<_> = draws.draws.iter().map(|it| draws.ordering(it, settings)).collect();
        let source = SceneView { draws, view, shader, masked: &self.masked, span: 0 };
        let quantity = Quantity::Color(ColorOutput::Color);
        Ok(ColorPass { source, settings, orderings: &orderings, quantity }
            .history(Binner { order, view, batch_bytes: self.batch_bytes, hiding: None }, pixel))
    }

    /// Like `draw`, and then copies the view out of `images` into its `words` of a `PackedImages`.
    pub fn draw_packed(
        &self,
        camera: &Camera,
        workspace: &mut Workspace,
        images: &mut TiledImages,
        words: &mut [u32],
    ) -> Result<()> {
        self.draw(camera, workspace, images)?;
        let (size, draws, decoder) =
            (self.settings.size, &self.prepared.scene.list, camera.depth_decoder());
        PackedImages::pack(self.settings, words, |output| {
            images.read(output, size, draws, decoder)
        });
        Ok(())
    }
}
