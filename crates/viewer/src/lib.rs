//! The interactive viewer of Rastrum. See `docs/reference/viewer.md`.
//!
//! This crate is internal: it is the `rastrum view` command.
//!
//! | Module | Job |
//! |---|---|
//! | `state`, `orbit`, `timeline` | What the user has chosen, as plain data |
//! | `session` | Keeps loading and drawing, in the background, up with the state |
//! | `files`, `model` | Sort and load what the user opens |
//! | `code`, `reload` | The user's shader and stages, read again when they are saved |
//! | `pace` | Chooses each frame's size and samples |
//! | `backends`, `studio`, `palette`, `frozen`, `pick` | Turn a request into a texture, or into a pixel's history |
//! | `command`, `export`, `shapes` | What leaves the window: commands, cameras and screenshots |
//! | `ui` | Shows a session with egui, and turns input into changes of the state |
//! | `window` | Connects that to winit and a surface |

mod backends;
mod code;
mod command;
mod export;
mod files;
mod frozen;
mod job;
mod model;
mod orbit;
mod pace;
mod palette;
mod pick;
mod reload;
mod session;
mod shapes;
mod state;
mod studio;
mod timeline;
mod ui;
mod window;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rastrum::unstable::into_backend;
use rastrum::{
    BackendKind, Error, LoadOptions, Renderer, Result, Scene, SceneLighting, Settings, Size,
};
use rastrum_hardware::Screen;

use crate::backends::Backends;
use crate::files::Files;
use crate::job::Waker;
use crate::session::Session;
pub use crate::state::FirstView;
use crate::state::State;
use crate::studio::Studio;
use crate::window::Desktop;

/// A file that fails this quickly is reported before any window opens.
const WAIT_BEFORE_WINDOW: Duration = Duration::from_millis(300);

/// Says where a scene is first seen from.
pub type Aim = Box<dyn FnOnce(Arc<Scene>) -> Result<FirstView>>;

/// What the viewer starts with.
pub struct Start {
    /// The scene's file.
    pub path: PathBuf,
    /// How it is read.
    pub load: LoadOptions,
    /// Where it is seen from.
    pub aim: Aim,
    /// Their size is that of the viewport, in points.
    pub settings: Settings,
    /// Those of the settings that a scene's own lighting may not change.
    pub lighting: SceneLighting,
    /// The first back end. The others are opened when the user asks for them.
    pub renderer: Renderer,
    /// What a copied command needs to choose that back end's device.
    pub device_words: Vec<String>,
}

impl Start {
    fn into_session(self, wake: Waker) -> (Session, Backends) {
        let Self { path, load, aim, settings, lighting, renderer, device_words } = self;
        let mut session = Session::new(State::new(renderer.device().backend, settings), wake);
        session.state.device_words.insert(session.state.backend, device_words);
        session.state.given_lighting = lighting;
        session.confine = load.confine;
        session.open(Files::of_scene(path), load, Some(aim));
        let open = |kind: BackendKind| Renderer::on(kind).map(into_backend);
        (session, Backends::new(into_backend(renderer), open))
    }
}

/// Opens the window, and returns when it is closed.
pub fn view(start: Start) -> Result<()> {
    rastrum_core::check_support(start.renderer.device().backend, &start.settings)?;
    let desktop = Desktop::connect();
    let wake = desktop.as_ref().map_or_else(|_| Arc::new(|| {}) as Waker, Desktop::waker);
    let (mut session, backends) = start.into_session(wake);
    session.update(WAIT_BEFORE_WINDOW)?;
    desktop?.run(session, backends)
}

/// Turns the scene once round in `frames` frames, as the viewer would but with no window, and
/// with the field of view divided by `magnification`. Returns the milliseconds from each frame to
/// the next, and the size at which it was drawn.
pub fn time_one_turn(start: Start, magnification: f64, frames: u32) -> Result<Vec<(f64, Size)>> {
    let (mut session, backends) = start.into_session(Arc::new(|| {}));
    let screen = Arc::new(Screen::open(&Screen::instance(), None)?);
    session.set_studio(Studio::new(&screen, backends));
    let next_frame = |session: &mut Session, radians: f64| {
        let start = Instant::now();
        session.state.steer().turn(glam::DVec2::X * radians);
        session.start_what_is_due();
        while session.is_busy() {
            session.update(Duration::from_secs(1))?;
        }
        screen.finish()?;
        let ms = start.elapsed().as_secs_f64() * 1e3;
        match (session.frame_error.take(), &session.frame) {
            (None, Some(frame)) => Ok((ms, frame.size())),
            (cause, _) => Err(Error::Device(cause.unwrap_or("nothing was drawn".into()))),
        }
    };
    next_frame(&mut session, 0.0)?;
    session.state.steer().fov_degrees /= magnification;
    (0..frames)
        .map(|_| next_frame(&mut session, std::f64::consts::TAU / f64::from(frames)))
        .collect()
}
