//! A frame to draw, and its check against the oracle.

use std::sync::Arc;

use rastrum_core::{Backend, Camera, Cull, Scene, Settings, Size};

use crate::{Outcome, Target, View, oracle};

/// Everything that decides the ids and depth of a frame.
#[derive(Clone, Debug)]
pub struct Case {
    /// What is drawn.
    pub scene: Arc<Scene>,
    /// One camera for each view.
    pub cameras: Vec<Camera>,
    /// The size of every view.
    pub size: Size,
    /// Which faces are dropped.
    pub cull: Cull,
}

impl Case {
    /// One view of `scene`, with nothing culled.
    pub fn new(scene: Scene, camera: Camera, size: Size) -> Self {
        Self { scene: Arc::new(scene), cameras: vec![camera], size, cull: Cull::None }
    }

    /// The scene, to change it.
    pub fn scene_mut(&mut self) -> &mut Scene {
        Arc::make_mut(&mut self.scene)
    }

    /// The settings with which `target` draws this.
    pub fn settings(&self, target: Target) -> Settings {
        let mut settings = target.settings(self.size);
        settings.cull = self.cull;
        settings
    }

    /// Gives `backend` the scene and draws it.
    pub fn draw(&self, backend: &mut dyn Backend, target: Target) -> Outcome<Vec<View>> {
        backend.set_scene(Arc::clone(&self.scene))?;
        View::draw(backend, &self.cameras, &self.settings(target))
    }

    /// Fails unless `views` are what the oracle draws.
    pub fn check(&self, views: &[View]) -> Outcome {
        assert_eq!(views.len(), self.cameras.len());
        for (index, (view, camera)) in views.iter().zip(&self.cameras).enumerate() {
            let expected = oracle::draw(&self.scene, camera, self.size, self.cull);
            if let Some(difference) = view.difference_from(&expected)? {
                let Self { size, cull, .. } = self;
                let triangles = self.describe(camera, difference.ids);
                let place = format!("view {index} of {}, {size}, cull {cull}", views.len());
                return Err(format!("{place}: {difference}{triangles}").into());
            }
        }
        Ok(())
    }

    /// A line for each piece of the triangles `ids`, as the oracle snapped it.
    fn describe(&self, camera: &Camera, ids: [u32; 2]) -> String {
        let pieces = oracle::pieces(&self.scene, camera, self.size, self.cull);
        (pieces.iter().filter(|piece| ids.contains(&piece.id)))
            .map(|piece| {
                let kind = if piece.is_clipped { "a piece of triangle" } else { "triangle" };
                let vertices = piece.vertices.map(|vertex| (vertex.x, vertex.y, vertex.z));
                format!("\n  {kind} {} in sub-pixels and depth: {vertices:?}", piece.id)
            })
            .collect()
    }
}
