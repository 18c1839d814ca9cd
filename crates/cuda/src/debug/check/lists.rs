//! The contracts of the setup, bin and coarse stages.

use std::ops::Range;

use rastrum_core::Result;
use rastrum_gpu::Device;
use rastrum_kernels::Cells;
use rastrum_kernels::layouts::*;

use super::UNWRITTEN;
use crate::debug::inspect::download;

/// What a stage did wrong.
type Verdict<T = ()> = std::result::Result<T, String>;

/// Checks what `stage` has just written. A part that did not fit is drawn again, so it passes.
pub(super) fn check(
    device: &dyn Device,
    stage: &str,
    params: &TiledParams,
    cells: Cells,
) -> Result<Verdict> {
    let counters = download(device, params.part.counters, 1)?[0];
    if let Err(fault) = check_counters(params, &counters, cells) {
        return Ok(Err(fault));
    }
    let triangles = download(device, params.triangles, counters.triangles)?;
    let bin_entries = download(device, params.bin_entries, counters.bin_entries)?;
    let tile_entries = download(device, params.tile_entries, counters.tile_entries)?;
    let held = [triangles.len(), bin_entries.len(), tile_entries.len()].map(|count| count as u64);
    if held != [counters.triangles, counters.bin_entries, counters.tile_entries] {
        return Ok(Ok(()));
    }
    let chunk_runs = download(device, params.chunk_runs, u64::MAX)?;
    let (runs, entries) = match stage {
        "bin" => (download(device, params.bin_runs, u64::MAX)?, bin_entries),
        "coarse" => (download(device, params.tile_runs, u64::MAX)?, tile_entries),
        _ => Default::default(),
    };
    Ok((0..params.part.view_count).try_for_each(|view| {
        let order = draw_order(params, &chunk_runs, &triangles, view)?;
        let is_bins = stage == "bin";
        let lists = Lists { params, cells, is_bins, view, runs: &runs, entries: &entries };
        if stage == "setup" { Ok(()) } else { lists.check(&triangles, &order) }
    }))
}

/// A queue grows to what its counter asks for, so a wild one must not be believed.
fn check_counters(params: &TiledParams, counters: &Counters, cells: Cells) -> Verdict {
    let chunks = u64::from(params.part.view_count) * u64::from(params.part.item_count);
    let bins = u64::from(params.bin_columns * params.bin_rows);
    let lists = bins * u64::from(cells.bin_lists().pow(2));
    [
        ("triangles", counters.triangles, chunks * u64::from(CHUNK_TRIANGLES * MAX_PIECES)),
        ("bin_entries", counters.bin_entries, counters.triangles.saturating_mul(bins)),
        ("tile_entries", counters.tile_entries, counters.triangles.saturating_mul(lists)),
    ]
    .into_iter()
    .find(|(_, count, most)| count > most)
    .map_or(Ok(()), |(name, count, most)| {
        Err(format!("counters.{name} is {count}, but there can be at most {most}"))
    })
}

fn places(run: Run, queue_length: usize) -> Verdict<Range<usize>> {
    let places = run.start as usize..run.start as usize + run.count as usize;
    match run.count.to_ne_bytes() {
        [0, 0, 0, 0] => Ok(0..0),
        [UNWRITTEN, UNWRITTEN, UNWRITTEN, UNWRITTEN] => Err("was never written".into()),
        _ if places.end > queue_length => {
            Err(format!("is {places:?}, but the queue's counter is only {queue_length}"))
        }
        _ => Ok(places),
    }
}

/// The indices of a view's triangles, in the order in which setup left them.
fn draw_order(
    params: &TiledParams,
    runs: &[Run],
    triangles: &[Triangle],
    view: u32,
) -> Verdict<Vec<u32>> {
    let (chunks, mut order) = (params.part.item_count as usize, Vec::new());
    for (chunk, &run) in runs[view as usize * chunks..][..chunks].iter().enumerate() {
        let places = places(run, triangles.len());
        let mut last_id = 0;
        for index in places.map_err(|fault| format!("the run of chunk {chunk} {fault}"))? {
            let ([columns, rows], id) = (box_of(&triangles[index]), triangles[index].origin.id);
            if columns.is_empty() || rows.is_empty() {
                continue;
            } else if columns.end > params.frame.width || rows.end > params.frame.height {
                return Err(format!("the box of triangle {id} reaches past the image"));
            } else if id < last_id {
                return Err(format!("triangle {id} is out of order: it follows {last_id}"));
            }
            last_id = id;
            order.push(index as u32);
        }
    }
    Ok(order)
}

/// One view's lists of bins or of tiles.
struct Lists<'a> {
    params: &'a TiledParams,
    cells: Cells,
    is_bins: bool,
    view: u32,
    runs: &'a [Run],
    entries: &'a [u32],
}

impl Lists<'_> {
    /// `order` has the view's triangles in draw order. The fault is that of the earliest.
    fn check(&self, triangles: &[Triangle], order: &[u32]) -> Verdict {
        let mut rank_of = vec![None; triangles.len()];
        (0..).zip(order).for_each(|(rank, &index)| rank_of[index as usize] = Some(rank));
        let [columns, rows] =
            self.cells_over([0..self.params.frame.width, 0..self.params.frame.height]);
        let all_cells = rows.flat_map(|row| columns.clone().map(move |column| [column, row]));
        let mut lists: Vec<Vec<usize>> =
            all_cells.map(|cell| self.ranks(cell, triangles, &rank_of)).collect::<Verdict<_>>()?;
        let id = |rank: usize| triangles[order[rank] as usize].origin.id;

        let misplaced = (0..).zip(&lists).filter_map(|(cell, list)| {
            let pair =
                list.windows(2).filter(|pair| pair[1] <= pair[0]).min_by_key(|pair| pair[1])?;
            Some((pair[1], pair[0], [cell % columns.end, cell / columns.end]))
        });
        if let Some((rank, before, cell)) = misplaced.min() {
            let (id, before, cell) = (id(rank), id(before), self.name(cell));
            let fault = if before == id { "listed twice" } else { "out of order" };
            return Err(format!("triangle {id} is {fault} in {cell}: it follows {before}"));
        }

        lists.iter_mut().for_each(|list| list.reverse());
        for (rank, &index) in order.iter().enumerate() {
            let triangle = &triangles[index as usize];
            let [across, down] = self.cells_over(box_of(triangle));
            for cell in down.flat_map(|row| across.clone().map(move |column| [column, row])) {
                let list = &mut lists[(cell[1] * columns.end + cell[0]) as usize];
                let is_listed = list.pop_if(|next| *next == rank).is_some();
                if !is_listed && let Some([x, y]) = covered_pixel(triangle, self.pixels(cell)) {
                    let (id, cell) = (id(rank), self.name(cell));
                    return Err(format!(
                        "triangle {id} is lost from {cell}, where it covers pixel ({x}, {y})"
                    ));
                }
            }
        }
        Ok(())
    }

    /// The place in draw order of each triangle in the list of `cell`.
    fn ranks(
        &self,
        cell: [i32; 2],
        triangles: &[Triangle],
        rank_of: &[Option<usize>],
    ) -> Verdict<Vec<usize>> {
        let mut ranks = Vec::new();
        for run in self.run_indices(cell) {
            let places = places(self.runs[run], self.entries.len());
            let places = places.map_err(|fault| format!("a run of {} {fault}", self.name(cell)))?;
            for &index in &self.entries[places] {
                let Some(&Some(rank)) = rank_of.get(index as usize) else {
                    let cell = self.name(cell);
                    return Err(format!("{cell} lists {index}, which is no triangle of that view"));
                };
                let triangle = &triangles[index as usize];
                let [columns, rows] = self.cells_over(box_of(triangle));
                if !(columns.contains(&cell[0]) && rows.contains(&cell[1])) {
                    let (id, cell) = (triangle.origin.id, self.name(cell));
                    return Err(format!("triangle {id} is listed in {cell}, which its box misses"));
                }
                ranks.push(rank);
            }
        }
        Ok(ranks)
    }

    fn run_indices(&self, cell: [i32; 2]) -> impl Iterator<Item = usize> {
        let TiledParams { bin_columns, bin_rows, partitions, slices, .. } = *self.params;
        let (side, count) =
            if self.is_bins { (1, partitions) } else { (self.cells.bin_lists(), slices) };
        let [x, y] = cell.map(|at| at as u32);
        let bin = (self.view * bin_rows + y / side) * bin_columns + x / side;
        let (within, step) = ((y % side * side + x % side) as usize, (side * side) as usize);
        (0..count as usize).map(move |run| (bin as usize * count as usize + run) * step + within)
    }

    fn shift(&self) -> i32 {
        if self.is_bins { self.cells.bin_shift } else { self.cells.list_shift }
    }

    fn cells_over(&self, pixels: [Range<i32>; 2]) -> [Range<i32>; 2] {
        pixels.map(|along| along.start >> self.shift()..((along.end - 1) >> self.shift()) + 1)
    }

    fn pixels(&self, cell: [i32; 2]) -> [Range<i32>; 2] {
        cell.map(|at| at << self.shift()..(at + 1) << self.shift())
    }

    fn name(&self, [column, row]: [i32; 2]) -> String {
        let kind = if self.is_bins { "bin" } else { "tile" };
        format!("{kind} ({column}, {row}) of view {}", self.params.part.first_view + self.view)
    }
}

/// Its columns and its rows.
fn box_of(triangle: &Triangle) -> [Range<i32>; 2] {
    let field = |word: u32, shift: u32| (word >> shift & 0xffff) as i32;
    [0, 16].map(|shift| field(triangle.box_start, shift)..field(triangle.box_end, shift))
}

/// A pixel of `area` whose sample the triangle covers, by rule 4.
fn covered_pixel(triangle: &Triangle, area: [Range<i32>; 2]) -> Option<[i32; 2]> {
    let own = box_of(triangle);
    let [columns, rows] =
        [0, 1].map(|axis| area[axis].start.max(own[axis].start)..area[axis].end.min(own[axis].end));
    let is_inside = |from: usize, x: i32, y: i32| {
        let ([xs, ys], to) =
            ([triangle.x, triangle.y].map(|all| all.map(i64::from)), (from + 1) % 3);
        let (step_x, step_y) = (ys[from] - ys[to], xs[to] - xs[from]);
        let [x, y] = [x, y].map(|at| i64::from(at) << SUBPIXEL_BITS);
        let value = step_x * (x - xs[from]) + step_y * (y - ys[from]);
        (value, step_x, step_y) > (0, 0, 0)
    };
    let (last_x, last_y) = (columns.end - 1, rows.end - 1);
    let reaches = |edge, y| is_inside(edge, columns.start, y) || is_inside(edge, last_x, y);
    if !(0..3).all(|edge| reaches(edge, rows.start) || reaches(edge, last_y)) {
        return None;
    }
    let mut pixels = rows.flat_map(|y| columns.clone().map(move |x| [x, y]));
    pixels.find(|&[x, y]| (0..3).all(|edge| is_inside(edge, x, y)))
}
