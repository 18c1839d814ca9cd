//! Lens distortion on the host, for the back ends that do not do it themselves.

mod maps;
mod pick;

use glam::{Vec2, Vec3, Vec4};
use rastrum_core::lens::{Face, LensMap};
use rastrum_core::{
    Backend, Camera, DrawList, FrameStats, Image, NormalSpace, Output, Result, Scene, Settings,
};
use rayon::prelude::*;

pub use maps::LensMaps;
use pick::{Pick, Picker};

/// Returns an image for each of `settings.outputs`, and the statistics of the pinhole views
/// that they were made from. `backend` must hold `scene`.
pub fn render(
    backend: &mut dyn Backend,
    scene: &Scene,
    camera: &Camera,
    LensMap { rays, faces }: &LensMap,
    settings: &Settings,
) -> Result<(Vec<Image>, FrameStats)> {
    let (draws, wide_ids) = (DrawList::new(scene)?, backend.has_wide_ids());
    let mut canvases: Vec<_> =
        settings.outputs.iter().map(|&output| blank(output, settings, wide_ids)).collect();
    let mut stats = FrameStats::default();
    for face in faces {
        stats.add(backend.draw(&[face.camera(camera)], &face.settings(settings))?);
        let (ids, depth) = (backend.read(Output::Triangle, 0)?, backend.read(Output::Depth, 0)?);
        let picker = Picker {
            scene,
            draws: &draws,
            camera,
            face,
            settings,
            ids: &ids,
            depth: words(&depth),
        };
        let picks: Vec<Option<Pick>> = rays.par_iter().map(|&ray| picker.pick(ray)).collect();
        for (&output, canvas) in settings.outputs.iter().zip(&mut canvases) {
            let source =
                Source { output, image: &backend.read(output, 0)?, face, camera, settings };
            let pixels = canvas.par_chunks_mut(output.words(wide_ids)).zip(&picks);
            pixels.for_each(|(pixel, pick)| pick.iter().for_each(|pick| source.write(pick, pixel)));
        }
    }
    let finish = |(&output, canvas)| Image::from_words(settings.size, output, canvas);
    Ok((settings.outputs.iter().zip(canvases).map(finish).collect::<Result<_>>()?, stats))
}

/// The background, as the bits of its values.
fn blank(output: Output, settings: &Settings, wide_ids: bool) -> Vec<u32> {
    let pixel = if output.is_color() { settings.background.map(f32::to_bits) } else { [0; 4] };
    pixel[..output.words(wide_ids)].repeat(settings.size.pixel_count())
}

fn words<Word: bytemuck::Pod>(image: &Image) -> &[Word] {
    bytemuck::cast_slice(image.words())
}

/// One output of one face.
struct Source<'a> {
    output: Output,
    image: &'a Image,
    face: &'a Face,
    camera: &'a Camera,
    settings: &'a Settings,
}

impl Source<'_> {
    fn write(&self, pick: &Pick, pixel: &mut [u32]) {
        let Self { output, face, settings, .. } = *self;
        pixel.copy_from_slice(
            &words(self.image)[pick.sample as usize * pixel.len()..][..pixel.len()],
        );
        let values: &mut [f32] = bytemuck::cast_slice_mut(pixel);
        match (output, pick.barycentric) {
            (Output::Depth, _) => values[0] = pick.depth,
            (Output::RawDepth, _) if pick.depth > 0.0 => {
                let clip = self.camera.clip_from_view(settings.size);
                values[0] =
                    (clip.w_axis.z / f64::from(pick.depth) - clip.z_axis.z).clamp(0.0, 1.0) as f32;
            }
            (Output::RawDepth, _) => values[0] = 0.0,
            (Output::Barycentric, Some(weights)) => weights.write_to_slice(values),
            (Output::Normal, _) if settings.normal_space == NormalSpace::Camera => {
                (face.face_from_view.transpose() * Vec3::from_slice(values)).write_to_slice(values);
            }
            _ if output.is_color() && settings.msaa * settings.ssaa > 1 => {
                interpolate(words(self.image), face.size.width, pick.place).write_to_slice(values);
            }
            _ => {}
        }
    }
}

/// Bilinear, which over samples half a pixel apart is close to the mean over the pixel.
fn interpolate(colors: &[[f32; 4]], width: u32, place: Vec2) -> Vec4 {
    let (corner, share) = ((place - 0.5).floor().as_uvec2(), (place - 0.5).fract());
    let at = |x: u32, y: u32| Vec4::from(colors[((corner.y + y) * width + corner.x + x) as usize]);
    let mix = |from: Vec4, to: Vec4, share: f32| from + (to - from) * share;
    mix(mix(at(0, 0), at(1, 0), share.x), mix(at(0, 1), at(1, 1), share.x), share.y)
}
