//! The twin of `race` in `kernels/tiled/write_race.cuh`, whose outcome CUDA leaves undefined.

use std::cell::Cell;

/// Whose store stays when lanes of a warp store to one address at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RaceWinner {
    /// The lowest lane's, as on an H100.
    Lowest,
    /// The highest lane's, as Laine and Karras found on a GF100.
    Highest,
    /// Either, depending on the lanes.
    Varies,
}

thread_local! {
    static WINNER: Cell<RaceWinner> = const { Cell::new(RaceWinner::Varies) };
}

impl RaceWinner {
    /// Applies to the kernels that this thread runs from now on.
    pub(crate) fn take_effect(self) {
        WINNER.set(self);
    }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn rastrum_emulator_race_winner(lanes: u32) -> u32 {
    match WINNER.get() {
        RaceWinner::Lowest => lanes.trailing_zeros(),
        RaceWinner::Varies if lanes.count_ones().is_multiple_of(2) => lanes.trailing_zeros(),
        _ => lanes.ilog2(),
    }
}
