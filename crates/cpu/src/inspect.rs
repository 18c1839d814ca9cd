//! Tiles, clusters and clipping, as the viewer shows them.

use rastrum_core::inspect::{Aspect, Inspect, Route, Tiling, ids_only, map_ids, map_pixels};
use rastrum_core::{Backend, Camera, Output, Result, Settings, Size};

use crate::CpuBackend;
use crate::pass::{Pass, Sequence, Workspace};
use crate::setup::{ClipFromModel, View};
use crate::tiles::{self, TILE_HEIGHT, TILE_WIDTH};

impl Inspect for CpuBackend {
    /// A bin is a band: a row of tiles.
    fn tiling(&self, settings: &Settings) -> Tiling {
        let tile = Size::new(TILE_WIDTH as u32, TILE_HEIGHT as u32);
        Tiling { tile, bin: Size::new(settings.size.width, tile.height) }
    }

    fn dissect(
        &mut self,
        camera: &Camera,
        settings: &Settings,
        aspect: Aspect,
    ) -> Result<Vec<u32>> {
        self.draw(&[*camera], &ids_only(settings))?;
        let ids = self.read(Output::Triangle, 0)?;
        let (ids, view) = (ids.as_u32().unwrap_or_default(), View::new(camera, settings, 1));
        Ok(match aspect {
            Aspect::TileLoad => self.tile_loads(&view),
            Aspect::Cluster => map_ids(ids, |id| self.first_id_of_cluster(id)),
            Aspect::Route => map_ids(ids, |id| self.route(&view, id) as u32),
        })
    }

    fn color_as_srgb8(&self, output: Output) -> Option<Vec<[u8; 4]>> {
        self.images.first()?.read_srgb8(output, self.last_frame.as_ref()?.1.size)
    }
}

impl CpuBackend {
    fn tile_loads(&self, view: &View) -> Vec<u32> {
        let draws = &self.prepared.draws.draws;
        let sequence = &Sequence::new(0..draws.len() as u32, draws, &self.prepared.clusters);
        let columns = tiles::column_count(view.size);
        let mut loads = vec![0; columns * tiles::band_count(view.size)];
        let pass = Pass { sequence, view, batch_bytes: self.batch_bytes };
        pass.run(&mut Workspace::default(), &mut loads, |load, work| {
            *load += work.triangles.len() as u32
        });
        map_pixels(view.size, |x, y| {
            loads[y as usize / TILE_HEIGHT * columns + x as usize / TILE_WIDTH]
        })
    }

    fn first_id_of_cluster(&self, id: u32) -> u32 {
        let draw = &self.prepared.draws.draws[self.prepared.draws.index_of(id)];
        let clusters = &self.prepared.clusters[draw.primitive as usize];
        let after = clusters.partition_point(|cluster| draw.first_id + cluster.first_element <= id);
        draw.first_id + clusters[after - 1].first_element
    }

    fn route(&self, view: &View, id: u32) -> Route {
        let draw = &self.prepared.draws.draws[self.prepared.draws.index_of(id)];
        let primitive = &self.prepared.scene.primitives[draw.primitive as usize];
        let matrix = ClipFromModel::new(&view.clip_from_world, &draw.world_from_model);
        let count = draw.topology.corners();
        let corners = &primitive.indices[(id - draw.first_id) as usize * count..][..count];
        let is_inside = |&index: &u32| {
            view.viewport.is_inside(matrix.apply(primitive.positions[index as usize]).into())
        };
        if corners.iter().all(is_inside) { Route::Tiled } else { Route::Clipped }
    }
}
