//! What a frame cost.

use std::time::{Duration, Instant};

use rastrum_core::StageTime;

macro_rules! counters {
    ($($(#[$meta:meta])* $name:ident,)+) => {
        /// Counts of work done and avoided.
        #[derive(Clone, Copy, Default)]
        pub struct Counters {
            $($(#[$meta])* pub $name: u64,)+
        }

        impl Counters {
            pub fn plus(self, other: Self) -> Self {
                Self { $($name: self.$name + other.$name,)+ }
            }

            pub fn named(&self) -> Vec<(&'static str, u64)> {
                vec![$((stringify!($name), self.$name),)+]
            }
        }
    };
}

counters! {
    clusters,
    /// Clusters whose box is outside the frustum.
    clusters_outside,
    /// Clusters whose box is behind what earlier rounds have drawn.
    clusters_hidden,
    /// Triangles, lines and points in the other clusters.
    elements,
    elements_clipped,
    /// What setup kept.
    triangles,
    triangle_tile_pairs,
    batches,
}

/// A part of the frame that is timed.
#[derive(Clone, Copy)]
pub enum Stage {
    Cull,
    Setup,
    Tiles,
    Shade,
}

const STAGE_NAMES: [&str; 4] = ["cull", "setup", "tiles", "shade"];

/// The cost of some views.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub counters: Counters,
    times: [Duration; STAGE_NAMES.len()],
}

impl Cost {
    /// Adds the time since `start` to `stage`.
    pub fn add_time(&mut self, stage: Stage, start: Instant) {
        self.times[stage as usize] += start.elapsed();
    }

    pub fn plus(self, other: Self) -> Self {
        let times = std::array::from_fn(|stage| self.times[stage] + other.times[stage]);
        Self { counters: self.counters.plus(other.counters), times }
    }

    /// The stages that ran. Views are drawn side by side, so each gets its share of `frame_ms`.
    pub fn stages(&self, frame_ms: f64) -> Vec<StageTime> {
        let total: Duration = self.times.iter().sum();
        (STAGE_NAMES.into_iter().zip(self.times))
            .filter(|(_, time)| !time.is_zero())
            .map(|(name, time)| StageTime::new(name, frame_ms * time.div_duration_f64(total)))
            .collect()
    }
}
