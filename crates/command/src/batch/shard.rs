//! `--shard I/N`.

use std::str::FromStr;

/// One of `count` shares of a job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    /// An asset's share depends on its shard key alone, so shards agree even if they start days
    /// apart and the folder has grown.
    pub fn holds(self, shard_key: &[u8]) -> bool {
        super::stable_hash(shard_key) % u64::from(self.count) == u64::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (index, count) = text.split_once('/').unwrap_or_default();
        match [index, count].map(|part| part.trim().parse()) {
            [Ok(index), Ok(count)] if index < count => Ok(Self { index, count }),
            _ => Err("write I/N with I from 0 to N - 1: four shards are 0/4, 1/4, 2/4 and 3/4"),
        }
    }
}
