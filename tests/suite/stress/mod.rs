//! The largest frames and the worst conditions that `docs/reference/limits.md` promises. They run only on
//! request, and one at a time: some count the whole GPU's memory, and some take most of it.

mod half_memory;
mod processes;
mod wallpaper;

use std::sync::{Mutex, PoisonError};
use std::{fs, thread};

use rastrum_core::Backend;
use rastrum_cuda::CudaBackend;
use rastrum_gpu::{Device, Gpu, MemoryLimits};
use rastrum_tests::{Outcome, Processor, Suite, Target, ensure};

pub use processes::play_role;
use wallpaper::Wallpaper;

const BOTH: [Target; 3] = [Target::CPU, Target::GPU[0], Target::GPU[1]];
const ONE_EACH: [Target; 2] = [Target::CPU, Target::GPU[1]];

pub fn register(suite: &mut Suite) {
    let mut test = |targets: &[Target], name: &str, body: fn(Target) -> Outcome| {
        static TURN: Mutex<()> = Mutex::new(());
        suite.test_on(targets.iter().copied(), name, move |target| {
            let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
            body(target)
        });
    };
    test(&BOTH, "the_largest_image_with_msaa", largest_image);
    test(&BOTH, "a_million_instances", million_instances);
    test(&BOTH, "four_thousand_views", four_thousand_views);
    test(&Target::GPU, "three_billion_triangles", three_billion_triangles);
    test(&ONE_EACH, "a_thousand_renderers_on_threads", thousand_renderers);
    test(&Target::GPU[1..], "a_starved_gpu", processes::starved_gpu);
    test(&Target::GPU[1..], "a_damaged_kernel_cache", processes::damaged_cache);
    test(&Target::GPU[1..], "a_time_out", processes::time_out);
    test(&Target::GPU, "terrain_in_half_the_memory", half_memory::terrain);
    test(&Target::GPU, "sponza_in_half_the_memory", half_memory::sponza);
}

fn largest_image(target: Target) -> Outcome {
    for is_blended in [false, true] {
        let mut wallpaper = Wallpaper::new(target, 256, 64, 60);
        wallpaper.tile.settings.msaa = 4;
        wallpaper.tile.settings.opacity = is_blended.then_some(0.5);
        wallpaper.check_whole(&mut *target.open(0)?)?;
    }
    Ok(())
}

fn million_instances(target: Target) -> Outcome {
    let (wallpaper, mut backend) = (Wallpaper::new(target, 4, 1024, 3), target.open(0)?);
    wallpaper.check_whole(&mut *backend)?;
    // Their matrices for shading would take 2.7 GB.
    wallpaper.check_views(&mut *backend, 64, 40).map(drop)
}

fn four_thousand_views(target: Target) -> Outcome {
    let wallpaper = Wallpaper::new(target, 64, 16, 100);
    wallpaper.check_views(&mut *target.open(0)?, 256, 4096)?;
    if target.processor == Processor::Gpu {
        let (mut backend, limit) = (target.open_cuda(0)?, 300_000_000);
        backend.set_memory_limits(MemoryLimits { device: Some(limit), host: Some(0) });
        let stats = wallpaper.check_views(&mut backend, 256, 4096)?;
        ensure!(stats.memory_bytes <= limit && stats.view_batches > 20, "{stats:?}");
    }
    Ok(())
}

/// All of them are in view.
fn three_billion_triangles(target: Target) -> Outcome {
    Wallpaper::new(target, 32, 128, 184_000).check_whole(&mut *target.open(0)?)
}

/// Each has its own stream and kernels, and is dropped by another thread than made it.
fn thousand_renderers(target: Target) -> Outcome {
    drop(target.open(0)?);
    let gpu = if target.processor == Processor::Gpu { Some(Gpu::open(0)?) } else { None };
    let (wallpaper, parked) = (Wallpaper::new(target, 16, 8, 20), Mutex::new(None));
    let one = |_| -> Outcome {
        let mut backend: Box<dyn Backend> =
            if gpu.is_some() { Box::new(CudaBackend::open(0)?) } else { target.open(0)? };
        wallpaper.check_views(&mut *backend, 32, 3)?;
        let earlier = parked.lock()?.replace(backend);
        drop(earlier);
        Ok(())
    };
    // The memory left on the GPU, and the memory that the process holds.
    let round = |each: u32| -> Outcome<(u64, u64)> {
        thread::scope(|scope| {
            let threads = [(); 8].map(|()| scope.spawn(|| (0..each).try_for_each(&one)));
            threads.into_iter().try_for_each(|thread| thread.join().expect("it does not panic"))
        })?;
        parked.lock()?.take();
        Ok((gpu.as_ref().map_or(Ok(0), Gpu::free_bytes)?, resident_bytes()?))
    };
    let (before, after) = (round(10)?, round(125)?);
    ensure!(after.0 + (8 << 20) >= before.0, "the GPU had {} free, then {}", before.0, after.0);
    ensure!(after.1 <= before.1 + (100 << 20), "the process grew from {} to {}", before.1, after.1);
    Ok(())
}

fn resident_bytes() -> Outcome<u64> {
    let pages = fs::read_to_string("/proc/self/statm")?;
    Ok(4096 * pages.split(' ').nth(1).ok_or("statm is too short")?.parse::<u64>()?)
}
