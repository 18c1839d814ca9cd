//! The time of each variant of the kernel that resolves supersampled images.

use rastrum_core::{Image, PixelFilter, Pixels, Resolve, Result, Size};
use rastrum_cuda::resolve;
use rastrum_cuda::resolve::DEFAULT_KERNEL;
use rastrum_gpu::Buffer;
use rastrum_kernels::layouts::ResolveParams;
use rastrum_kernels::{Kernel, RESOLVE_GLOBAL, RESOLVE_SHARED, RESOLVE_TEXTURE};

use super::{Probe, check, noise};

const KERNELS: [(&str, &Kernel); 3] =
    [("global", RESOLVE_GLOBAL), ("texture", RESOLVE_TEXTURE), ("shared", RESOLVE_SHARED)];

/// The time of one variant on one filter.
#[derive(Clone, Copy, Debug)]
pub struct FilterTime {
    /// The side of the filter, in samples.
    pub taps: usize,
    /// How many times as wide and high its input is.
    pub scale: u32,
    /// What the samples pass through: `global`, `texture` or `shared`.
    pub samples: &'static str,
    /// Where the weights are: `constant` or `global`.
    pub weights: &'static str,
    /// Whether frames use this variant.
    pub is_default: bool,
    /// Milliseconds on the device.
    pub ms: f64,
}

impl Probe {
    /// Makes an image of `size` with the Gaussian at 5 × 5 and at `ssaa` 2 to 4, in every variant.
    pub fn filter(&self, size: Size) -> Result<Vec<FilterTime>> {
        let supersampled = (2..=4).map(|scale| Resolve::new(scale, PixelFilter::Gaussian));
        let mut times = Vec::new();
        for resolve in [Resolve::gaussian(1, 2)].into_iter().chain(supersampled) {
            self.filter_every_way(&resolve, size, &mut times)?;
        }
        Ok(times)
    }

    fn filter_every_way(
        &self,
        resolve: &Resolve,
        size: Size,
        times: &mut Vec<FilterTime>,
    ) -> Result<()> {
        let (scale, taps) = (resolve.scale, resolve.weights.len());
        let large_size = Size::new(size.width * scale, size.height * scale);
        let to_unit = |word: u32| word as f32 / u32::MAX as f32;
        let values: Vec<_> = noise(4 * large_size.pixel_count()).into_iter().map(to_unit).collect();
        let large = Buffer::from_slice(&self.heap, &values)?;
        let (expected, _) = resolve.on_host(&Image::new(large_size, 4, Pixels::F32(values))?)?;
        let global_weights = Buffer::from_slice(&self.heap, &resolve.weights)?;
        let texture = (self.gpu())
            .map(|gpu| gpu.linear_texture(large.span().address(), large_size.pixel_count()))
            .transpose()?;
        let mut result = vec![0.0_f32; 4 * size.pixel_count()];
        for (samples, kernel) in KERNELS {
            for (weights, count) in [("constant", 0), ("global", taps)] {
                result.fill(f32::NAN);
                let small = Buffer::from_slice(&self.heap, &result)?;
                let input = (large.span().cast(), large_size);
                let params = ResolveParams {
                    global_weights: global_weights.slice(0, count),
                    texture: texture.as_ref().map_or(0, |texture| texture.handle),
                    ..resolve::params(kernel, resolve, input, small.span().cast())
                };
                let ms = self.time(resolve::launch(kernel, &params, 1))?;
                small.read(0, &mut result)?;
                let what = format_args!("the {taps}x{taps} filter through {samples} memory");
                check(expected.as_f32() == Some(&result), what)?;
                let is_default = kernel == DEFAULT_KERNEL && count == 0;
                times.push(FilterTime { taps, scale, samples, weights, is_default, ms });
            }
        }
        Ok(())
    }
}
