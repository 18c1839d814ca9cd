//! Two benchmark workloads in half the memory that they would take, by the driver's own count.

use std::sync::Arc;
use std::thread;

use rastrum_core::{Backend, FrameStats, Image, Output, Sampler, megabytes};
use rastrum_cuda::{Capacities, CudaBackend};
use rastrum_gpu::{Device, Gpu, MemoryLimits};
use rastrum_tests::{Outcome, Target, ensure, must_match, test_data};
use rastrum_workloads::{SceneCache, Workloads};

pub fn terrain(target: Target) -> Outcome {
    in_half(target, "terrain", SceneCache::new(""), &[Output::Triangle, Output::RawDepth])
}

pub fn sponza(target: Target) -> Outcome {
    drop(target.open(0)?);
    let scenes = SceneCache::textured(test_data("bench/scenes")?);
    in_half(target, "sponza", scenes, &[Output::Triangle, Output::RawDepth, Output::Color])
}

fn in_half(target: Target, name: &str, mut scenes: SceneCache, outputs: &[Output]) -> Outcome {
    drop(target.open(0)?);
    let (workloads, gpu) = (Workloads::builtin(), Arc::new(Gpu::open(0)?));
    let workload = workloads.get(name)?;
    let (scene, cameras) = (scenes.scene(workload)?, workload.cameras()?);
    let mut settings = workload.settings();
    (settings.pipeline, settings.outputs) = (target.pipeline, outputs.to_vec());
    settings.materials = outputs.contains(&Output::Color);
    let draw = |sampler, device| -> Outcome<(FrameStats, Vec<Image>)> {
        let mut backend = CudaBackend::on_device(gpu.clone(), Capacities::default())?;
        let mut settings = settings.clone();
        settings.sampler = sampler;
        backend.set_memory_limits(MemoryLimits { device, host: None });
        backend.set_scene(scene.clone())?;
        (0..8).try_for_each(|_| backend.draw(&cameras, &settings).map(drop))?;
        let stats = backend.draw(&cameras, &settings)?;
        let images = outputs.iter().map(|&output| Ok(backend.read(output, 0)?));
        Ok((stats, images.collect::<Outcome<_>>()?))
    };
    // These also load the kernels, whose code is not under the limit.
    let (hardware, _) = draw(Sampler::Hardware, None)?;
    let (free, expected) = draw(Sampler::Exact, None)?;
    let limit = free.memory_bytes / 2;
    let ((limited, images), peak) = with_peak(|| draw(Sampler::Exact, Some(limit)))?;
    println!(
        "{name} on {target}: {:.3} ms in {}; under {}: {:.3} ms, {} counted, {} by the driver, {} pinned",
        free.ms,
        megabytes(free.memory_bytes),
        megabytes(limit),
        limited.ms,
        megabytes(limited.memory_bytes),
        megabytes(peak),
        megabytes(limited.pinned_bytes),
    );
    ensure!(peak.max(limited.memory_bytes) <= limit, "the driver counts {peak}: {limited:?}");
    images.iter().zip(&expected).try_for_each(|(found, expected)| must_match(found, expected))?;
    // Mipmapped arrays take more than their texels.
    let (_, peak) = with_peak(|| draw(Sampler::Hardware, Some(hardware.memory_bytes)))?;
    ensure!(peak <= hardware.memory_bytes, "the driver counts {peak}: {hardware:?}");
    Ok(())
}

/// What `work` returns, and the most by which the GPU's free memory fell meanwhile.
fn with_peak<T: Send>(work: impl FnOnce() -> Outcome<T> + Send) -> Outcome<(T, u64)> {
    let watcher = Gpu::open(0)?;
    let before = watcher.free_bytes()?;
    thread::scope(|scope| {
        let (worker, mut least) = (scope.spawn(work), before);
        while !worker.is_finished() {
            least = least.min(watcher.free_bytes()?);
            thread::sleep(std::time::Duration::from_micros(200));
        }
        Ok((worker.join().expect("it does not panic")?, before - least))
    })
}
