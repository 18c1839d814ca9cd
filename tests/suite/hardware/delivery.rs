//! The ways from CUDA to a window's texture, without the window.

use std::sync::Arc;
use std::time::Instant;

use rastrum_core::inspect::{Inspect, Present};
use rastrum_core::{Backend, Output, Size};
use rastrum_hardware::{Canvas, Screen, Transfer};
use rastrum_image::straight_srgb8;
use rastrum_tests::{Need, Outcome, Suite, Target, ensure};

use super::shading::{camera, hills};
use super::{hardware, settings};

const ODD_SIZE: Size = Size::new(67, 45);

pub fn register(suite: &mut Suite) {
    suite.test_on([Target::EMULATED[1], Target::GPU[1]], "through_the_host", through_the_host);
    suite.test_on([Target::GPU[1]], "through_shared_memory", through_shared_memory);
}

fn open(target: Target) -> Outcome<(Box<dyn Backend>, Arc<Screen>)> {
    let mut backend = target.open(1)?;
    backend.set_scene(hills().into())?;
    let _turn = hardware()?;
    let screen =
        Screen::open(&Screen::instance(), None).map_err(|error| Need::Adapter.lacking(error))?;
    Ok((backend, Arc::new(screen)))
}

/// Draws, and returns the bytes that a PNG of the frame would hold.
fn draw(backend: &mut dyn Backend, size: Size) -> Outcome<Vec<u8>> {
    let mut settings = settings(size, &[Output::Color]);
    settings.background = [0.1, 0.02, 0.4, 0.5];
    backend.draw(&[camera()?], &settings)?;
    Ok(straight_srgb8(backend.read(Output::Color, 0)?.as_f32().unwrap_or_default()))
}

fn presenter(backend: &mut dyn Backend) -> Outcome<&mut dyn Present> {
    Ok(backend.inspector().and_then(Inspect::presenter).ok_or("the back end cannot present")?)
}

fn must_show(screen: &Screen, canvas: &Canvas, expected: &[u8]) -> Outcome {
    let shown = screen.read(&canvas.picture()?)?;
    let wrong = shown.iter().zip(expected.as_chunks().0).filter(|(a, b)| a != b).count();
    ensure!(shown.as_flattened() == expected, "{wrong} of {} pixels are wrong", shown.len());
    Ok(())
}

/// The emulator gets there by refusing the memory that it is offered.
fn through_the_host(target: Target) -> Outcome {
    let (mut backend, screen) = open(target)?;
    let mut canvas = Canvas::new(&screen);
    if !target.is_emulated() {
        canvas.forbid_sharing("this is the test of the other way");
    }
    for size in [Size::new(5, 3), ODD_SIZE] {
        let expected = draw(&mut *backend, size)?;
        let transfer = canvas.deliver(presenter(&mut *backend)?, Output::Color, size)?;
        ensure!(matches!(transfer, Transfer::Pinned { .. }), "the frame came by {transfer:?}");

        must_show(&screen, &canvas, &expected)?;
    }
    Ok(())
}

/// It also prints what each way takes, from a drawn frame to a finished texture.
fn through_shared_memory(target: Target) -> Outcome {
    let (mut backend, screen) = open(target)?;
    let [mut shared, mut pinned] = [(); 2].map(|()| Canvas::new(&screen));
    pinned.forbid_sharing("it is the other way");
    for size in [ODD_SIZE, Size::new(1920, 1080), Size::new(3840, 2160), ODD_SIZE] {
        let expected = draw(&mut *backend, size)?;
        let source = presenter(&mut *backend)?;
        let (pinned_ms, _) = time(&screen, &mut pinned, source, size)?;
        let (shared_ms, transfer) = time(&screen, &mut shared, source, size)?;
        println!("{size}: pinned {pinned_ms:.3} ms; {transfer:?} {shared_ms:.3} ms");
        ensure!(transfer == Transfer::Shared, "the frame came by {transfer:?}");
        must_show(&screen, &pinned, &expected)?;
        must_show(&screen, &shared, &expected)?;
    }
    Ok(())
}

/// The median milliseconds of 31 deliveries after 5.
fn time(
    screen: &Screen,
    canvas: &mut Canvas,
    source: &mut dyn Present,
    size: Size,
) -> Outcome<(f64, Transfer)> {
    let (mut times, mut transfer) = (Vec::new(), Transfer::Host);
    for _ in 0..36 {
        let start = Instant::now();
        transfer = canvas.deliver(source, Output::Color, size)?;
        screen.finish()?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok((*times[5..].select_nth_unstable_by(15, f64::total_cmp).1, transfer))
}
