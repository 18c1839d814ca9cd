//! Frames of flat, unlit colours, whose blending can be checked bit for bit.

use std::sync::Arc;

use glam::{DAffine3, Vec3};
use rastrum_core::{
    AlphaMode, Backend, Camera, Cull, DrawState, Image, Instance, Material, Output, Pixels, Scene,
    Settings, Shading,
};

use crate::meshes::soup;
use crate::{Canvas, Outcome, Target, oracle};

/// A scene that is built up draw by draw, with its view and settings.
pub struct Painted {
    /// What is drawn. Material 0 is opaque and material 1 is blended.
    pub scene: Scene,
    /// The one view.
    pub camera: Camera,
    /// They start unlit, with nothing culled, and ask for colour.
    pub settings: Settings,
}

impl Painted {
    /// An empty view of `canvas`, for `target`.
    pub fn new(target: Target, canvas: &Canvas) -> Self {
        let mut scene = Scene::default();
        for alpha_mode in [AlphaMode::Opaque, AlphaMode::Blend] {
            let mut material = Material::default();
            (material.base_color, material.alpha_mode) = ([1.0; 4], alpha_mode);
            scene.materials.push(material);
        }
        let mut settings = target.settings(canvas.size);
        (settings.shading, settings.cull) = (Shading::Unlit, Cull::None);
        settings.outputs = vec![Output::Color];
        Self { scene, camera: canvas.camera, settings }
    }

    /// Adds a draw of triangles, each with its RGBA.
    pub fn add(
        &mut self,
        triangles: impl IntoIterator<Item = ([Vec3; 3], [f32; 4])>,
        blended: bool,
        state: Option<DrawState>,
    ) {
        let (triangles, colors): (Vec<_>, Vec<_>) = triangles.into_iter().unzip();
        let mut primitive = soup(triangles);
        primitive.colors = colors.into_iter().flat_map(|color| [color; 3]).collect();
        primitive.material = blended.into();
        let index = self.scene.primitives.len() as u32;
        let mut instance = Instance::new(index..index + 1, DAffine3::IDENTITY);
        instance.state = state;
        self.scene.primitives.push(primitive);
        self.scene.instances.push(instance);
    }

    /// Draws this and reads each of its outputs.
    pub fn draw(&self, backend: &mut dyn Backend) -> Outcome<Vec<Image>> {
        backend.set_scene(Arc::new(self.scene.clone()))?;
        backend.draw(&[self.camera], &self.settings)?;
        self.settings.outputs.iter().map(|&output| Ok(backend.read(output, 0)?)).collect()
    }

    /// Draws this and fails unless every output is the serial loop's. Returns them.
    pub fn check(&self, backend: &mut dyn Backend) -> Outcome<Vec<Image>> {
        let Self { scene, camera, settings } = self;
        let (images, serial) = (self.draw(backend)?, oracle::draw_ordered(scene, camera, settings));
        for (&output, image) in settings.outputs.iter().zip(&images) {
            let expected = match output {
                Output::Color | Output::Albedo => Pixels::F32(serial.color.clone()),
                Output::Coverage => Pixels::U32(serial.coverage.clone()),
                Output::Overdraw => Pixels::U32(serial.overdraw.clone()),
                _ => Pixels::U32(oracle::draw(scene, camera, settings.size, settings.cull).ids),
            };
            must_match(image, &Image::new(settings.size, output.channels(), expected)?)
                .map_err(|stop| stop.within(format!("{output} with {settings:?}")))?;
        }
        Ok(images)
    }
}

/// Fails, naming the first pixel at fault, unless the images are equal bit for bit.
pub fn must_match(actual: &Image, expected: &Image) -> Outcome {
    crate::ensure!(actual.size() == expected.size(), "the image is {}", actual.size());
    let (found, wanted, width) = (actual.words(), expected.words(), actual.size().width as usize);
    let channels = found.len() / actual.size().pixel_count();
    let pairs = found.chunks(channels).zip(wanted.chunks(channels)).enumerate();
    let mut differing = pairs.filter(|(_, (found, wanted))| found != wanted).map(|(at, _)| at);
    let Some(first) = differing.next() else { return Ok(()) };
    let [found, wanted] = [actual, expected].map(|image| match image.as_f32() {
        Some(values) => format!("{:?}", &values[first * channels..][..channels]),
        None => format!("{:?}", &image.words()[first * channels..][..channels]),
    });
    let (count, x, y) = (1 + differing.count(), first % width, first / width);
    Err(format!("{count} pixels differ; ({x}, {y}) is {found} but should be {wanted}").into())
}
