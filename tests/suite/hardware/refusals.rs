//! What the hardware cannot do is named, and leaves it usable.

use std::time::Duration;

use rastrum_core::{Backend, Output, Scene, Settings, Size, Topology, Transparency};
use rastrum_hardware::HardwareBackend;
use rastrum_tests::{Canvas, Outcome, Suite, ensure, meshes};

use super::{hardware, settings};

pub fn register(suite: &mut Suite) {
    suite.test("settings_that_hardware_lacks", settings_that_hardware_lacks);
    suite.test("an_adapter_that_is_not_there", an_adapter_that_is_not_there);
    suite.test("a_wait_that_runs_out", a_wait_that_runs_out);
}

fn must_name<T>(result: rastrum_core::Result<T>, cause: &str) -> Outcome {
    let message = result.err().map(|error| error.to_string()).unwrap_or_default();
    ensure!(message.contains(cause) && !message.contains('\n'), "{message:?} lacks {cause:?}");
    Ok(())
}

fn settings_that_hardware_lacks() -> Outcome {
    let (mut hardware, canvas) = (hardware()?, Canvas::flat(Size::new(8, 8)));
    let mut points = meshes::cube(1);
    points.topology = Topology::Points;
    hardware.set_scene(Scene::from_primitive(points).into())?;
    let mut draw = |change: fn(&mut Settings)| {
        let mut settings = settings(canvas.size, &[Output::Color]);
        change(&mut settings);
        hardware.draw(&[canvas.camera], &settings)
    };
    must_name(draw(|settings| settings.point_size = 3.0), "point size")?;
    let sorted = |settings: &mut Settings| {
        (settings.opacity, settings.transparency) = (Some(0.5), Transparency::Exact);
    };
    must_name(draw(sorted), "exact transparency")?;
    draw(|_| {})?;
    must_name(hardware.read(Output::Depth, 0), "no depth output")?;
    must_name(hardware.read(Output::Color, 1), "no view 1")
}

fn an_adapter_that_is_not_there() -> Outcome {
    let hardware = hardware()?;
    let adapters = HardwareBackend::adapters()?;
    ensure!(hardware.device().name.starts_with(&adapters[0]), "{adapters:?}");
    for name in adapters.iter().filter(|name| name.contains("llvmpipe")) {
        ensure!(name.contains("a software adapter"), "{name} passes for hardware");
    }
    must_name(HardwareBackend::open(Some(adapters.len())), "there is no adapter")
}

fn a_wait_that_runs_out() -> Outcome {
    let _turn = hardware()?;
    let canvas = Canvas::flat(Size::new(1024, 1024));
    let triangle = canvas.triangle([[0.0, 0.0], [0.0, 1024.0], [1024.0, 0.0]], 1.0);
    let mut hardware = HardwareBackend::open(None)?;
    hardware.set_scene(Scene::from_primitive(meshes::soup([triangle; 8])).into())?;
    hardware.set_wait_limit(Duration::ZERO);
    let settings = settings(canvas.size, &[Output::Overdraw]);
    must_name(hardware.draw(&[canvas.camera], &settings), "did not finish within 0 s")
}
