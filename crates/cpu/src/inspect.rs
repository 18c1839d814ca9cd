//! Tiles, clusters and clipping, as the viewer shows them.

use rastrum_core::inspect::{Route, map_pixels};

use crate::geometry::PreparedScene;
use crate::raster::{Binner, ClipFromModel, DrawOrder, View, Workspace};
use crate::tiles::{self, TILE_HEIGHT, TILE_WIDTH};

/// The number of triangles that each pixel's tile is handed.
pub fn tile_loads(prepared: &PreparedScene, view: &View, batch_bytes: usize) -> Vec<u32> {
    let draws = &prepared.scene.list.draws;
    let order = &DrawOrder::new(0..draws.len() as u32, draws, &prepared.clusters);
    let columns = tiles::column_count(view.size);
    let mut loads = vec![0; columns * tiles::band_count(view.size)];
    let binner = Binner { order, view, batch_bytes };
    binner.run(&mut Workspace::default(), &mut loads, |load, work| {
        *load += work.triangles.len() as u32
    });
    map_pixels(view.size, |x, y| {
        loads[y as usize / TILE_HEIGHT * columns + x as usize / TILE_WIDTH]
    })
}

pub fn first_id_of_cluster(prepared: &PreparedScene, id: u32) -> u32 {
    let draw = &prepared.scene.list.draws[prepared.scene.list.index_of(id)];
    let clusters = &prepared.clusters[draw.primitive as usize];
    let after = clusters.partition_point(|cluster| draw.first_id + cluster.first_element <= id);
    draw.first_id + clusters[after - 1].first_element
}

pub fn route(prepared: &PreparedScene, view: &View, id: u32) -> Route {
    let draw = &prepared.scene.list.draws[prepared.scene.list.index_of(id)];
    let primitive = prepared.scene.primitive(draw.primitive as usize);
    let matrix = ClipFromModel::new(&view.clip_from_world, &draw.world_from_model);
    let count = draw.topology.corners();
    let corners = &primitive.indices[(id - draw.first_id) as usize * count..][..count];
    let is_inside = |&index: &u32| {
        view.viewport.is_inside(matrix.apply(primitive.positions[index as usize]).into())
    };
    if corners.iter().all(is_inside) { Route::Tiled } else { Route::Clipped }
}
