//! What culling dropped for a camera that is frozen, as any other camera sees it.

use glam::{DVec3, UVec4};
use rastrum_core::inspect::{Culling, Fate, ids_only};
use rastrum_core::{Backend, Bounds, Camera, Error, Output, Result, Size};

use crate::palette::Rgba;
use crate::state::Request;

/// Each fate, with its name and its tint.
pub const FATES: [(Fate, &str, Option<Rgba>); 4] = [
    (Fate::Drawn, "drawn", None),
    (Fate::Outside, "outside the view", Some([60, 130, 255, 255])),
    (Fate::BetweenSamples, "between samples", Some([240, 220, 0, 255])),
    (Fate::Hidden, "hidden", Some([255, 60, 60, 255])),
];

/// The view that is culled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frozen {
    pub camera: Camera,
    pub size: Size,
}

impl Frozen {
    /// The edges of all that it sees, as far as a scene within `bounds` reaches.
    pub fn edges(&self, bounds: Bounds) -> Vec<[DVec3; 2]> {
        let mut camera = self.camera;
        let reach = camera.eye().distance(bounds.center()) + bounds.radius();
        camera.far = camera.far.min(camera.near.max(0.0) + reach);
        let world_from_clip = camera.clip_from_world(self.size).inverse();
        let corner = |index: usize, depth: f64| {
            let [x, y] = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]][index % 4];
            world_from_clip.project_point3(DVec3::new(x, y, depth))
        };
        let edges_at = |index: usize| {
            let rim = |depth| [corner(index, depth), corner(index + 1, depth)];
            [rim(0.0), rim(1.0), [corner(index, 0.0), corner(index, 1.0)]]
        };
        (0..4).flat_map(edges_at).collect()
    }
}

/// The culling of a frozen view, which is kept while only the other camera moves.
pub struct Dropped {
    of: Request,
    culling: Culling,
    /// The clusters that met each of `FATES`.
    pub counts: [usize; 4],
}

impl Dropped {
    /// `last` if it still holds. The back end must hold the scene of `request`.
    pub fn find(
        last: Option<Self>,
        backend: &mut dyn Backend,
        request: &Request,
        Frozen { camera, size }: Frozen,
    ) -> Result<Self> {
        let mut of = Request { camera, settings: ids_only(&request.settings), ..request.clone() };
        // A draft's thinner lines would make it another view.
        (of.settings.size, of.settings.line_width, of.settings.point_size) = (size, 1.0, 1.0);
        if let Some(last) = last.filter(|last| last.of.covers(&of)) {
            return Ok(last);
        }
        let unsupported = Error::Unsupported { backend: of.backend, what: "frozen culling".into() };
        let culling = backend.inspector().ok_or(unsupported)?.culling(&camera, &of.settings)?;
        Ok(Self { of, counts: FATES.map(|(fate, ..)| culling.count(fate)), culling })
    }

    /// Tints the `pixels` of `request` that show a dropped triangle. They keep their light and shade.
    pub fn tint(
        &self,
        backend: &mut dyn Backend,
        request: &Request,
        pixels: &mut [Rgba],
    ) -> Result<()> {
        backend.draw(&[request.camera], &ids_only(&request.settings))?;
        let ids = backend.read(Output::Triangle, 0)?;
        let shown = ids.as_u32().unwrap_or_default().iter().zip(pixels);
        for (&id, pixel) in shown.filter(|(id, _)| **id > 0) {
            let fate = self.culling.fate_of(id);
            if let Some(tint) = FATES.iter().find(|each| each.0 == fate).and_then(|each| each.2) {
                let light = (90 + u32::from(pixel[1])).min(255);
                let shaded = UVec4::from(tint.map(u32::from)) * light / 255;
                *pixel = shaded.with_w(255).to_array().map(|code| code as u8);
            }
        }
        Ok(())
    }
}
