//! Tiles, clusters, culling and clipping, as the viewer shows them.

use rastrum_core::inspect::{Culling, Fate, Route, map_pixels};
use rastrum_core::{Camera, Draw, Settings};

use crate::frame::Frame;
use crate::geometry::PreparedScene;
use crate::geometry::clusters::Cluster;
use crate::passes::visibility::Nearest;
use crate::raster::{Binner, ClipFromModel, DrawOrder, View, Workspace};
use crate::tiles::{self, TILE_HEIGHT, TILE_WIDTH};

/// The number of triangles that each pixel's tile is handed.
pub fn tile_loads(prepared: &PreparedScene, view: &View, batch_bytes: usize) -> Vec<u32> {
    let draws = &prepared.scene.list.draws;
    let order = &DrawOrder::new(0..draws.len() as u32, draws, &prepared.clusters);
    let columns = tiles::column_count(view.size);
    let mut loads = vec![0; columns * tiles::band_count(view.size)];
    let binner = Binner { order, view, batch_bytes, hiding: None };
    binner.run(&mut Workspace::default(), &mut loads, |load, work| {
        *load += work.triangles.len() as u32
    });
    map_pixels(view.size, |x, y| {
        loads[y as usize / TILE_HEIGHT * columns + x as usize / TILE_WIDTH]
    })
}

/// Draws the nearest surfaces into `tiles` again, and notes what each round does with its clusters.
pub fn culling(
    (prepared, batch_bytes): (&PreparedScene, usize),
    camera: &Camera,
    settings: &Settings,
    tiles: &mut [Nearest],
) -> Culling {
    let (list, view) = (&prepared.scene.list, View::new(camera, settings, 1));
    let matrix = |draw: &Draw| ClipFromModel::new(&view.clip_from_world, &draw.world_from_model);
    let clusters = |draw: &Draw| &prepared.clusters[draw.primitive as usize];
    // A cluster that is in no round was dropped with its node.
    let dropped = |draw: &Draw| {
        let matrix = matrix(draw);
        let culled = clusters(draw).iter().filter(|_| draw.visible);
        let outside = culled.map(|cluster| view.excludes(&matrix, cluster.bounds));
        outside.map(|is_outside| if is_outside { Fate::Outside } else { Fate::Hidden }).collect()
    };
    let mut fates: Vec<Vec<_>> = list.draws.iter().map(dropped).collect();
    Frame::new(prepared, &Default::default(), settings, batch_bytes).watch(
        camera,
        tiles,
        |binner| {
            for (index, piece) in binner.order.pieces() {
                let draw = &list.draws[index as usize];
                let first =
                    clusters(draw).partition_point(|it| it.first_element < piece[0].first_element);
                let matrix = matrix(draw);
                for (fate, cluster) in fates[index as usize][first..].iter_mut().zip(piece) {
                    *fate = view.fate(&matrix, cluster.bounds, binner.hiding);
                }
            }
        },
    );
    let numbers = |clusters: &Vec<Cluster>| {
        let sizes = clusters.iter().map(|cluster| cluster.corners()[0].len());
        sizes.zip(0..).flat_map(|(size, number)| std::iter::repeat_n(number, size)).collect()
    };
    Culling::new(list, prepared.clusters.iter().map(numbers).collect(), fates)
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
