//! The probes of the memory system pass their own checks, and a device resolves supersampled
//! images to the bits that the host does. No test here judges a time.

use std::sync::Arc;

use rastrum_core::{Output, PixelFilter, Resolve, Size};
use rastrum_emu::Emulator;
use rastrum_probe::{Probe, SPLITS};
use rastrum_tests::{Canvas, Dice, Need, Outcome, Painted, Suite, Target, ensure, for_seeds};

pub fn register(suite: &mut Suite) {
    let emulated = || Probe::on_device(Arc::new(Emulator::new(0)));
    let gpu = || Probe::open(0).map_err(|why| Need::Gpu.lacking(why));
    // The emulator has no constant memory to fill, and no bus.
    suite.test("reads_are_checked::emu", move || reads(&emulated(), 4));
    suite.test("reads_are_checked::gpu", move || reads(&gpu()?, 5));
    suite.test("filters_are_checked::emu", move || filters(&emulated()));
    suite.test("filters_are_checked::gpu", move || filters(&gpu()?));
    suite.test("the_software_sampler_follows_the_units::emu", move || sampler(&emulated()));
    suite.test("the_software_sampler_follows_the_units::gpu", move || sampler(&gpu()?));
    suite.test("transfers_are_checked::gpu", move || {
        let rates = gpu()?.transfers(&[16, (1 << 20) + 48])?;
        ensure!(rates.len() == 10, "not five kinds at two sizes: {rates:?}");
        Ok(())
    });
    let targets = [Target::EMULATED[1], Target::GPU[1]];
    suite.test_on(targets, "the_device_resolves_as_the_host_does", resolves);
}

fn reads(probe: &Probe, spaces: usize) -> Outcome {
    let rates = probe.reads(&[32 << 10])?;
    // With no shared memory in the split, none is read.
    let expected = 4 * (spaces * SPLITS.len() - 1);
    ensure!(rates.len() == expected, "{} of {expected} ways were read", rates.len());
    ensure!(probe.reads(&[3000]).is_err(), "a working set of 3000 bytes was taken");
    Ok(probe.l1_cache(0).map(drop)?)
}

/// The size needs several blocks each way, and fills none of the last.
fn filters(probe: &Probe) -> Outcome {
    let times = probe.filter(Size::new(259, 9))?;
    let defaults: Vec<_> =
        times.iter().filter(|time| time.is_default).map(|time| time.taps).collect();
    ensure!(times.len() == 24 && defaults == [5, 6, 9, 12], "it timed {times:?}");
    Ok(())
}

/// The levels and weights are an H100's.
fn sampler(probe: &Probe) -> Outcome {
    let report = probe.sampler()?;
    let levels = [2.0, 2.08, 1.93, 1.0, 0.92, 1.07, 1.0];
    ensure!(report.levels.len() == levels.len(), "it measured {:?}", report.levels);
    for ((strip, found), level) in report.levels.iter().zip(levels) {
        ensure!(found.iter().all(|it| (it - level).abs() < 0.015), "{strip}: level {found:?}");
    }
    let (_, weights) = report.weights.iter().find(|it| it.0.length == 5.0).ok_or("no 5 by 1")?;
    for found in weights {
        let is_near = found.iter().zip([0.2, 0.2, 0.1]).all(|(a, b)| (a - b).abs() < 0.005);
        ensure!(found.len() == 3 && is_near, "five texels have the weights {found:?}");
    }
    ensure!(report.weight_steps[0] == 256, "{:?} steps between texels", report.weight_steps);
    let [median, high] = report.noise_error;
    ensure!(median > 0.0 && median < 0.6 && high < 3.0, "noise differs by {median} and {high}");
    Ok(())
}

fn resolves(target: Target) -> Outcome {
    let mut cases = vec![(2, Size::new(131, 5)), (3, Size::new(1, 1)), (16, Size::new(15, 2))];
    // This one is read back in bands.
    cases.extend((!target.is_emulated()).then_some((2, Size::new(1500, 1001))));
    for_seeds(cases.len() as u64, |seed, rng| {
        let (scale, size) = cases[seed as usize % cases.len()];
        let canvas = Canvas::flat(Size::new(size.width * scale, size.height * scale));
        let mut frame = Painted::new(target, &canvas);
        let mut paint = || {
            let corners = [(); 3].map(|()| rng.pixel(&canvas).into());
            (canvas.triangle(corners, 1.0), [(); 4].map(|()| rng.f32()))
        };
        frame.add((0..30).map(|_| paint()), true, None);
        frame.settings.outputs = vec![Output::Color];
        let mut backend = target.open(seed)?;
        let large = frame.draw(&mut *backend)?.remove(0);
        for &filter in PixelFilter::ALL {
            let resolve = Resolve::new(scale, filter);
            (frame.settings.size, frame.settings.ssaa, frame.settings.filter) =
                (size, scale, filter);
            let found = frame.draw(&mut *backend)?.remove(0);
            ensure!(found == resolve.on_host(&large)?.0, "{filter} at ssaa {scale} differs");
        }
        Ok(())
    })
}
