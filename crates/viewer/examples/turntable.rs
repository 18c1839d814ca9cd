//! Times the viewer's frames on the CPU back end at 1280×720, up to the texture that it shows.
//!
//! `cargo run --release -p rastrum-viewer --example turntable -- bunny.obj`

use rastrum::{BackendKind, LoadOptions, Renderer, Settings, Tonemap, Viewpoint};
use rastrum_viewer::{FirstView, Start, time_one_turn};

const FRAMES: u32 = 120;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a scene file")?;
    for (name, magnification) in [("framed", 1.0), ("filling the window", 4.0)] {
        let mut settings = Settings::default();
        settings.tonemap = Tonemap::Neutral;
        let size = settings.size;
        let start = Start {
            path: path.clone().into(),
            load: LoadOptions::default(),
            aim: Box::new(move |scene| {
                Ok(FirstView::Like(Viewpoint::default().frame(&scene, size)?[0]))
            }),
            settings,
            lighting: Default::default(),
            renderer: Renderer::on(BackendKind::Cpu)?,
            device_words: Vec::new(),
        };
        let (mut times, mut sizes): (Vec<_>, Vec<_>) =
            time_one_turn(start, magnification, FRAMES)?.into_iter().unzip();
        sizes.sort_by_key(|size| size.width);
        let drawn = sizes[sizes.len() / 2];
        times.sort_by(f64::total_cmp);
        let rate = 1e3 * f64::from(FRAMES) / times.iter().sum::<f64>();
        let (median, slowest) = (times[times.len() / 2], times[times.len() - 1]);
        println!(
            "{name}: {rate:.1} frames a second; median {median:.2} ms at {drawn}, slowest {slowest:.2} ms"
        );
    }
    Ok(())
}
