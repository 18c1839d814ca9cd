//! The options that `bench` shares with whatever renders.

use rastrum::unstable::each_setting;
use rastrum::{Pipeline, PixelFilter, Result, Sampler, Settings, WriteOrder};

use super::code::CodeArgs;
use super::set;
use super::values::one_of;

/// How pixels and textures are sampled, and by what code.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct SamplingArgs {
    /// Samples in a pixel: 1, 2, 4, 8 or 16 [default: 1]
    #[arg(long, value_name = "N")]
    msaa: Option<u32>,
    /// Draw colour this many times as wide and high, and filter it down [default: 1]
    #[arg(long, value_name = "N")]
    ssaa: Option<u32>,
    /// The filter of --ssaa [default: box]
    #[arg(long, value_parser = one_of(PixelFilter::ALL, PixelFilter::name))]
    filter: Option<PixelFilter>,
    /// How CUDA orders writes to one pixel; the image is the same
    #[arg(long, value_name = "ORDER", value_parser = one_of(WriteOrder::ALL, WriteOrder::name))]
    write_order: Option<WriteOrder>,
    /// How CUDA filters textures; exact equals the CPU [default: hardware]
    #[arg(long, value_parser = one_of(Sampler::ALL, Sampler::name))]
    sampler: Option<Sampler>,
    #[command(flatten)]
    pub code: CodeArgs,
}

impl SamplingArgs {
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        macro_rules! from_flags {
            ($part:ident $name:ident sampling $($rest:tt)*) => {
                set(&mut settings.$name, self.$name)
            };
            ($($other:tt)*) => {};
        }
        each_setting!(from_flags);
        self.code.apply(settings)
    }

    pub fn names_sample_count(&self) -> bool {
        self.msaa.or(self.ssaa).is_some()
    }

    pub fn pipeline(&self) -> Option<Pipeline> {
        self.code.pipeline()
    }
}
