//! A renderer as array libraries want it: whole batches out, and new geometry in, on the host or
//! on the GPU.

use std::any::Any;

use glam::{DAffine3, Vec3};
use rastrum_cuda::CudaBackend;
pub use rastrum_cuda::{DeviceArray, Encoding, Source};
pub use rastrum_gpu::GpuMemory;

use crate::{Camera, Distortion, Error, FrameStats, Image, Output, Renderer, Result};
use crate::{Scene, Settings};

/// What to draw, and the form in which its colours are wanted.
pub struct ArrayRequest<'a> {
    /// A camera and its lens for each view.
    pub views: &'a [(Camera, Option<Distortion>)],
    /// How to draw.
    pub settings: &'a Settings,
    /// The form of the colour outputs.
    pub encoding: Encoding,
}

/// Gives each output as `[view][y][x][channel]`, and lets vertices and instances move.
pub struct ArrayRenderer(pub Renderer);

impl ArrayRequest<'_> {
    /// The 32-bit words in one view of `output`.
    fn view_words(&self, output: Output) -> usize {
        self.settings.size.pixel_count() * self.encoding.words(output)
    }

    /// The cameras, unless a lens has distortion.
    fn pinholes(&self) -> Option<Vec<Camera>> {
        self.views.iter().map(|(camera, lens)| lens.is_none().then_some(*camera)).collect()
    }
}

impl ArrayRenderer {
    /// The number of the CUDA device, if this draws on one.
    pub fn gpu(&mut self) -> Option<usize> {
        self.cuda()?.ordinal()
    }

    /// Draws, and fills one of `arrays` with each of the settings' outputs.
    pub fn render(
        &mut self,
        request: &ArrayRequest,
        arrays: &mut [&mut [u32]],
    ) -> Result<FrameStats> {
        let Some(cameras) = request.pinholes() else { return self.render_each(request, arrays) };
        let stats = self.0.draw(&cameras, request.settings)?;
        match self.cuda().filter(|_| request.settings.ssaa == 1) {
            Some(cuda) => cuda.export(request.encoding, arrays)?,
            None => {
                (0..cameras.len()).try_for_each(|view| self.read(request, view, view, arrays))?
            }
        }
        Ok(stats)
    }

    /// Draws, and returns each of the settings' outputs on the GPU, ready for any stream.
    pub fn render_on_gpu(
        &mut self,
        request: &ArrayRequest,
    ) -> Result<(Vec<GpuMemory>, FrameStats)> {
        // These are taken first, so that the frame fits itself into what is left.
        let cuda = self.cuda_or_fail()?;
        let lend = |&output| cuda.lend(request.views.len() * request.view_words(output));
        let mut lent = request.settings.outputs.iter().map(lend).collect::<Result<Vec<_>>>()?;
        if let Some(cameras) = request.pinholes().filter(|_| request.settings.ssaa == 1) {
            let stats = self.0.draw(&cameras, request.settings)?;
            self.cuda_or_fail()?.export_to_gpu(request.encoding, &mut lent)?;
            return Ok((lent, stats));
        }
        // Supersampled and distorted images are finished on the host.
        let mut arrays: Vec<_> = lent.iter().map(|memory| vec![0; memory.words()]).collect();
        let stats =
            self.render(request, &mut Vec::from_iter(arrays.iter_mut().map(Vec::as_mut_slice)))?;
        for (memory, array) in lent.iter_mut().zip(&arrays) {
            memory.write(bytemuck::cast_slice(array))?;
        }
        Ok((lent, stats))
    }

    /// Replaces the positions of one of the scene's primitives, and its normals if they are given.
    pub fn set_vertices(
        &mut self,
        primitive: usize,
        positions: Source<Vec3>,
        normals: Option<Source<Vec3>>,
    ) -> Result<()> {
        let primitives = &self.0.scene.primitives;
        let old = primitives.get(primitive).ok_or_else(|| {
            Error::Invalid(format!(
                "there is no mesh {primitive}: the scene has {}",
                primitives.len()
            ))
        })?;
        let counts = [
            ("vertices", old.positions.len(), Some(positions)),
            ("normals", old.normals.len(), normals),
        ];
        for (noun, held, new) in counts {
            if let Some(given) = new.map(|new| new.count()).filter(|&given| given != held) {
                let fault = format!("mesh {primitive} has {held} {noun}, but {given} were given");
                return Err(Error::Invalid(fault));
            }
        }
        if let Some(cuda) = self.cuda() {
            return cuda.set_vertices(primitive, positions, normals);
        }
        let positions = self.on_host(positions)?;
        let normals = normals.map(|normals| self.on_host(normals)).transpose()?;
        self.edit_scene(|scene| {
            let primitive = &mut scene.primitives[primitive];
            primitive.positions.copy_from_slice(positions);
            normals.inspect(|normals| primitive.normals.copy_from_slice(normals));
        })
    }

    /// Replaces the poses of the scene's instances from `first` on.
    pub fn set_poses(&mut self, first: usize, poses: Source<DAffine3>) -> Result<()> {
        let (held, given) = (self.0.scene.instances.len(), poses.count());
        if first.saturating_add(given) > held {
            return Err(Error::Invalid(format!(
                "the scene has {held} instances, too few for {given} poses from instance {first} on"
            )));
        }
        if let Some(cuda) = self.cuda() {
            return cuda.set_poses(first, poses);
        }
        let poses = self.on_host(poses)?;
        self.edit_scene(|scene| {
            let instances = scene.instances[first..].iter_mut();
            instances.zip(poses).for_each(|(instance, &pose)| instance.world_from_model = pose);
        })
    }

    /// Draws the views one by one, as distortion needs.
    fn render_each(
        &mut self,
        request: &ArrayRequest,
        arrays: &mut [&mut [u32]],
    ) -> Result<FrameStats> {
        // The host tests each pixel's ray against its own copy of the scene.
        if let Some(scene) = self.cuda().map_or(Ok(None), |cuda| cuda.moved_scene())? {
            self.0.set_scene(scene)?;
        }
        let mut stats = FrameStats::default();
        for (place, (camera, lens)) in request.views.iter().enumerate() {
            stats.add(match lens {
                Some(lens) => self.0.draw_distorted(camera, *lens, request.settings)?,
                None => self.0.draw(&[*camera], request.settings)?,
            });
            self.read(request, 0, place, arrays)?;
        }
        Ok(stats)
    }

    /// Copies the last frame's `view` to `place` among the views of `arrays`.
    fn read(
        &mut self,
        request: &ArrayRequest,
        view: usize,
        place: usize,
        arrays: &mut [&mut [u32]],
    ) -> Result<()> {
        for (&output, array) in request.settings.outputs.iter().zip(arrays) {
            let count = request.view_words(output);
            let words = &mut array[place * count..][..count];
            encode(&self.0.read(output, view)?, output, request.encoding, words);
        }
        Ok(())
    }

    fn edit_scene(&mut self, edit: impl FnOnce(&mut Scene)) -> Result<()> {
        let mut scene = Scene::clone(&self.0.scene);
        edit(&mut scene);
        self.0.set_scene(scene)
    }

    fn cuda(&mut self) -> Option<&mut CudaBackend> {
        (self.0.backend.inner() as &mut dyn Any).downcast_mut()
    }

    fn cuda_or_fail(&mut self) -> Result<&mut CudaBackend> {
        let refusal = self.unsupported("keeping outputs on a GPU");
        self.cuda().ok_or(refusal)
    }

    fn on_host<'a, T>(&self, source: Source<'a, T>) -> Result<&'a [T]> {
        match source {
            Source::Host(values) => Ok(values),
            Source::Device(_) => Err(self.unsupported("reading arrays on a GPU")),
        }
    }

    fn unsupported(&self, what: &str) -> Error {
        Error::Unsupported { backend: self.0.device().backend, what: what.into() }
    }
}

fn encode(image: &Image, output: Output, encoding: Encoding, words: &mut [u32]) {
    let Some(values) = image.as_f32() else {
        return words.copy_from_slice(image.as_u32().unwrap_or_default());
    };
    match encoding {
        Encoding::Srgb8 if output.is_color() => {
            bytemuck::cast_slice_mut(words).copy_from_slice(&rastrum_image::straight_srgb8(values));
        }
        Encoding::Straight if output.is_color() => {
            for (straight, &pixel) in words.as_chunks_mut().0.iter_mut().zip(values.as_chunks().0) {
                *straight = rastrum_image::unpremultiply(pixel).map(f32::to_bits);
            }
        }
        _ => words.copy_from_slice(bytemuck::cast_slice(values)),
    }
}
