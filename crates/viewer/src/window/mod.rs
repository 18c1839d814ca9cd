//! The window and its events. Only this module names winit.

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

use self::painter::Painter;
use crate::command::render_command;
use crate::export;
use crate::job::Waker;
use crate::model::file_name;
use crate::session::Session;
use crate::studio::{Backends, Studio};
use crate::ui::{self, Action};

/// The connection to the desktop.
pub struct Desktop(EventLoop<()>);

impl Desktop {
    pub fn connect() -> Result<Self> {
        EventLoop::new().map(Self).map_err(|_| {
            let cause = match std::env::var("DISPLAY") {
                Ok(name) if !name.is_empty() => format!("the display {name} cannot be opened"),
                _ => "there is no display (DISPLAY is not set)".into(),
            };
            Error::Device(format!(
                "{cause}: the viewer needs X11 or XWayland, and `rastrum render` needs neither"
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
        let mut app = App { session, backends: Some(backends), open: None, outcome: Ok(()) };
        let ended = self.0.run_app(&mut app);
        ended.map_err(|error| Error::Device(format!("the window failed: {error}"))).and(app.outcome)
    }
}

struct App {
    session: Session,
    /// Held until there is a window to draw for.
    backends: Option<Backends>,
    open: Option<OpenWindow>,
    outcome: Result<()>,
}

struct OpenWindow {
    painter: Painter,
    input: egui_winit::State,
    /// On X11, what was copied lasts as long as this.
    clipboard: Option<arboard::Clipboard>,
    title: String,
    /// The files of one drop, which come as an event each.
    dropped: Vec<PathBuf>,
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
            .with_min_inner_size(LogicalSize::new(400, 200));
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
            clipboard: None,
            title: String::new(),
            dropped: Vec::new(),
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
        session.open_dropped(&std::mem::take(&mut open.dropped));
        session.update(Duration::ZERO)?;
        let pictures = open.painter.register(session.frame.as_ref());
        let (context, mut actions) = (open.input.egui_ctx().clone(), Vec::new());
        let input = open.input.take_egui_input(&open.window);
        let mut output =
            context.run_ui(input, |root| ui::show(root, session, pictures, &mut actions));
        for action in actions {
            open.act(action, session, events);
        }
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
    fn act(&mut self, action: Action, session: &mut Session, events: &ActiveEventLoop) {
        let outcome = match (action, &session.frame, session.state.request()) {
            (Action::Quit, ..) => return events.exit(),
            (Action::Screenshot, Some(frame), _) => {
                export::screenshot(&self.painter.screen, frame, session.state.split)
            }
            (Action::SaveCamera, _, Some(request)) => {
                request.and_then(|request| export::camera(&request))
            }
            (Action::CopyCommand, _, Some(request)) => {
                request.and_then(|request| self.copy(render_command(&session.state, &request)))
            }
            _ => Err(Error::Invalid("there is no scene yet".into())),
        };
        session.report(outcome);
        self.window.request_redraw();
    }

    /// It goes to standard output too, where it outlasts the window.
    fn copy(&mut self, command: String) -> Result<String> {
        use std::io::Write;
        drop(writeln!(std::io::stdout(), "{command}"));
        let copied = self.clipboard.take().map_or_else(arboard::Clipboard::new, Ok);
        let copied =
            copied.and_then(|clipboard| self.clipboard.insert(clipboard).set_text(command));
        copied.map_err(|error| {
            Error::Device(format!("the command was printed, but not copied: {error}"))
        })?;
        Ok("Copied the render command".into())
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
