//! Textures, samplers and one bind group for each material.

use std::collections::HashMap;

use glam::Vec3;
use half::f16;
use rastrum_core::shading::{Encoding, MAX_ANISOTROPY, MipChains, textures_read};
use rastrum_core::{
    AlphaMode, Edit, Material, Result, Scene, Settings, Size, Slot, Texture, TextureFilter,
    TextureSampler, TextureUse, Wrap,
};
use wgpu::{BindingResource, TextureFormat, TextureUsages, TextureView};

use crate::gpu::{Gpu, TextureShape, texture_bytes};
use crate::layouts::{MaterialRecord, TEXTURE_SLOTS, TextureRecord};

type TextureUses = [Option<TextureUse>; TEXTURE_SLOTS];

/// Which of the scene's materials a draw uses. `None` is the plain one.
pub type MaterialKey = Option<u32>;

#[derive(Default)]
pub struct Materials {
    mips: MipChains,
    /// `None` is the white texel that fills unused slots.
    textures: HashMap<Option<(u32, Encoding)>, TextureView>,
    samplers: HashMap<TextureSampler, wgpu::Sampler>,
    groups: HashMap<MaterialKey, (TextureUses, wgpu::BindGroup)>,
}

impl Materials {
    /// Builds the mip levels that `group` will upload.
    pub fn prepare(&mut self, scene: &Scene, settings: &Settings) {
        self.mips.prepare(scene, settings);
    }

    /// Drops what `edit` makes out of date.
    pub fn forget(&mut self, edit: Edit) {
        match edit {
            Edit::Material(index, _) => drop(self.groups.remove(&Some(index as u32))),
            Edit::Texture(index, _) => {
                self.mips.forget(index);
                self.textures.retain(|key, _| key.is_none_or(|(held, _)| held as usize != index));
                self.groups.clear();
            }
            _ => {}
        }
    }

    /// The bind group of a material, with the textures that `settings` read.
    pub fn group(
        &mut self,
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        scene: &Scene,
        settings: &Settings,
        key: MaterialKey,
    ) -> Result<wgpu::BindGroup> {
        let plain = Material::default();
        let material = key.map_or(&plain, |index| &scene.materials[index as usize]);
        let read = textures_read(material, settings);
        let uses: TextureUses = std::array::from_fn(|slot| read[slot]);
        if let Some((_, group)) = self.groups.get(&key).filter(|(bound, _)| *bound == uses) {
            return Ok(group.clone());
        }
        let uniform =
            gpu.upload("a material", &[record(material, uses)], wgpu::BufferUsages::UNIFORM)?;
        let filtering = uses.map(|used| used.map(|used| used.sampler).unwrap_or_default());
        let mut slots = Vec::new();
        for slot in 0..TEXTURE_SLOTS {
            let texture = uses[slot].map(|used| (used.texture, Slot::ALL[slot].encoding()));
            slots.push((self.texture(gpu, scene, texture)?, self.sampler(gpu, filtering[slot])));
        }
        let mut resources = vec![uniform.as_entire_binding()];
        for (texture, sampler) in &slots {
            resources
                .extend([BindingResource::TextureView(texture), BindingResource::Sampler(sampler)]);
        }
        let group = gpu.bind(layout, resources);
        self.groups.insert(key, (uses, group.clone()));
        Ok(group)
    }

    pub fn bytes(&self) -> u64 {
        self.textures.values().map(|view| texture_bytes(view.texture())).sum()
    }

    fn texture(
        &mut self,
        gpu: &Gpu,
        scene: &Scene,
        key: Option<(u32, Encoding)>,
    ) -> Result<TextureView> {
        if let Some(view) = self.textures.get(&key) {
            return Ok(view.clone());
        }
        let view = match key {
            Some((index, encoding)) => {
                upload(gpu, &self.mips.levels(scene, index, encoding), encoding)?
            }
            None => {
                upload(gpu, &[&Texture::new(Size::new(1, 1), vec![[255; 4]])], Encoding::Linear)?
            }
        };
        Ok(self.textures.entry(key).or_insert(view).clone())
    }

    fn sampler(&mut self, gpu: &Gpu, sampler: TextureSampler) -> wgpu::Sampler {
        let create = || gpu.device.create_sampler(&describe_sampler(sampler));
        self.samplers.entry(sampler).or_insert_with(create).clone()
    }
}

fn upload(gpu: &Gpu, levels: &[&Texture], encoding: Encoding) -> Result<TextureView> {
    let shape = TextureShape {
        size: levels[0].size,
        format: match encoding {
            _ if !levels[0].floats.is_empty() => TextureFormat::Rgba16Float,
            Encoding::Srgb => TextureFormat::Rgba8UnormSrgb,
            Encoding::Linear => TextureFormat::Rgba8Unorm,
        },
        levels: levels.len() as u32,
        samples: 1,
        usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
    };
    let texture = gpu.texture("a texture", shape)?;
    for (mip_level, level) in std::iter::zip(0.., levels) {
        let Size { width, height } = level.size;
        let half = |value: f32| f16::from_f32(value.min(f16::MAX.into())).to_le_bytes();
        let halves = Vec::from_iter(level.float_texels().flatten().flat_map(half));
        let bytes = if halves.is_empty() { level.texels.as_flattened() } else { &halves };
        let bytes_per_row = Some((bytes.len() / height as usize) as u32);
        gpu.queue.write_texture(
            wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            bytes,
            wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }
    Ok(texture.create_view(&Default::default()))
}

fn describe_sampler(sampler: TextureSampler) -> wgpu::SamplerDescriptor<'static> {
    let [address_mode_u, address_mode_v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        _ => wgpu::AddressMode::Repeat,
    });
    let [mag_filter, min_filter] = [sampler.magnify, sampler.minify].map(|filter| match filter {
        TextureFilter::Nearest => wgpu::FilterMode::Nearest,
        _ => wgpu::FilterMode::Linear,
    });
    wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        min_filter,
        mipmap_filter: match sampler.mipmap {
            Some(TextureFilter::Linear) => wgpu::MipmapFilterMode::Linear,
            _ => wgpu::MipmapFilterMode::Nearest,
        },
        // Under a half keeps to the full picture; 0 would also turn off the minification filter.
        lod_max_clamp: if sampler.mipmap.is_some() { 32.0 } else { 0.25 },
        anisotropy_clamp: if sampler.is_anisotropic() { MAX_ANISOTROPY as u16 } else { 1 },
        ..Default::default()
    }
}

fn record(material: &Material, uses: TextureUses) -> MaterialRecord {
    let texture = |used: Option<TextureUse>| {
        let TextureUse { uv_set, transform, .. } = used.unwrap_or(TextureUse::new(0));
        let row = |row| Vec3::from((transform.matrix2.row(row), transform.translation[row]));
        TextureRecord { u_row: row(0), uv_set, v_row: row(1), present: used.is_some().into() }
    };
    let base = uses[0].map(|used| used.sampler).unwrap_or_default();
    MaterialRecord {
        base_color: material.base_color,
        emissive: material.emissive,
        metallic: material.metallic,
        roughness: material.roughness,
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
        cutoff: if let AlphaMode::Mask { cutoff } = material.alpha_mode { cutoff } else { 0.0 },
        unlit: material.unlit.into(),
        keeps_alpha: (material.alpha_mode == AlphaMode::Blend).into(),
        base_wrap: base.wrap.map(|wrap| match wrap {
            Wrap::Mirror => 1,
            Wrap::Clamp => 2,
            _ => 0,
        }),
        base_filters: [Some(base.magnify), Some(base.minify), base.mipmap, None].map(|filter| {
            match filter {
                None => 0,
                Some(TextureFilter::Nearest) => 1,
                Some(_) => 2,
            }
        }),
        textures: uses.map(texture),
    }
}
