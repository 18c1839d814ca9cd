//! `rastrum doctor`: which back ends work here. Each must draw a triangle to count as working.

use rastrum::glam::Vec3;
use rastrum::unstable::Nvrtc;
use rastrum::{BackendKind, Error, Output, Primitive, Renderer, Result};
use rastrum::{Scene, Settings, Size, Viewpoint};
use serde::Serialize;
use serde_json::json;

use crate::Outcome;
use crate::console::Console;
use crate::table::Table;

#[derive(Serialize)]
struct Finding {
    backend: &'static str,
    available: bool,
    /// The device that is used unless `--device` names another.
    device: Option<String>,
    /// What `--device` can name, in order.
    devices: Vec<String>,
    problem: Option<String>,
}

pub fn run(console: Console) -> Result<Outcome> {
    let findings: Vec<Finding> = BackendKind::ALL.iter().copied().map(examine).collect();
    let auto = Renderer::new().ok().map(|renderer| renderer.device().backend.name());
    let version = env!("CARGO_PKG_VERSION");
    let nvrtc = Nvrtc::find().map(|nvrtc| nvrtc.version()).map_err(reason);
    let nvrtc = nvrtc.map(|(major, minor)| format!("{major}.{minor}"));
    let summary = json!({"version": version, "auto": auto, "backends": findings, "nvrtc": nvrtc.as_ref().ok()});
    let compiler =
        nvrtc.map_or_else(|why| why, |it| format!("NVRTC {it} compiles your own kernels"));
    let (table, choice) = (table(&findings), auto.unwrap_or("nothing"));
    let text = format!("rastrum {version}\n{table}{compiler}\n--backend auto uses {choice}");
    console.result(&summary, text)?;
    Ok(Outcome::Success)
}

fn examine(backend: BackendKind) -> Finding {
    let mut device = None;
    let trial = Renderer::on(backend).and_then(|mut renderer| {
        device = Some(renderer.device().name);
        draw_a_triangle(&mut renderer)
    });
    let problem = trial.err().map(reason);
    let (backend, devices) = (backend.name(), Renderer::devices(backend).unwrap_or_default());
    Finding { backend, available: problem.is_none(), device, devices, problem }
}

fn reason(error: Error) -> String {
    match error {
        Error::Unavailable { reason, .. } => reason,
        other => other.to_string(),
    }
}

fn draw_a_triangle(renderer: &mut Renderer) -> Result<()> {
    let corners = vec![Vec3::new(-1.0, -1.0, 0.0), Vec3::new(1.0, -1.0, 0.0), Vec3::Y];
    let scene = Scene::from_primitive(Primitive::triangles(corners, vec![0, 1, 2]));
    let mut settings = Settings::default();
    settings.size = Size::new(9, 9);
    settings.outputs = vec![Output::Triangle];
    let cameras = Viewpoint::default().cameras(scene.bounds(), settings.size)?;
    renderer.set_scene(scene)?;
    renderer.draw(&cameras, &settings)?;
    let image = renderer.read(Output::Triangle, 0)?;
    match image.as_u32().map(|ids| (ids[0], ids[ids.len() / 2])) {
        Some((0, 1)) => Ok(()),
        _ => Err(Error::Device("it drew a test triangle wrongly".into())),
    }
}

fn table(findings: &[Finding]) -> Table {
    let mut table = Table::new(3);
    for &Finding { backend, available, ref device, ref devices, ref problem } in findings {
        let verdict = if available { "works" } else { "fails" };
        table.row([backend, verdict, problem.as_ref().or(device.as_ref()).map_or("", |text| text)]);
        for (number, name) in devices.iter().enumerate().filter(|_| devices.len() > 1) {
            table.row(["", "", &format!("--device {number}: {name}")]);
        }
    }
    table
}
