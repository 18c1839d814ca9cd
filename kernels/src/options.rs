//! What a frame's kernels may be compiled with besides their sources.

use rastrum_core::{Effects, Experiment};

use crate::layouts::TILE_SHIFT;

/// The path of the header that [`Options::header`] writes.
pub const OPTIONS_HEADER: &str = "common/options.cuh";
/// The path under which a user's shader is included.
pub const USER_SHADER: &str = "user/shader.cu";
/// Rises whenever a change to the stages' contracts or headers may break a user's stage.
pub const STAGE_CONTRACT: u32 = 1;

/// The sizes into which `tiled` sorts triangles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cells {
    /// The side of a tile that has a list is 2^this pixels.
    pub list_shift: i32,
    /// A bin's side is 2^this pixels.
    pub bin_shift: i32,
}

impl Default for Cells {
    fn default() -> Self {
        Self::of(&Experiment::default())
    }
}

impl Cells {
    /// Those of a valid `experiment`.
    pub fn of(experiment: &Experiment) -> Self {
        let [list_shift, bin_shift] =
            [experiment.tile_size, experiment.bin_size].map(|side| side.ilog2() as i32);
        Self { list_shift, bin_shift }
    }

    /// Lists along a bin's side.
    pub fn bin_lists(self) -> u32 {
        1 << (self.bin_shift - self.list_shift)
    }

    /// Warps' tiles along a bin's side.
    pub fn bin_tiles(self) -> u32 {
        1 << (self.bin_shift - TILE_SHIFT)
    }
}

/// The constants that kernels are specialised for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// What the user's shader does, if there is one.
    pub shader: Option<Effects>,
    /// The sizes of `tiled`.
    pub cells: Cells,
    /// The largest area that `hybrid` draws without tiles, in pixels.
    pub small_triangle: u32,
}

impl Default for Options {
    fn default() -> Self {
        let small_triangle = Experiment::default().small_triangle;
        Self { shader: None, cells: Cells::default(), small_triangle }
    }
}

impl Options {
    /// The text of [`OPTIONS_HEADER`].
    pub fn header(&self) -> String {
        let effects = self.shader.unwrap_or_default();
        let switches = [
            ("USER_SHADER", self.shader.is_some()),
            ("HAS_VERTEX_FUNCTION", effects.has_vertex_function),
            ("MOVES_VERTICES", effects.moves_vertices),
            ("DISCARDS", effects.discards),
            ("WRITES_DEPTH", effects.writes_depth),
            ("BLENDS", effects.blends),
        ];
        let constants = [
            ("u32", "STAGE_CONTRACT", STAGE_CONTRACT),
            ("i32", "LIST_SHIFT", self.cells.list_shift as u32),
            ("i32", "BIN_SHIFT", self.cells.bin_shift as u32),
            ("u32", "BIN_LISTS", self.cells.bin_lists()),
            ("u32", "BIN_TILES", self.cells.bin_tiles()),
            ("u32", "SMALL_TRIANGLE", self.small_triangle),
            ("i32", "TINY_SIDE", self.small_triangle.isqrt().min(4)),
        ];
        let switches = switches.map(|(name, on)| format!("#define {name} {}\n", u8::from(on)));
        let constants =
            constants.map(|(kind, name, value)| format!("constexpr {kind} {name} = {value};\n"));
        format!("#pragma once\n{}{}", switches.concat(), constants.concat())
    }
}
