//! The numbers behind `--seed`. They are made here because what a seed gives must never change.

/// Each view has this many numbers of the seed's sequence to itself, for each purpose.
const NUMBERS_EACH: u64 = 1 << 10;

/// What numbers are drawn for. Each has its own, so that asking for one never changes another.
#[derive(Clone, Copy)]
pub enum Purpose {
    Camera = 1,
    Environment = 2,
    Lights = 3,
}

/// The numbers of one view. They do not depend on how many views there are.
pub struct Dice {
    seed: u64,
    next: u64,
}

impl Dice {
    pub fn new(seed: u64, purpose: Purpose, view: usize) -> Self {
        Self { seed, next: ((purpose as u64) << 48) + view as u64 * NUMBERS_EACH }
    }

    /// From 0 to 1.
    pub fn share(&mut self) -> f64 {
        self.next += 1;
        random_share(self.seed, self.next)
    }

    /// One of the numbers below `count`.
    pub fn below(&mut self, count: usize) -> usize {
        ((self.share() * count as f64) as usize).min(count - 1)
    }
}

/// The value that lies `share` of the way through a range.
pub fn within([least, most]: [f64; 2], share: f64) -> f64 {
    least + (most - least) * share
}

/// A number of SplitMix64's, from 0 to 1.
pub fn random_share(seed: u64, index: u64) -> f64 {
    let mut bits = seed.wrapping_add(index.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits ^ bits >> 31) as f64 / 2f64.powi(64)
}

/// A hash that is the same on every machine and in every release. That of an asset's name is mixed
/// into the seed.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(blake3::hash(bytes).as_bytes().as_chunks().0[0])
}
