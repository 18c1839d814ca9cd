//! Which lane wins when several of a warp store to one address in shared memory.

use std::sync::Arc;

use rastrum_core::{BackendKind, Error, Result, WriteOrder};
use rastrum_gpu::{Buffer, Heap, Launch};
use rastrum_kernels::PROBE_RACE;
use rastrum_kernels::layouts::*;

/// Races for each warp at each width. On an H100 that makes several million conflicts.
const ROUNDS: u32 = 128;

/// Who won the conflicts between stores of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RaceResult {
    /// The width of the stores.
    pub bits: u32,
    /// Conflicts that the lowest lane won.
    pub lowest: u64,
    /// Conflicts that the highest lane won.
    pub highest: u64,
    /// Conflicts that a lane in between won.
    pub other: u64,
}

impl RaceResult {
    /// `"lowest"` or `"highest"`, if that lane won every conflict.
    pub fn winner(&self) -> Option<&'static str> {
        match (self.lowest, self.highest, self.other) {
            (1.., 0, 0) => Some("lowest"),
            (0, 1.., 0) => Some("highest"),
            _ => None,
        }
    }
}

/// Runs random races of 8, 32 and 64 bits on the whole device.
pub(crate) fn races(heap: &Arc<Heap>) -> Result<[RaceResult; 3]> {
    let mut wins = [[0_u64; 3]; 3];
    let counters = Buffer::from_slice(heap, wins.as_flattened())?;
    let params = RaceParams { wins: counters.span(), rounds: ROUNDS, padding: 0 };
    let blocks = heap.device.resident_blocks(PROBE_RACE)?;
    heap.device.run(&[Launch::new(PROBE_RACE, blocks, &params)])?;
    counters.read(0, wins.as_flattened_mut())?;
    Ok(std::array::from_fn(|width| {
        let [lowest, highest, other] = wins[width];
        RaceResult { bits: [8, 32, 64][width], lowest, highest, other }
    }))
}

/// The kernels' `ORDER_` value for `order`. For `LaneRace` this probes the device.
pub(super) fn order_code(heap: &Arc<Heap>, order: WriteOrder) -> Result<u32> {
    let [_, tags, _] = match order {
        WriteOrder::Ranked => return Ok(ORDER_RANKED),
        WriteOrder::LaneRace => races(heap)?,
        _ => return Ok(ORDER_OWNER),
    };
    match tags.winner() {
        Some(_) if tags.lowest > 0 => Ok(ORDER_RACE_LOWEST),
        Some(_) => Ok(ORDER_RACE_HIGHEST),
        None => Err(Error::Unsupported {
            backend: BackendKind::Cuda,
            what: "the lane-race write order on this device, where no one lane always wins".into(),
        }),
    }
}
