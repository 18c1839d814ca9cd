//! What the shaders are given. `shaders/bindings.wgsl` declares the same, and a test compares them.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Mat4, Vec3, Vec4};
use wgpu::{BindGroupLayout, BindingType, BufferBindingType, ShaderStages};

/// The textures of one material.
pub const TEXTURE_SLOTS: usize = rastrum_core::Slot::CORE_COUNT;

/// A `mat3x3f`: each column is padded to four values.
pub type PaddedMat3 = [Vec4; 3];

pub fn pad(matrix: Mat3) -> PaddedMat3 {
    [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|column| column.extend(0.0))
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct DrawRecord {
    pub normal_matrix: PaddedMat3,
    pub tangent_matrix: PaddedMat3,
    pub tint: [f32; 3],
    pub first_id: u32,
    /// -1 for a mirrored instance, and otherwise 1.
    pub handedness: f32,
    pub padding: [u32; 3],
}

/// The scene's lights follow it in its buffer.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ViewRecord {
    pub eye_from_clip: Mat4,
    pub output_from_world: PaddedMat3,
    pub toward_camera: Vec3,
    pub light_count: u32,
    pub lit: u32,
    /// A `TONEMAP_` value.
    pub tonemap: u32,
    pub width: u32,
    /// Replaces every alpha, unless it is negative.
    pub opacity: f32,
    pub wire_color: Vec3,
    /// In pixels. It is 0 without a wireframe.
    pub wire_width: f32,
    pub up: Vec3,
    /// What the sky and emission are multiplied by. The lights hold it already.
    pub exposure: f32,
    /// 1 / the width and height.
    pub inverse_size: [f32; 2],
    /// What the sky is multiplied by besides.
    pub sky_strength: f32,
    pub padding: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LightRecord {
    pub eye_position: Vec3,
    pub has_position: u32,
    pub toward: Vec3,
    pub inverse_range_squared: f32,
    pub intensity: Vec3,
    pub softness: f32,
    pub cone: [f32; 2],
    pub padding: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TextureRecord {
    pub u_row: Vec3,
    pub uv_set: u32,
    pub v_row: Vec3,
    pub present: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MaterialRecord {
    pub base_color: [f32; 4],
    pub emissive: [f32; 3],
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub cutoff: f32,
    pub unlit: u32,
    pub keeps_alpha: u32,
    /// Of the base colour's texture: 0 repeats, 1 mirrors and 2 clamps.
    pub base_wrap: [u32; 2],
    /// Its magnification, minification and mip filters: 0 is none, 1 nearest and 2 linear.
    pub base_filters: [u32; 4],
    pub textures: [TextureRecord; TEXTURE_SLOTS],
}

/// Group 0 is the scene's draws, group 1 a view, group 2 a material and group 3 a view's counts.
pub struct Layouts {
    pub draws: BindGroupLayout,
    pub view: BindGroupLayout,
    pub material: BindGroupLayout,
    pub counts: BindGroupLayout,
}

impl Layouts {
    pub fn new(device: &wgpu::Device) -> Self {
        let buffer = |ty, has_dynamic_offset| BindingType::Buffer {
            ty,
            has_dynamic_offset,
            min_binding_size: None,
        };
        let storage = BufferBindingType::Storage { read_only: true };
        let writable = BufferBindingType::Storage { read_only: false };
        let texture = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let mut material = vec![buffer(BufferBindingType::Uniform, false)];
        material.extend([[texture, sampler]; TEXTURE_SLOTS].as_flattened());

        Self {
            draws: group(device, ShaderStages::VERTEX, &[buffer(storage, false)]),
            view: group(device, ShaderStages::VERTEX_FRAGMENT, &[buffer(storage, true); 2]),
            material: group(device, ShaderStages::FRAGMENT, &material),
            counts: group(device, ShaderStages::FRAGMENT, &[buffer(writable, false)]),
        }
    }
}

fn group(
    device: &wgpu::Device,
    visibility: ShaderStages,
    types: &[BindingType],
) -> BindGroupLayout {
    let entries: Vec<_> = std::iter::zip(0.., types)
        .map(|(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
        .collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use wgpu::naga;

    use super::*;

    #[test]
    fn the_shaders_lay_out_each_field_where_the_host_does() {
        let module = naga::front::wgsl::parse_str(include_str!("shaders/bindings.wgsl")).unwrap();
        let fields = |name: &str| -> Vec<(String, usize)> {
            let mut types = module.types.iter().map(|(_, ty)| ty);
            let found = types.find(|ty| ty.name.as_deref() == Some(name)).unwrap();
            let naga::TypeInner::Struct { members, span } = &found.inner else { panic!("{name}") };
            let mut fields: Vec<_> =
                members.iter().map(|m| (m.name.clone().unwrap(), m.offset as usize)).collect();
            // A view's lights start where the host's record ends.
            if fields.pop_if(|(field, _)| field == "lights").is_some() {
                fields.push(("end".into(), members[members.len() - 1].offset as usize));
            } else {
                fields.push(("end".into(), *span as usize));
            }
            fields
        };
        macro_rules! check {
            ($record:ident: $($field:ident)+) => {
                let host = [
                    $((stringify!($field).to_owned(), offset_of!($record, $field)),)+
                    ("end".into(), size_of::<$record>()),
                ];
                assert_eq!(fields(stringify!($record)), host);
            };
        }
        check!(DrawRecord: normal_matrix tangent_matrix tint first_id handedness);
        check!(ViewRecord: eye_from_clip output_from_world toward_camera light_count lit tonemap
            width opacity wire_color wire_width up exposure inverse_size sky_strength);
        check!(LightRecord: eye_position has_position toward inverse_range_squared intensity softness cone);
        check!(TextureRecord: u_row uv_set v_row present);
        check!(MaterialRecord: base_color emissive metallic roughness normal_scale
            occlusion_strength cutoff unlit keeps_alpha base_wrap base_filters textures);
    }
}
