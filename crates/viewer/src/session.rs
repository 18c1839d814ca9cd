//! The viewer without its window: the state, and the loading and drawing that keep up with it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rastrum::LoadOptions;
use rastrum_core::{Error, FrameStats, Result};
use rastrum_scene::Progress;

use crate::Aim;
use crate::files::{Files, Opened};
use crate::job::{Job, Waker};
use crate::model::Model;
use crate::pace::{Allowed, Pace};
use crate::pick::Pick;
use crate::reload::Reloader;
use crate::state::{Request, State, Versus};
use crate::studio::{Frame, Studio};

/// The frames whose times are kept.
pub const HISTORY_LENGTH: usize = 90;

/// The last thing that there was to say.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    Done(String),
    /// It stays until the user does something else.
    Failed(String),
}

/// What the user is waiting for.
pub struct Wait {
    pub what: String,
    pub elapsed: Duration,
    /// How much of it is done, if that is known.
    pub share: Option<f32>,
}

pub struct Session {
    pub state: State,
    pub frame: Option<Frame>,
    /// Why `frame` is not what the state asks for.
    pub frame_error: Option<String>,
    pub reloader: Reloader,
    pub history: VecDeque<FrameStats>,
    pub notice: Option<Notice>,
    pub pick: Option<Pick>,
    /// Whether the next frame must not be a draft, since it is to be saved.
    pub needs_full_frame: bool,
    /// Whether a dropped scene may read only from its own folder.
    pub confine: bool,
    wake: Waker,
    loading: Option<Job<Opened>>,
    loading_name: String,
    loading_progress: Progress,
    aim: Option<Aim>,
    posing: Option<Job<Model>>,
    pose: Option<(usize, f64)>,
    studio: Option<Arc<Mutex<Studio>>>,
    drawing: Option<Job<Frame>>,
    picking: Option<Job<Pick>>,
    pace: Pace,
    /// The picture that `pace` follows, and the last frame of it that was started.
    wanted: Option<Request>,
    asked: Option<Request>,
}

impl Session {
    /// It loads files at once, and draws once it has a studio.
    pub fn new(state: State, wake: Waker) -> Self {
        Self {
            reloader: Reloader::new(&state.code, &wake),
            state,
            frame: None,
            frame_error: None,
            history: VecDeque::new(),
            notice: None,
            pick: None,
            needs_full_frame: false,
            confine: false,
            wake,
            loading: None,
            loading_name: String::new(),
            loading_progress: Progress::default(),
            aim: None,
            posing: None,
            pose: None,
            studio: None,
            drawing: None,
            picking: None,
            pace: Pace::new(Instant::now()),
            wanted: None,
            asked: None,
        }
    }

    pub fn set_studio(&mut self, studio: Studio) {
        self.studio = Some(Arc::new(Mutex::new(studio)));
    }

    /// Starts to load files. With an `aim` they are the scene named at the start, whose failure
    /// ends the session. Any other's leaves the scene as it is.
    pub fn open(&mut self, files: Files, options: LoadOptions, aim: Option<Aim>) {
        let Some(name) = files.name() else { return };
        if self.loading.is_some() && files.scene.is_none() {
            let busy = format!("{name} was not opened, as {} is still loading", self.loading_name);
            return self.report(Err(Error::Invalid(busy)));
        }
        (self.loading_name, self.aim, self.notice) = (name, aim, None);
        let progress = Progress::default();
        self.loading_progress = progress.clone();
        self.loading = Some(Job::start(&self.wake, move || files.load(options, &progress)));
    }

    /// Frames that come quickly are not mentioned.
    pub fn wait(&self) -> Option<Wait> {
        if let Some(job) = &self.loading {
            let (step, share) = self.loading_progress.get().unzip();
            let what = format!("Loading {}: {}", self.loading_name, step.unwrap_or("reading"));
            return Some(Wait { what, elapsed: job.started.elapsed(), share });
        }
        let elapsed = self.drawing.as_ref()?.started.elapsed();
        let wait = Wait { what: "Drawing".into(), elapsed, share: None };
        (elapsed > Duration::from_millis(500)).then_some(wait)
    }

    /// Opens files that were dropped or chosen.
    pub fn open_paths(&mut self, paths: &[PathBuf]) {
        let mut options = LoadOptions::default();
        options.confine = self.confine;
        self.open(Files::sort(paths), options, None);
    }

    /// Starts to find out about a pixel of the viewport.
    pub fn click(&mut self, pixel: [i32; 2]) {
        let (Some(studio), Some(Ok(request))) = (self.studio.clone(), self.state.request()) else {
            return;
        };
        let within = |place: i32, side: u32| (place.max(0) as u32).min(side - 1);
        let size = request.settings.size;
        let pixel = [within(pixel[0], size.width), within(pixel[1], size.height)];
        self.picking = Some(Job::start(&self.wake, move || {
            let mut studio = studio.lock().unwrap_or_else(PoisonError::into_inner);
            Pick::new(&mut studio.backends, request, pixel)
        }));
    }

    pub fn is_busy(&self) -> bool {
        self.loading.is_some()
            || self.posing.is_some()
            || self.drawing.is_some()
            || self.picking.is_some()
    }

    /// How long it is until a resting picture is improved.
    pub fn until_next_step(&self) -> Option<Duration> {
        self.pace.until_next_step(Instant::now(), self.allowed_efforts())
    }

    /// What the state asks for, at its full size and with as many samples as are showing.
    pub fn shown_request(&self) -> Option<Result<Request>> {
        let effort = self.frame.as_ref().map(|frame| frame.request.effort);
        let effort = effort.filter(|it| !it.is_draft() && self.allowed_efforts().more_samples);
        Some(self.state.request()?.map(|full| effort.map(|it| full.with(it)).unwrap_or(full)))
    }

    fn allowed_efforts(&self) -> Allowed {
        let allowed = self.state.allowed_efforts();
        Allowed { drafts: allowed.drafts && !self.needs_full_frame, ..allowed }
    }

    /// Takes in what has finished, waiting up to `patience` for each, and starts what is due.
    pub fn update(&mut self, patience: Duration) -> Result<()> {
        self.finish_loading(patience)?;
        self.finish_posing(patience);
        self.reloader.update(&mut self.state.code);
        match Job::finish(&mut self.drawing, patience) {
            Some(Ok(frame)) => self.show(frame),
            Some(Err(error)) if self.blame_new_code(&error) => {}
            Some(Err(error)) => self.refuse(&error),
            None => {}
        }
        match Job::finish(&mut self.picking, patience) {
            Some(Ok(pick)) => self.pick = Some(pick),
            Some(Err(error)) => self.report(Err(error)),
            None => {}
        }
        self.start_what_is_due();
        Ok(())
    }

    pub fn start_what_is_due(&mut self) {
        if self.drawing.is_none() {
            self.start_drawing();
        }
        self.start_posing();
    }

    /// Waits for the frame under way, so that no thread is inside a driver when the process ends.
    pub fn close(&mut self) {
        Job::finish(&mut self.drawing, Duration::from_secs(5));
        Job::finish(&mut self.picking, Duration::from_secs(5));
    }

    pub fn report(&mut self, outcome: Result<String>) {
        self.notice =
            Some(outcome.map_or_else(|error| Notice::Failed(error.to_string()), Notice::Done));
    }

    fn finish_loading(&mut self, patience: Duration) -> Result<()> {
        let Some(result) = Job::finish(&mut self.loading, patience) else { return Ok(()) };
        match (result, self.aim.take()) {
            (Ok(opened), aim) => self.take(opened, aim),
            (Err(error), Some(_)) => Err(error),
            (Err(error), None) => {
                self.report(Err(error));
                Ok(())
            }
        }
    }

    fn take(&mut self, opened: Opened, aim: Option<Aim>) -> Result<()> {
        let Opened { model, environment, views, complaints } = opened;
        if let Some(model) = model {
            let first = aim.map(|aim| aim(model.scene.clone())).transpose()?;
            self.state.open(Arc::new(model), first);
            (self.posing, self.pose) = (None, self.state.timeline.pose());
            (self.pick, self.picking) = (None, None);
        }
        self.state.settings.environment = environment.or(self.state.settings.environment.take());
        if let Some(views) = views {
            self.state.views = views;
            self.state.go_to_view(0);
        }
        if !complaints.is_empty() {
            self.notice = Some(Notice::Failed(complaints.join(" ")));
        }
        Ok(())
    }

    fn finish_posing(&mut self, patience: Duration) {
        match Job::finish(&mut self.posing, patience) {
            Some(Ok(model)) => self.state.model = Some(Arc::new(model)),
            Some(Err(error)) => {
                self.state.timeline.playing = false;
                self.pose = self.state.timeline.pose();
                self.report(Err(error));
            }
            None => {}
        }
    }

    fn start_posing(&mut self) {
        let Some(model) = self.state.model.clone() else { return };
        // A pose that no frame has taken yet would be replaced unseen.
        let is_taken = self.asked.as_ref().is_none_or(|asked| Arc::ptr_eq(&asked.model, &model));
        if let Some((animation, seconds)) = self.state.timeline.pose()
            && self.pose != Some((animation, seconds))
            && self.posing.is_none()
            && is_taken
        {
            self.pose = Some((animation, seconds));
            self.posing = Some(Job::start(&self.wake, move || model.posed(animation, seconds)));
        }
    }

    fn start_drawing(&mut self) {
        let (Some(studio), Some(request)) = (self.studio.clone(), self.state.request()) else {
            return;
        };
        let (wanted, now) = match request {
            Ok(request) => (request, Instant::now()),
            Err(error) => return self.refuse(&error),
        };
        if !self.wanted.as_ref().is_some_and(|before| before.covers(&wanted)) {
            let moved = self.wanted.as_ref().is_some_and(|before| wanted.has_moved_from(before));
            self.pace.change(now, moved);
            (self.wanted, self.asked) = (Some(wanted.clone()), None);
        }
        let request = wanted.with(self.pace.effort(now, self.allowed_efforts()));
        let repeats = self.state.continuous && self.frame_error.is_none();
        if !repeats && self.asked.as_ref().is_some_and(|asked| asked.covers(&request)) {
            return;
        }
        self.asked = Some(request.clone());
        let draw = move || studio.lock().unwrap_or_else(PoisonError::into_inner).draw(request);
        self.drawing = Some(Job::start(&self.wake, draw));
    }

    fn show(&mut self, frame: Frame) {
        if self.history.len() == HISTORY_LENGTH {
            self.history.pop_front();
        }
        self.history.push_back(frame.stats.clone());
        if frame.request.code.as_ref().is_some_and(|code| self.reloader.worked(code)) {
            self.notice = Some(Notice::Done("Reloaded your code".into()));
        }
        self.pace.drew(frame.request.effort, frame.wall_ms);
        (self.frame, self.frame_error) = (Some(frame), None);
    }

    fn blame_new_code(&mut self, error: &Error) -> bool {
        let tried = self.asked.as_ref().and_then(|asked| asked.code.as_ref());
        tried.is_some_and(|tried| {
            self.reloader.failed(tried, &mut self.state.code, error.to_string())
        })
    }

    /// A back end that cannot start is switched off again. Any other cause is the user's to mend.
    fn refuse(&mut self, error: &Error) {
        match (error, &self.frame) {
            (Error::Unavailable { .. }, Some(frame)) => {
                (self.state.backend, self.state.versus) = (frame.request.backend, Versus::Off);
                self.notice = Some(Notice::Failed(error.to_string()));
            }
            _ => self.frame_error = Some(error.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use rastrum_core::{BackendKind, Settings};

    use super::*;

    const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

    fn session() -> Session {
        Session::new(State::new(BackendKind::Cpu, Settings::default()), Arc::new(|| {}))
    }

    fn open(session: &mut Session, content: &str, aim: Option<Aim>) -> Result<()> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.obj"), content).unwrap();
        session.open(Files::of_scene(folder.path().join("a.obj")), LoadOptions::default(), aim);
        assert_eq!(session.wait().unwrap().what.split(':').next(), Some("Loading a.obj"));
        session.update(Duration::from_secs(60))
    }

    fn request(session: &Session) -> Request {
        session.state.request().unwrap().unwrap()
    }

    #[test]
    fn a_bad_dropped_file_is_reported_and_the_scene_stays() {
        let mut session = session();
        open(&mut session, TRIANGLE, None).unwrap();
        let before = request(&session);
        open(&mut session, "v 0 0 0\nf 1 2 9\n", None).unwrap();
        assert!(matches!(&session.notice, Some(Notice::Failed(text)) if text.contains("a.obj")));
        assert!(before.covers(&request(&session)));

        open(&mut session, &format!("{TRIANGLE}f 3 2 1\n"), None).unwrap();
        assert_eq!((request(&session).model.triangles, &session.notice), (2, &None));
    }

    #[test]
    fn a_bad_first_file_ends_the_session() {
        let error = open(&mut session(), "", Some(Box::new(|_| unreachable!()))).unwrap_err();
        assert!(error.to_string().contains("empty"), "{error}");
    }

    #[test]
    fn only_what_changes_the_picture_asks_for_a_frame() {
        let mut session = session();
        open(&mut session, TRIANGLE, None).unwrap();
        let before = request(&session);
        (session.state.tiles, session.state.help, session.state.split) = (true, true, 0.2);
        session.state.advance(1.0);
        assert!(before.covers(&request(&session)));
        session.state.turntable = true;
        session.state.advance(0.01);
        assert!(!before.covers(&request(&session)));
    }
}
