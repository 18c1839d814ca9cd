//! The window and its events. Only this module names winit.

mod clipboard;
mod dialog;
mod painter;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rastrum_core::{Error, Result};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

use self::clipboard::Clipboard;
use self::painter::Painter;
use crate::backends::Backends;
use crate::command::render_command;
use crate::export;
use crate::job::{Job, Waker};
use crate::model::file_name;
use crate::session::Session;
use crate::studio::Studio;
use crate::ui::{self, Action};

/// The connection to the desktop.
pub struct Desktop(EventLoop<()>);

impl Desktop {
    pub fn connect() -> Result<Self> {
        let named = |variable| std::env::var(variable).ok().filter(|name| !name.is_empty());
        let (x11, mut events) = (named("DISPLAY"), EventLoop::builder());
        // winit takes dropped files on X11 and XWayland, and not on Wayland.
        #[cfg(target_os = "linux")]
        if x11.is_some() {
            winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut events);
        }
        events.build().map(Self).map_err(|_| {
            let cause = match x11.or(named("WAYLAND_DISPLAY")) {
                Some(name) => format!("the display {name} cannot be opened"),
                None => "there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)".into(),
            };
            Error::Device(format!(
                "{cause}: the viewer needs X11 or Wayland, and `rastrum render` needs neither"
            ))
        })
    }

    pub fn waker(&self) -> Waker {
        let proxy = self.0.create_proxy();
        // This fails only once the window has closed.
        Arc::new(move || proxy.send_event(()).unwrap_or(()))
    }

    /// Shows `session` until the window is closed.
    pub fn run(self, session: Session, backends: Backends) -> Result<()> {
        let wake = self.waker();
        let mut app = App { session, wake, backends: Some(backends), open: None, outcome: Ok(()) };
        let ended = self.0.run_app(&mut app);
        ended.map_err(|error| Error::Device(format!("the window failed: {error}"))).and(app.outcome)
    }
}

struct App {
    session: Session,
    wake: Waker,
    /// Held until there is a window to draw for.
    backends: Option<Backends>,
    open: Option<OpenWindow>,
    outcome: Result<()>,
}

struct OpenWindow {
    painter: Painter,
    input: egui_winit::State,
    clipboard: Clipboard,
    title: String,
    /// The files of one drop, which come as an event each.
    dropped: Vec<PathBuf>,
    dialog: Option<Job<Vec<PathBuf>>>,
    /// What the window's size allows for.
    bars_height: f32,
    wake: Waker,
    occluded: bool,
    window: Arc<Window>,
}

impl App {
    fn open_window(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let Some(backends) = self.backends.take() else { return Ok(()) };
        let [width, height] = ui::window_size(&self.session.state);
        let attributes = Window::default_attributes()
            .with_title("Rastrum")
            .with_inner_size(LogicalSize::new(width, height))
            .with_min_inner_size(LogicalSize::new(width.min(400.0), height.min(200.0)));
        let window = events.create_window(attributes);
        let window = Arc::new(
            window.map_err(|error| Error::Device(format!("the window did not open: {error}")))?,
        );
        let painter = Painter::new(window.clone())?;
        self.session.set_studio(Studio::new(&painter.screen, backends));
        let (context, scale) = (ui::context(), Some(window.scale_factor() as f32));
        let input =
            egui_winit::State::new(context, egui::ViewportId::ROOT, &window, scale, None, None);
        window.request_redraw();
        self.open = Some(OpenWindow {
            painter,
            input,
            clipboard: Clipboard::new(&window),
            title: String::new(),
            dropped: Vec::new(),
            dialog: None,
            bars_height: ui::bars_height(&self.session.state),
            wake: self.wake.clone(),
            occluded: false,
            window,
        });
        Ok(())
    }

    fn redraw(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let Self { session, open: Some(open), .. } = self else { return Ok(()) };
        events.set_control_flow(ControlFlow::Wait);
        let size = open.window.inner_size();
        if open.occluded
            || size.width == 0
            || size.height == 0
            || open.window.is_minimized() == Some(true)
        {
            return Ok(());
        }
        open.open_files(session);
        session.update(Duration::ZERO)?;
        open.make_room_for_bars(session);
        let pictures = open.painter.register(session.frame.as_ref());
        let (context, mut actions) = (open.input.egui_ctx().clone(), Vec::new());
        let input = open.input.take_egui_input(&open.window);
        let mut output =
            context.run_ui(input, |root| ui::show(root, session, pictures, &mut actions));
        for action in actions {
            open.act(action, session, events);
        }
        open.save_screenshot_if_due(session);
        session.start_what_is_due();
        open.input
            .handle_platform_output(&open.window, std::mem::take(&mut output.platform_output));
        open.name_after(session);

        let wanted = output.viewport_output.values().map(|viewport| viewport.repaint_delay).min();
        let shown = open.painter.paint(&context, output)?;
        let delay = if shown { wanted } else { Some(Duration::from_millis(50)) };
        if let Some(due) = delay.and_then(|delay| Instant::now().checked_add(delay)) {
            events.set_control_flow(ControlFlow::WaitUntil(due));
        }
        Ok(())
    }

    fn end_on_error(&mut self, events: &ActiveEventLoop, result: Result<()>) {
        if result.is_err() {
            self.outcome = result;
            events.exit();
        }
    }

    fn request_redraw(&self) {
        self.open.iter().for_each(|open| open.window.request_redraw());
    }
}

impl OpenWindow {
    fn open_files(&mut self, session: &mut Session) {
        session.open_paths(&std::mem::take(&mut self.dropped));
        match Job::finish(&mut self.dialog, Duration::ZERO) {
            Some(Ok(paths)) => session.open_paths(&paths),
            Some(Err(error)) => session.report(Err(error)),
            None => {}
        }
    }

    /// A timeline comes and goes with the scene, and the viewport keeps its size.
    fn make_room_for_bars(&mut self, session: &Session) {
        let bars_height = ui::bars_height(&session.state);
        let points = bars_height - std::mem::replace(&mut self.bars_height, bars_height);
        if points != 0.0 && !self.window.is_maximized() && self.window.fullscreen().is_none() {
            let scale = self.window.scale_factor() as f32 * self.input.egui_ctx().zoom_factor();
            let mut size = self.window.inner_size();
            size.height = size.height.saturating_add_signed((points * scale).round() as i32).max(1);
            let _ = self.window.request_inner_size(size);
        }
    }

    fn act(&mut self, action: Action, session: &mut Session, events: &ActiveEventLoop) {
        let no_scene = || Err(Error::Invalid("there is no scene yet".into()));
        let request = session.shown_request().unwrap_or_else(no_scene);
        match action {
            Action::Quit => events.exit(),
            Action::Open => self.start_dialog(session),
            Action::Screenshot => session.needs_full_frame = true,
            Action::SaveCamera => session.report(request.and_then(|it| export::camera(&it))),
            Action::CopyCommand => {
                let outcome = request.and_then(|request| {
                    let (command, notice) = render_command(&session.state, &request);
                    self.copy(command).map(|()| notice.into())
                });
                session.report(outcome);
            }
        }
        self.window.request_redraw();
    }

    fn start_dialog(&mut self, session: &Session) {
        let scene = session.state.model.as_ref().and_then(|it| it.path.canonicalize().ok());
        let folder = scene.and_then(|path| Some(path.parent()?.to_owned()));
        let folder = folder.or(std::env::current_dir().ok()).unwrap_or_default();
        self.dialog.get_or_insert_with(|| Job::start(&self.wake, || dialog::choose_files(folder)));
    }

    fn save_screenshot_if_due(&mut self, session: &mut Session) {
        let outcome = match &session.frame {
            _ if !session.needs_full_frame => return,
            Some(frame) if frame.request.effort.is_draft() => return,
            Some(frame) => {
                let scale = self.input.egui_ctx().pixels_per_point();
                export::screenshot(&self.painter.screen, frame, session.state.split, scale)
            }
            None => Err(Error::Invalid("there is no picture yet".into())),
        };
        session.needs_full_frame = false;
        session.report(outcome);
        self.window.request_redraw();
    }

    /// It goes to standard output too, where it outlasts the window.
    fn copy(&mut self, command: String) -> Result<()> {
        use std::io::Write;
        drop(writeln!(std::io::stdout(), "{command}"));
        self.clipboard.copy(command).map_err(|error| {
            Error::Device(format!("the command was printed, but not copied: {error}"))
        })
    }

    fn name_after(&mut self, session: &Session) {
        let Some(model) = &session.state.model else { return };
        let title = format!("{} - Rastrum", file_name(&model.path));
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let result = self.open_window(events);
        self.end_on_error(events, result);
    }

    fn new_events(&mut self, _: &ActiveEventLoop, cause: StartCause) {
        if matches!(cause, StartCause::ResumeTimeReached { .. }) {
            self.request_redraw();
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, (): ()) {
        self.request_redraw();
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = &mut self.open else { return };
        match &event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => return events.exit(),
            WindowEvent::RedrawRequested => {
                let result = self.redraw(events);
                return self.end_on_error(events, result);
            }
            WindowEvent::Occluded(occluded) => open.occluded = *occluded,
            WindowEvent::DroppedFile(path) => open.dropped.push(path.clone()),
            _ => {}
        }
        if open.input.on_window_event(&open.window, &event).repaint {
            open.window.request_redraw();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.session.close();
        self.open = None;
    }
}
