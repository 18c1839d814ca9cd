//! What two back ends may differ by where the user sets no limit.

use rastrum::{BackendKind, Settings};
use rastrum_causes::causes::Cause;
use rastrum_causes::survey::{Counts, Filtering};

use crate::compare::limits::Check;
use crate::console::grouped;

/// Against hardware, this many pixels in a million may differ in their id for a known cause, and
/// as many for each sample by shading.
const HARDWARE_PER_MILLION: u64 = 200;
/// Anisotropic filters look up to half a level apart, and a wrong level a whole one.
const MOST_LEVEL_BIAS: f64 = 0.75;
/// Where no level matters, filter weights are still rounded. That may make this many steps in a
/// million covered pixels.
const WEIGHT_STEPS_PER_MILLION: u64 = 10_000;

/// The default checks of one pair.
pub struct Bounds<'a> {
    counts: &'a Counts,
    settings: &'a Settings,
    has_hardware: bool,
}

impl<'a> Bounds<'a> {
    pub fn new(counts: &'a Counts, backends: [&str; 2], settings: &'a Settings) -> Self {
        Self { counts, settings, has_hardware: backends.contains(&BackendKind::Wgpu.name()) }
    }

    pub fn on_ids(&self) -> Vec<Check> {
        let Counts { differing_ids, moved_line_pixels, ref causes, .. } = *self.counts;
        if !self.has_hardware {
            return vec![Check::count("ids", differing_ids, 0)];
        }
        let what = if moved_line_pixels > 0 { "ids, apart from moved lines" } else { "ids" };
        vec![
            Check::count(what, differing_ids - moved_line_pixels, self.allowance()),
            Check::count("ids, unexplained", causes[&Cause::Unexplained], 0),
        ]
    }

    pub fn on_colors(&self) -> Vec<Check> {
        let Counts { differing_colors, ref causes, .. } = *self.counts;
        let wires = if self.has_hardware { causes[&Cause::WireBorder] } else { 0 };
        let shaded = differing_colors - causes[&Cause::TextureFiltering] - wires;
        let samples = u64::from(self.settings.msaa * self.settings.ssaa.pow(2));
        let shading = Check::count("colours by shading", shaded, self.allowance() * samples);
        [shading].into_iter().chain(self.counts.filtering.iter().flat_map(on_filtering)).collect()
    }

    /// Only the software back ends promise the same depth to the bit.
    pub fn on_depths(&self) -> Option<Check> {
        (!self.has_hardware).then(|| Check::count("depths", self.counts.differing_depths, 0))
    }

    fn allowance(&self) -> u64 {
        let pixels = self.settings.size.pixel_count() as u64;
        if self.has_hardware { share(pixels, HARDWARE_PER_MILLION) } else { 0 }
    }
}

fn on_filtering(filtering: &Filtering) -> [Check; 2] {
    let Filtering { level_bias, error, level_error, covered } = *filtering;
    let limit = level_error + share(covered, WEIGHT_STEPS_PER_MILLION);
    let check = |holds: bool, found: String, limit: String| {
        let not = if holds { "not " } else { "" };
        Check { holds, sentence: format!("texture filtering: {found}, {not}over {limit}") }
    };
    let side = if level_bias < 0.0 { "sharper" } else { "blurrier" };
    let bias = format!("{:.2} mip levels {side}", level_bias.abs());
    [
        check(level_bias.abs() <= MOST_LEVEL_BIAS, bias, MOST_LEVEL_BIAS.to_string()),
        check(error <= limit, format!("{} steps in all", grouped(error)), grouped(limit)),
    ]
}

fn share(count: u64, per_million: u64) -> u64 {
    (count * per_million).div_ceil(1_000_000)
}
