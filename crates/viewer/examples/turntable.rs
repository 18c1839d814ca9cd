//! Times the viewer's frames on the CPU back end at 1280×720, up to the texture that it shows.
//!
//! `cargo run --release -p rastrum-viewer --example turntable -- bunny.obj`

use rastrum::{BackendKind, LoadOptions, Renderer, Settings, Tonemap, Viewpoint};
use rastrum_viewer::{Start, time_one_turn};

const FRAMES: u32 = 120;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut settings = Settings::default();
    settings.tonemap = Tonemap::Neutral;
    let size = settings.size;
    let start = Start {
        path: Some(std::env::args_os().nth(1).ok_or("name a scene file")?.into()),
        load: LoadOptions::default(),
        aim: Box::new(move |scene| Ok(Viewpoint::default().frame(&scene, size)?[0])),
        settings,
        renderer: Renderer::on(BackendKind::Cpu)?,
    };
    let mut times = time_one_turn(start, FRAMES)?;
    times.sort_by(f64::total_cmp);
    let per_second = 1e3 * f64::from(FRAMES) / times.iter().sum::<f64>();
    let (median, slowest) = (times[times.len() / 2], times[times.len() - 1]);
    println!("{per_second:.1} frames a second; median {median:.2} ms, slowest {slowest:.2} ms");
    Ok(())
}
