//! When a scene gets clusters. They make a frame faster, but take time to build and memory to keep.

use rastrum_core::{Error, Pipeline, Result, Stage};
use rastrum_gpu::Role;

use super::request::Request;
use super::schedule::Views;
use super::state::FrameState;
use crate::geometry::ClusterForm;
use crate::passes::{Clustering, sieve};

/// A scene that is drawn this often is likely to be drawn many times more.
const FRAMES: u32 = 4;
/// Building takes about as long as clusters save on drawing each triangle this many times.
const DRAWS_PER_TRIANGLE: u64 = 40;
/// Its launches and its wait take about as long as they save on this many triangles.
const FIXED_TRIANGLES: u64 = 32 << 20;

impl FrameState {
    /// Builds the clusters if the frame needs them, or if they will pay and there is room.
    pub(super) fn consider_clusters(&mut self, request: Request) -> Result<()> {
        let Request { settings, .. } = request;
        let is_hybrid = settings.pipeline == Pipeline::Hybrid && !settings.conservative;
        let is_replaced = |stage| settings.experiment.stages.contains_key(&stage);
        self.plan.needs_clusters =
            is_hybrid && (is_replaced(Stage::Cull) || is_replaced(Stage::Clusters));
        if self.plan.needs_clusters {
            return self.scene.build_clusters(ClusterForm::Expanded);
        }
        let views = Views::new(&self.scene, 1, settings).keyed_count() * self.plan.load.cameras;
        let drawn = self.scene.drawn_triangles.saturating_mul(views as u64);
        let reads_them = is_hybrid || sieve::is_wanted(settings, &self.plan.capacities, drawn);
        let is_open = reads_them && self.scene.clusters().is_none() && !self.plan.forgoes_clusters;
        if is_open && self.clusters_pay(request, drawn) {
            self.plan.forgoes_clusters = match self.build_if_there_is_room() {
                Err(Error::OutOfMemory { .. }) => true,
                built => !built?,
            };
        }
        Ok(())
    }

    /// The frame has `drawn` triangles over all its views.
    fn clusters_pay(&self, Request { keep_tally, .. }: Request, drawn: u64) -> bool {
        match self.plan.capacities.clustering {
            Clustering::AtOnce => true,
            Clustering::Never => false,
            // A profile is of the frame as it will be from then on.
            Clustering::WhenItPays if keep_tally || self.scene.frames >= FRAMES => true,
            Clustering::WhenItPays => {
                drawn >= self.scene.stored_triangles * DRAWS_PER_TRIANGLE + FIXED_TRIANGLES
            }
        }
    }

    /// Returns false if they would push the meshes off the device, which is slower than no clusters.
    /// Meshes that have left it already get theirs, built in host memory.
    fn build_if_there_is_room(&mut self) -> Result<bool> {
        self.scene.meshes.shapes()?;
        let (heap, bytes) = (self.heap.clone(), self.scene.cluster_building_bytes());
        let form = ClusterForm::ForViews(self.plan.load.cameras);
        let has_room = || Ok::<_, Error>(heap.usage().device + bytes <= heap.ceiling()?);
        if heap.bytes_of(Role::Meshes)[1] > 0 {
            return self.scene.build_clusters(form).map(|()| true);
        }
        if heap.usage().spilled > 0 {
            return Ok(false);
        }
        if !has_room()? {
            heap.flush();
        }
        if has_room()? {
            self.scene.build_clusters(form)?;
        }
        if heap.usage().spilled > 0 {
            self.scene.drop_clusters();
        }
        Ok(self.scene.clusters().is_some())
    }
}
