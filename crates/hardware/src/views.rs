//! What changes with the camera: every draw's matrix, and the view's lights.

use std::num::NonZeroU64;

use glam::{DAffine3, DMat4, Mat4, Vec3};
use rastrum_core::shading::{ShadingLight, ViewFrame, lights, max_light_count};
use rastrum_core::{Camera, Result, Settings, Shading};
use wgpu::{BindGroup, BindingResource, Buffer, BufferUsages};

use crate::gpu::Gpu;
use crate::layouts::{Layouts, LightRecord, ViewRecord, pad};
use crate::resident::ResidentScene;

/// A buffer with one aligned row for each view.
struct Table {
    buffer: Buffer,
    row_bytes: u64,
}

impl Table {
    fn new(gpu: &Gpu, what: &str, row_bytes: usize, rows: usize) -> Result<Self> {
        let limits = gpu.device.limits();
        let alignment = limits.min_storage_buffer_offset_alignment.into();
        let row_bytes = (row_bytes.max(size_of::<Mat4>()) as u64).next_multiple_of(alignment);
        let (counted, bytes) = (format!("bytes of {what}"), row_bytes * rows as u64);
        gpu.check_limit(&counted, row_bytes, limits.max_storage_buffer_binding_size)?;
        // A row is chosen by a 32-bit offset.
        gpu.check_limit(&counted, bytes, u32::MAX.into())?;
        Ok(Self { buffer: gpu.buffer(what, bytes, BufferUsages::STORAGE)?, row_bytes })
    }

    fn binding(&self) -> BindingResource<'_> {
        let size = NonZeroU64::new(self.row_bytes);
        BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.buffer, offset: 0, size })
    }

    fn write(&self, gpu: &Gpu, fill_row: impl Fn(usize, &mut Vec<u8>)) {
        let mut bytes = Vec::with_capacity(self.buffer.size() as usize);
        for row in 0..(self.buffer.size() / self.row_bytes) as usize {
            fill_row(row, &mut bytes);
            bytes.resize((row + 1) * self.row_bytes as usize, 0);
        }
        gpu.queue.write_buffer(&self.buffer, 0, &bytes);
    }
}

pub struct Views {
    matrices: Table,
    records: Table,
    group: BindGroup,
}

impl Views {
    pub fn new(gpu: &Gpu, layouts: &Layouts, scene: &ResidentScene, count: usize) -> Result<Self> {
        let light_count = max_light_count(&scene.scene.lights);
        let matrix_bytes = scene.scene.list.draws.len() * size_of::<Mat4>();
        let record_bytes = size_of::<ViewRecord>() + light_count * size_of::<LightRecord>();
        let matrices = Table::new(gpu, "matrices", matrix_bytes, count)?;
        let records = Table::new(gpu, "lights", record_bytes, count)?;
        let group = gpu.bind(&layouts.view, [matrices.binding(), records.binding()]);
        Ok(Self { matrices, records, group })
    }

    pub fn write(&self, gpu: &Gpu, scene: &ResidentScene, cameras: &[Camera], settings: &Settings) {
        self.matrices.write(gpu, |view, bytes| {
            let clip_from_world = cameras[view].clip_from_world(settings.size);
            for draw in &scene.scene.list.draws {
                let matrix = clip_from_model(&clip_from_world, &draw.world_from_model);
                bytes.extend(bytemuck::bytes_of(&matrix));
            }
        });
        let lights = lights(&scene.scene.lights, settings, scene.scene.auto_stops);
        self.records.write(gpu, |view, bytes| {
            let frame = ViewFrame::new(&cameras[view], settings);
            bytes.extend(bytemuck::bytes_of(&view_record(&frame, settings, lights.len())));
            for light in &lights {
                bytes.extend(bytemuck::bytes_of(&light_record(light, &frame)));
            }
        });
    }

    pub fn bind(&self, pass: &mut wgpu::RenderPass, view: usize) {
        let offsets =
            [&self.matrices, &self.records].map(|table| table.row_bytes as u32 * view as u32);
        pass.set_bind_group(1, &self.group, &offsets);
    }

    pub fn bytes(&self) -> u64 {
        self.matrices.buffer.size() + self.records.buffer.size()
    }
}

/// Rule 1.
fn clip_from_model(clip_from_world: &DMat4, world_from_model: &DAffine3) -> Mat4 {
    let (a, b) = (clip_from_world.to_cols_array_2d(), world_from_model.to_cols_array_2d());
    let entry = |column: usize, row: usize| {
        let offset = if column == 3 { a[3][row] } else { 0.0 };
        (0..3).rev().fold(offset, |sum, k| a[k][row].mul_add(b[column][k], sum)) as f32
    };
    Mat4::from_cols_array(&std::array::from_fn(|index| entry(index / 4, index % 4)))
}

fn view_record(frame: &ViewFrame, settings: &Settings, light_count: usize) -> ViewRecord {
    ViewRecord {
        eye_from_clip: frame.eye_from_clip,
        output_from_world: pad(frame.output_from_world),
        toward_camera: frame.toward_camera,
        light_count: light_count as u32,
        lit: (settings.shading == Shading::Pbr).into(),
        tonemap: settings.tonemap as u32,
        width: settings.size.width,
        opacity: settings.opacity.unwrap_or(-1.0),
        wire_color: settings.wireframe.unwrap_or_default().into(),
        wire_width: settings.wireframe.map_or(0.0, |_| settings.line_width),
        up: frame.up,
        exposure: settings.exposure.factor(),
        inverse_size: [settings.size.width, settings.size.height].map(|side| 1.0 / side as f32),
        sky_strength: settings.environment_strength,
        padding: 0,
    }
}

fn light_record(light: &ShadingLight, frame: &ViewFrame) -> LightRecord {
    LightRecord {
        eye_position: light.position.map_or(Vec3::ZERO, |world| (world - frame.eye).as_vec3()),
        has_position: light.position.is_some().into(),
        toward: light.toward,
        inverse_range_squared: light.inverse_range_squared,
        intensity: light.intensity,
        softness: light.softness,
        cone: light.cone,
        padding: [0; 2],
    }
}
