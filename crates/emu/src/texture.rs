//! Texture units that choose levels and probes as an H100's were measured to.
//!
//! They are close to the software sampler but not equal to it, as real ones are.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec4};
use rastrum_core::shading::{Encoding, mip_sizes};
use rastrum_core::srgb::LINEAR_OF_BYTE;
use rastrum_core::{Error, Result, Size, TextureFilter, Wrap};
use rastrum_gpu::{ArrayShape, TextureUnits, UnitSampler};

use crate::Emulator;
use crate::memory::Place;

/// Every live array and texture object, by its handle.
#[derive(Default)]
pub struct Textures {
    arrays: BTreeMap<u64, Arc<[Level]>>,
    objects: BTreeMap<u64, Box<TextureObject>>,
    last_array: u64,
}

struct Level {
    shape: ArrayShape,
    bytes: Vec<u8>,
}

pub(crate) struct TextureObject {
    levels: Arc<[Level]>,
    sampler: UnitSampler,
}

impl TextureUnits for Emulator {
    fn create_array(&self, shape: ArrayShape) -> Result<u64> {
        let level = |size: Size| Level {
            shape: ArrayShape { size, ..shape },
            bytes: vec![0xa5; shape.texel_bytes() * size.pixel_count()],
        };
        let levels: Arc<[Level]> = mip_sizes(shape.size).map(level).collect();
        let crate::State { memory, textures, .. } = &mut *self.state();
        memory.reserve(bytes_of(&levels), Place::Device)?;
        textures.last_array += 1;
        textures.arrays.insert(textures.last_array, levels);
        Ok(textures.last_array)
    }

    fn fill_array(&self, array: u64, shape: ArrayShape, mut address: u64) -> Result<()> {
        let crate::State { memory, textures, .. } = &mut *self.state();
        let levels = textures.arrays.get_mut(&array).and_then(Arc::get_mut);
        let levels = levels.expect("it is live and unread");
        assert_eq!(levels[0].shape, shape);
        for bytes in levels.iter_mut().map(|level| level.bytes.as_mut_slice()) {
            bytes.copy_from_slice(memory.range(address, bytes.len())?);
            address += bytes.len() as u64;
        }
        Ok(())
    }

    fn destroy_array(&self, array: u64) {
        let state = &mut *self.state();
        let levels = state.textures.arrays.remove(&array).expect("the array is live");
        assert_eq!(Arc::strong_count(&levels), 1, "a texture object still reads the array");
        state.memory.free_bytes[Place::Device as usize] += bytes_of(&levels);
    }

    fn create_texture(&self, array: u64, sampler: UnitSampler) -> Result<u64> {
        let textures = &mut self.state().textures;
        let levels = (textures.arrays.get(&array).cloned())
            .ok_or_else(|| Error::Device("emulator: a texture of no live array".into()))?;
        let object = Box::new(TextureObject { levels, sampler });
        let texture = (&raw const *object).expose_provenance() as u64;
        textures.objects.insert(texture, object);
        Ok(texture)
    }

    fn destroy_texture(&self, texture: u64) {
        self.state().textures.objects.remove(&texture).expect("the texture object is live");
    }
}

fn bytes_of(levels: &[Level]) -> usize {
    levels.iter().map(|level| level.bytes.len()).sum()
}

impl TextureObject {
    fn sample(&self, uv: Vec2, derivatives: [Vec2; 2]) -> Vec4 {
        let [dx, dy] = derivatives.map(|step| step * self.extent(0));
        let measure = |axis: Vec2| axis.abs().max_element() + axis.abs().min_element() * 0.34375;
        let axes = [dx, dy, (dx + dy) * 0.6875, (dx - dy) * 0.6875].into_iter();
        let axis = axes.fold(Vec2::ZERO, |a, b| if measure(b) > measure(a) { b } else { a });
        let length = measure(axis).clamp(1.0, f32::MAX);
        let narrowest = (length / self.sampler.max_anisotropy as f32).max(1.0);
        let width = (dx.perp_dot(dy).abs() / length).min(length).max(narrowest);
        let level = in_256ths(width.log2()).min((self.levels.len() - 1) as f32);
        let level = match self.sampler.mipmap {
            Some(TextureFilter::Nearest) => level.round(),
            Some(_) => level,
            None => 0.0,
        };
        let [finer, coarser] = [level.floor(), level.ceil()].map(|level| {
            let spacing = width.max(level.exp2());
            let step = direction(axis) * spacing / self.extent(0);
            self.along(level as usize, uv, step, length / spacing)
        });
        finer.lerp(coarser, level.fract())
    }

    /// The mean of one level over a strip that is `ratio` times as long as `step`.
    fn along(&self, level: usize, uv: Vec2, step: Vec2, ratio: f32) -> Vec4 {
        let pair = |steps: f32| {
            self.filter(level, uv - step * steps).midpoint(self.filter(level, uv + step * steps))
        };
        match ratio / 2.0 {
            ..=0.5 => self.filter(level, uv),
            ..=1.0 => pair(1.0 - ratio.recip()),
            half => (0..half.ceil() as u32)
                .map(|index| pair(index as f32 + 0.5) * (half - index as f32).min(1.0) / half)
                .sum(),
        }
    }

    fn extent(&self, level: usize) -> Vec2 {
        let size = self.levels[level].shape.size;
        Vec2::new(size.width as f32, size.height as f32)
    }

    fn filter(&self, level: usize, uv: Vec2) -> Vec4 {
        let position = uv * self.extent(level);
        if self.sampler.filter == TextureFilter::Nearest {
            return self.texel(level, position.floor());
        }
        let corner = (position - 0.5).floor();
        let weight = (position - 0.5 - corner).map(in_256ths);
        let row = |at| self.texel(level, at).lerp(self.texel(level, at + Vec2::X), weight.x);
        row(corner).lerp(row(corner + Vec2::Y), weight.y)
    }

    fn texel(&self, level: usize, at: Vec2) -> Vec4 {
        let Level { shape: shape @ ArrayShape { size, has_floats }, bytes } = &self.levels[level];
        let x = wrap(at.x as i64, size.width.into(), self.sampler.wrap[0]);
        let y = wrap(at.y as i64, size.height.into(), self.sampler.wrap[1]);
        let bytes = &bytes[shape.texel_bytes() * (y * size.width as usize + x)..];
        if *has_floats {
            assert_eq!(self.sampler.encoding, Encoding::Linear);
            return Vec4::from_array(bytemuck::pod_read_unaligned(&bytes[..16]));
        }
        Vec4::from_array(std::array::from_fn(|channel| match self.sampler.encoding {
            Encoding::Srgb if channel < 3 => LINEAR_OF_BYTE[usize::from(bytes[channel])],
            _ => f32::from(bytes[channel]) / 255.0,
        }))
    }
}

/// CUDA keeps 8 bits of each weight.
fn in_256ths(weight: f32) -> f32 {
    (weight * 256.0).round() / 256.0
}

/// The units look a direction up by the leading bits of its parts.
fn direction(axis: Vec2) -> Vec2 {
    let cells = axis.abs() * (3.0 - axis.abs().max_element().log2().floor()).exp2();
    let centre = cells.map(|cells| if cells < 0.25 { 0.0 } else { cells.floor() + 0.5 });
    (centre.normalize_or_zero().copysign(axis) * 64.0).round() / 64.0
}

fn wrap(index: i64, side: i64, mode: Wrap) -> usize {
    let in_pair = index.rem_euclid(2 * side);
    (match mode {
        Wrap::Repeat => in_pair % side,
        Wrap::Mirror => in_pair.min(2 * side - 1 - in_pair),
        _ => index.clamp(0, side - 1),
    }) as usize
}

/// The shim's `tex2DGrad`. A kernel passes a live texture object, which is its address.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn rastrum_emulator_sample(
    texture: &TextureObject,
    [uv, along_x, along_y]: &[[f32; 2]; 3],
    color: &mut [f32; 4],
) {
    *color = texture.sample((*uv).into(), [(*along_x).into(), (*along_y).into()]).into();
}
