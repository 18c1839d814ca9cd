//! The fixed-function back end against the software ones. They may round differently, so these
//! tests count differing pixels.

mod delivery;
mod geometry;
mod refusals;
mod samples;
mod shading;
mod states;
mod workloads;

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use rastrum_core::{Backend, Camera, Output, Scene, Settings, Size, Transparency};
use rastrum_hardware::HardwareBackend;
use rastrum_image::{Comparison, Picture};
use rastrum_tests::{Need, Outcome, Processor, Suite, Target, ensure};

/// The CPU back end meets whatever adapter there is, and CUDA meets a real one.
const TARGETS: [Target; 2] = [Target::CPU, Target::GPU[1]];

/// The pixels in a million whose id or coverage may differ.
const ALLOWED_PER_MILLION: u64 = 100;

pub fn register(suite: &mut Suite) {
    suite.group("delivery", delivery::register);
    suite.group("geometry", geometry::register);
    suite.group("refusals", refusals::register);
    suite.group("samples", samples::register);
    suite.group("shading", shading::register);
    suite.group("states", states::register);
    suite.group("workloads", workloads::register);
}

/// One back end serves all tests, so that each pipeline is compiled once.
pub fn hardware() -> Outcome<MutexGuard<'static, HardwareBackend>> {
    static SHARED: LazyLock<rastrum_core::Result<Mutex<HardwareBackend>>> =
        LazyLock::new(|| HardwareBackend::open(None).map(Mutex::new));
    let shared = SHARED.as_ref().map_err(|error| Need::Adapter.lacking(error))?;
    Ok(shared.lock().unwrap_or_else(PoisonError::into_inner))
}

fn settings(size: Size, outputs: &[Output]) -> Settings {
    let mut settings = Settings::default();
    settings.size = size;
    settings.outputs = outputs.to_vec();
    settings.transparency = Transparency::Ordered;
    settings
}

/// A software back end and the hardware, with one scene.
struct Pair {
    software: Box<dyn Backend>,
    hardware: MutexGuard<'static, HardwareBackend>,
}

impl Pair {
    fn new(target: Target, scene: impl Into<Arc<Scene>>) -> Outcome<Self> {
        let mut pair = Self { software: target.open(0)?, hardware: hardware()? };
        let name = pair.hardware.device().name;
        if target.processor == Processor::Gpu && name.contains("software") {
            return Err(Need::Adapter.lacking(format!("the best one is {name}")));
        }
        let scene = scene.into();
        pair.software.set_scene(scene.clone())?;
        pair.hardware.set_scene(scene)?;
        Ok(pair)
    }

    fn draw(&mut self, cameras: &[Camera], settings: &Settings) -> Outcome {
        self.hardware.draw(cameras, settings)?;
        self.software.draw(cameras, settings)?;
        Ok(())
    }

    /// The sample counts above 1 that the adapter offers. Every adapter has 4.
    fn sample_counts(&mut self, camera: Camera) -> Vec<u32> {
        let mut probe = settings(Size::new(1, 1), &[Output::Coverage]);
        let is_offered = |&count: &u32| {
            probe.msaa = count;
            let result = self.hardware.draw(&[camera], &probe);
            count == 4 || !matches!(result, Err(rastrum_core::Error::Unsupported { .. }))
        };
        [2, 4, 8, 16].into_iter().filter(is_offered).collect()
    }

    /// The software's and the hardware's picture.
    fn read(&mut self, output: Output, view: usize) -> Outcome<[Picture; 2]> {
        let software = Picture::from_output(self.software.read(output, view)?, output)?;
        Ok([software, Picture::from_output(self.hardware.read(output, view)?, output)?])
    }

    fn compare(&mut self, output: Output, view: usize) -> Outcome<Comparison> {
        let [software, hardware] = self.read(output, view)?;
        Ok(Comparison::new(&software, &hardware)?)
    }

    /// Fails if more than `per_million` of the pixels differ by over `tolerance` in `output`.
    fn must_agree(
        &mut self,
        output: Output,
        view: usize,
        tolerance: f32,
        per_million: u64,
    ) -> Outcome {
        let comparison = self.compare(output, view)?;
        let count = comparison.errors().iter().filter(|&&error| error > tolerance).count() as u64;
        let figures = comparison.figures;
        let allowed = (per_million * figures.pixels).div_ceil(1_000_000);
        ensure!(count <= allowed, "{output} is off in {count} pixels, over {allowed}: {figures:?}");
        Ok(())
    }
}
