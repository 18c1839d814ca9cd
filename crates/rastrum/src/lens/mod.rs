//! Lens distortion, for any back end.
//!
//! A distorted edge is a curve, which no rasterizer draws. So the lens's field is drawn by pinhole
//! cameras at twice the resolution, and each pixel takes its values from the samples around its
//! ray. The triangles that those samples show are tested against the ray itself, so that ids,
//! depth and barycentrics are those of the pixel's centre and not of a point near it.

mod cover;
mod pick;

use glam::{DVec2, Vec3};
use rastrum_core::rules::MAX_LINE_WIDTH;
use rastrum_core::{
    Backend, Camera, DrawList, Error, FrameStats, Image, NormalSpace, Output, Projection, Result,
    Scene, Settings, Size,
};
use rastrum_scene::Distortion;
use rayon::prelude::*;

use cover::{Face, OVERSAMPLING};
use pick::{Pick, Picker};

/// Returns an image for each of `settings.outputs`, and the statistics of the pinhole views
/// that they were made from. `backend` must hold `scene`.
pub fn render(
    backend: &mut dyn Backend,
    scene: &Scene,
    camera: &Camera,
    distortion: Distortion,
    settings: &Settings,
) -> Result<(Vec<Image>, FrameStats)> {
    settings.validate()?;
    camera.validate()?;
    distortion.validate()?;
    let (rays, focal) = pixel_rays(camera, distortion, settings.size)?;
    let (draws, mut inner) = (DrawList::new(scene)?, inner_settings(settings));
    let mut canvases: Vec<_> =
        settings.outputs.iter().map(|&output| blank(output, settings)).collect();
    let mut stats = FrameStats::default();
    for face in cover::faces(&rays, focal, inner.ssaa) {
        inner.size = face.size;
        stats.add(backend.draw(&[face.camera(camera)], &inner)?);
        let (ids, depth) = (backend.read(Output::Triangle, 0)?, backend.read(Output::Depth, 0)?);
        let picker = Picker {
            scene,
            draws: &draws,
            camera,
            face: &face,
            settings,
            ids: words(&ids),
            depth: words(&depth),
        };
        let picks: Vec<Option<Pick>> = rays.par_iter().map(|&ray| picker.pick(ray)).collect();
        for (&output, canvas) in settings.outputs.iter().zip(&mut canvases) {
            let source =
                Source { output, image: &backend.read(output, 0)?, face: &face, camera, settings };
            let pixels = canvas.par_chunks_mut(output.channels() as usize).zip(&picks);
            pixels.for_each(|(pixel, pick)| pick.iter().for_each(|pick| source.write(pick, pixel)));
        }
    }
    let finish = |(&output, canvas)| Image::from_words(settings.size, output, canvas);
    Ok((settings.outputs.iter().zip(canvases).map(finish).collect::<Result<_>>()?, stats))
}

/// Each pixel's direction in view space, or zero if it sees nothing, and the focal lengths in pixels.
fn pixel_rays(camera: &Camera, distortion: Distortion, size: Size) -> Result<(Vec<Vec3>, DVec2)> {
    let Projection::Pinhole { focal, principal_point } = camera.projection else {
        return Err(Error::Invalid(
            "lens distortion needs a camera with a pinhole projection".into(),
        ));
    };
    let (extent, width) = (DVec2::new(size.width.into(), size.height.into()), size.width as usize);
    let ray_through = distortion.rays();
    let ray = |pixel: usize| {
        let centre = DVec2::new((pixel % width) as f64, (pixel / width) as f64) + 0.5;
        let ray = ray_through((centre / extent - principal_point) / focal).unwrap_or_default();
        ray.as_vec3() * Vec3::new(1.0, -1.0, -1.0)
    };
    Ok(((0..size.pixel_count()).into_par_iter().map(ray).collect(), focal * extent))
}

fn inner_settings(settings: &Settings) -> Settings {
    let mut inner = settings.clone();
    inner.ssaa = settings.ssaa.div_ceil(OVERSAMPLING);
    for width in [&mut inner.point_size, &mut inner.line_width] {
        *width = (*width * OVERSAMPLING as f32).min(MAX_LINE_WIDTH / inner.ssaa as f32);
    }
    inner.outputs.extend([Output::Triangle, Output::Depth]);
    inner.outputs.sort();
    inner.outputs.dedup();
    inner
}

/// The background, as the bits of its values.
fn blank(output: Output, settings: &Settings) -> Vec<u32> {
    let pixel = if output.is_color() { settings.background.map(f32::to_bits) } else { [0; 4] };
    pixel[..output.channels() as usize].repeat(settings.size.pixel_count())
}

fn words<Word: bytemuck::Pod>(image: &Image) -> &[Word] {
    match image.as_f32() {
        Some(floats) => bytemuck::cast_slice(floats),
        None => bytemuck::cast_slice(image.as_u32().unwrap_or_default()),
    }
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
                face.interpolate(words(self.image), pick.place).write_to_slice(values);
            }
            _ => {}
        }
    }
}
