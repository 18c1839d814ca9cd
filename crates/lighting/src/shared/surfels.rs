//! Turns a scene into surfels, by drawing it in thin slabs from six sides, and bounces light
//! among them.

use bytemuck::Zeroable;
use glam::{DAffine3, DMat3, DVec3};
use rastrum_core::shading::CasterCutoff;
use rastrum_core::{Bounds, Camera, Exposure, Lights, Output, Projection, Result, Settings, Size};
use rastrum_kernels::layouts::*;
use rastrum_kernels::{SURFEL_BOUNCE, SURFEL_CLEARANCE, SURFEL_COLLECT, SURFEL_LIGHT, Span};

use super::device::{Array, LightDevice};
use super::extent::Extent;
use super::quality::Quality;

/// The most cells along a grid's side, and so the most views from one side.
const MOST_SLABS: f64 = 384.0;
/// In cells. No surface on the side of a slab is lost to rounding.
const OVERLAP: f64 = 0.01;
/// The share of the rays that each bounce gets. Only the last one's noise is seen.
const ROUNDS: [f64; 4] = [0.1, 0.1, 0.2, 0.6];
/// The rays of one surfel, over all bounces.
const RAYS: std::ops::Range<usize> = 40..1280;

/// What does not depend on the light.
pub struct Surfels {
    grids: Vec<Grid>,
    list: Array<Surfel>,
    quality: Quality,
}

struct Grid {
    /// In the world.
    corner: DVec3,
    cell: f64,
    shared: SurfelGrid,
    _memory: (Array<u32>, Array<u8>),
}

impl Surfels {
    /// `settings` are those of the frame that decide what its surfaces are.
    pub fn new(
        device: &mut dyn LightDevice,
        extent: &Extent,
        settings: &Settings,
        quality: Quality,
    ) -> Result<Self> {
        // The floor about a model gives it more light than anything else does.
        let whole = extent.zones[extent.zones.len() - 1];
        let around = |zone: &Bounds| Bounds {
            min: (zone.min - zone.radius() / 2.0).max(whole.min),
            max: (zone.max + zone.radius() / 2.0).min(whole.max),
        };
        let grid = |zone| Grid::new(device, around(zone), extent.origin(), quality);
        let grids: Vec<_> = extent.zones.iter().map(grid).collect::<Result<_>>()?;
        let mut capacity = quality.cells() as usize;
        let list = loop {
            let (mut list, counter) = (device.array(capacity)?, device.array_of(&[0])?);
            let mut seed = 0;
            for grid in &grids {
                let (surfels, count) = (list.span, counter.span);
                let params = SurfelCollectParams { surfels, count, seed, ..Zeroable::zeroed() };
                grid.collect(device, settings, params)?;
                seed += grid.shared.faces.count() as u32;
            }
            let mut count = 0u32;
            counter.memory.read(0, bytemuck::bytes_of_mut(&mut count))?;
            if count as usize <= capacity {
                list.span = list.span.slice(0, count as usize);
                break list;
            }
            capacity = count as usize;
        };
        grids.iter().try_for_each(|grid| grid.find_clearance(device))?;
        Ok(Self { grids, list, quality })
    }

    /// These surfels, with `light` on them.
    pub fn with(&self, light: Span<SurfelLight>) -> Bounce {
        let mut grids = [SurfelGrid::zeroed(); MAX_ZONES as usize];
        grids.iter_mut().zip(&self.grids).for_each(|(shared, grid)| *shared = grid.shared);
        let (grid_count, glossy_rays) = (self.grids.len() as u32, self.quality.glossy_rays());
        Bounce { grids, surfels: self.list.span, light, grid_count, glossy_rays }
    }

    /// Their light after all bounces. `illumination` has its shadows, and an exposure of 1.
    pub fn bounce(
        &self,
        device: &dyn LightDevice,
        mut illumination: Illumination,
    ) -> Result<Array<SurfelLight>> {
        let count = self.list.span.count();
        let (mut last, mut next) = (device.array(count)?, device.array(count)?);
        let rays = (self.quality.surfel_rays() / count.max(1)).clamp(RAYS.start, RAYS.end) as f64;
        let bounces = ROUNDS.map(|share| (SURFEL_BOUNCE, (rays * share) as u32));
        for ((kernel, rays), round) in [(SURFEL_LIGHT, 0)].into_iter().chain(bounces).zip(0..) {
            illumination.cache.bounce = self.with(last.span);
            let params =
                SurfelLightParams { illumination, next: next.span, rays, round, padding: [0; 2] };
            device.run(kernel, count, &params)?;
            (last, next) = (next, last);
        }
        Ok(last)
    }
}

impl Grid {
    fn new(
        device: &dyn LightDevice,
        zone: Bounds,
        origin: DVec3,
        quality: Quality,
    ) -> Result<Self> {
        let span = zone.max - zone.min;
        // A spare cell on either side keeps the outermost surfaces inside.
        let counts = |cell: f64| (span / cell).ceil() + 2.0;
        let mut cell = span.max_element() / MOST_SLABS;
        while counts(cell).element_product() > quality.cells() {
            cell *= 1.02;
        }
        let (corner, size) = (zone.min - cell * 1.3, counts(cell).as_uvec3());
        let cells = size.element_product() as usize;
        let (faces, clearance) = (device.array(6 * cells)?, device.array(cells)?);
        let shared = SurfelGrid {
            faces: faces.span,
            clearance: clearance.span,
            corner: (corner - origin).as_vec3().into(),
            inverse_cell: cell.recip() as f32,
            size: size.into(),
            cell: cell as f32,
        };
        Ok(Self { corner, cell, shared, _memory: (faces, clearance) })
    }

    fn collect(
        &self,
        device: &mut dyn LightDevice,
        settings: &Settings,
        params: SurfelCollectParams,
    ) -> Result<()> {
        let mut settings = settings.clone();
        // In the dark, colour is emission.
        settings.outputs =
            vec![Output::RawDepth, Output::Normal, Output::Albedo, Output::LinearColor];
        (settings.lights, settings.exposure) = (Lights::None, Exposure::Stops(0.0));
        settings.environment_strength = 0.0;
        let cells = self.shared.clearance.count();
        let image = |output: &Output| device.array::<u32>(cells * output.channels() as usize);
        let mut images: Vec<_> = settings.outputs.iter().map(image).collect::<Result<_>>()?;
        let targets: Vec<_> = images.iter().map(|image| image.span).collect();
        for face in 0..6 {
            let cameras;
            (cameras, settings.size) = self.slabs(face as usize)?;
            match settings.caster_cutoff.is_some_and(CasterCutoff::leaves_nothing) {
                true => images[0].clear(0, cells)?,
                false => device.draw(&cameras, &settings, &targets)?,
            }
            let params = SurfelCollectParams {
                raw_depths: targets[0].cast(),
                normals: targets[1].cast(),
                albedos: targets[2].cast(),
                emissions: targets[3].cast(),
                grid: self.shared,
                face,
                overlap: OVERLAP as f32,
                ..params
            };
            device.run(SURFEL_COLLECT, cells, &params)?;
        }
        Ok(())
    }

    /// A view through each slab of cells, with a pixel for each cell, as `surfel_collect.cu` reads them.
    fn slabs(&self, face: usize) -> Result<(Vec<Camera>, Size)> {
        let (axis, faces_down, size) = (face / 2, face % 2, self.shared.size);
        let (right, up) = ((axis + 1 + faces_down) % 3, (axis + 2 - faces_down) % 3);
        let [x, y] = [right, up].map(|axis| DVec3::AXES[axis]);
        let matrix3 = DMat3::from_cols(x, y, x.cross(y)).transpose();
        let lens = Projection::Orthographic { height: f64::from(size[up]) * self.cell };
        let reach = (0.5 + OVERLAP) * self.cell;
        let camera = |slab: u32| {
            let mut middle = DVec3::from(size.map(f64::from)) / 2.0;
            middle[axis] = f64::from(slab) + 0.5;
            let translation = -(matrix3 * (self.corner + middle * self.cell));
            Camera::new(DAffine3 { matrix3, translation }, lens, -reach, reach)
        };
        Ok(((0..size[axis]).map(camera).collect::<Result<_>>()?, Size::new(size[right], size[up])))
    }

    fn find_clearance(&self, device: &dyn LightDevice) -> Result<()> {
        let spare = device.array(self.shared.clearance.count())?;
        let (mut before, mut clearance) = (spare.span, self.shared.clearance);
        for axis in 0..3 {
            let grid = SurfelGrid { clearance, ..self.shared };
            let params = SurfelClearanceParams { grid, before, axis, padding: 0 };
            device.run(SURFEL_CLEARANCE, clearance.count(), &params)?;
            (before, clearance) = (clearance, before);
        }
        Ok(())
    }
}
