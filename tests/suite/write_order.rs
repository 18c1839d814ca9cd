//! The probe of write order, and the `lane-race` order that rests on it.

use std::sync::Arc;

use rastrum_core::{Backend, Error, Size, Transparency, WriteOrder};
use rastrum_cuda::{Capacities, CudaBackend};
use rastrum_emu::{Emulator, RaceWinner};
use rastrum_tests::{Canvas, Need, Outcome, Painted, Suite, Target, ensure};

pub fn register(suite: &mut Suite) {
    for (winner, name) in [
        (RaceWinner::Lowest, Some("lowest")),
        (RaceWinner::Highest, Some("highest")),
        (RaceWinner::Varies, None),
    ] {
        let test = format!("the_probe_decides_on_lane_race::{}", name.unwrap_or("varies"));
        suite.test(&test, move || {
            let device = Arc::new(Emulator::new(0).with_race_winner(winner));
            let backend = CudaBackend::on_device(device, Capacities::default())?;
            let found = backend.probe_write_order()?.map(|result| result.winner());
            ensure!(found == [name; 3], "the probe found {found:?}");
            lane_race_follows_the_probe(backend)
        });
    }
    suite.test("the_probe_decides_on_lane_race::gpu", || {
        lane_race_follows_the_probe(CudaBackend::open(0).map_err(|why| Need::Gpu.lacking(why))?)
    });
}

/// It blends in order where one lane always wins, and is refused elsewhere.
fn lane_race_follows_the_probe(mut backend: CudaBackend) -> Outcome {
    let [_, tags, _] = backend.probe_write_order()?;
    ensure!(tags.bits == 32 && tags.lowest + tags.highest > 1000, "too few conflicts: {tags:?}");
    let canvas = Canvas::flat(Size::new(2, 2));
    let triangle = canvas.triangle([[0.0, 0.0], [1.4, 0.0], [0.0, 1.4]], 1.0);
    let mut frame = Painted::new(Target::GPU[0], &canvas);
    frame.add((0..40).map(|layer| (triangle, [layer as f32, 0.0, 0.0, 0.1])), true, None);
    frame.settings.transparency = Transparency::Ordered;
    frame.settings.write_order = WriteOrder::LaneRace;
    if tags.winner().is_some() {
        return frame.check(&mut backend).map(drop);
    }
    backend.set_scene(Arc::new(frame.scene))?;
    let refusal = backend.draw(&[frame.camera], &frame.settings);
    ensure!(matches!(refusal, Err(Error::Unsupported { .. })), "it gave {refusal:?}");
    Ok(())
}
