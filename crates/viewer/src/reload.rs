//! Follows the user's code as it is saved, and goes back to the last that worked.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use crate::code::Code;
use crate::job::Waker;

const BETWEEN_READINGS: Duration = Duration::from_millis(120);

/// What the files hold, or why they cannot be used.
type Reading = Result<Code, String>;

#[derive(Default)]
pub struct Reloader {
    /// Why the code in use is not what the files hold.
    pub error: Option<String>,
    /// The last code that drew a frame.
    good: Option<Code>,
    saved: Arc<Mutex<Option<Reading>>>,
}

impl Reloader {
    /// Watches the files of `code` until it is dropped.
    pub fn new(code: &Code, wake: &Waker) -> Self {
        let reloader = Self::default();
        if !code.is_empty() {
            let (code, saved, wake) = (code.clone(), Arc::downgrade(&reloader.saved), wake.clone());
            std::thread::spawn(move || watch(&code, &saved, &wake));
        }
        reloader
    }

    /// Replaces `code` if it has been saved since the last call.
    pub fn update(&mut self, code: &mut Code) {
        let saved = self.saved.lock().unwrap_or_else(PoisonError::into_inner).take();
        match saved {
            Some(Ok(fresh)) => (*code, self.error) = (fresh, None),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
    }

    /// Notes that `code` drew a frame, and returns whether it has taken the place of other code.
    pub fn worked(&mut self, code: &Code) -> bool {
        self.good.replace(code.clone()).is_some_and(|before| before != *code)
    }

    /// Takes the blame for a frame that failed with `tried`, if that is new and other code worked.
    /// The working code then returns to `current`, unless that has been saved again since.
    pub fn failed(&mut self, tried: &Code, current: &mut Code, error: String) -> bool {
        let Some(good) = self.good.as_ref().filter(|&good| good != tried) else { return false };
        if current == tried {
            (*current, self.error) = (good.clone(), Some(error));
        }
        true
    }
}

/// Reading by name sees a save by renaming, a new `#include` and a network folder all alike, which
/// the system's notifications do not. A save counts once two readings agree, so it is whole.
fn watch(code: &Code, saved: &Weak<Mutex<Option<Reading>>>, wake: &Waker) {
    let (mut reported, mut before) = (Ok(code.clone()), Ok(code.clone()));
    loop {
        std::thread::sleep(BETWEEN_READINGS);
        let Some(saved) = saved.upgrade() else { return };
        let now = code.read_again().map_err(|error| error.to_string());
        if now == before && now != reported {
            reported = now.clone();
            *saved.lock().unwrap_or_else(PoisonError::into_inner) = Some(now.clone());
            wake();
        }
        before = now;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use rastrum::Shader;
    use rastrum::experimental::{SourceFile, Stage};

    use super::*;
    use crate::code::Uniforms;

    fn shader_text(uniforms: &str) -> String {
        format!("struct Uniforms {{ {uniforms} }};\nDEVICE float4 shade(Fragment& f) {{}}")
    }

    fn shader(uniforms: &str) -> Code {
        Code { shader: Shader::new("a.cu", &shader_text(uniforms)).ok(), ..Code::default() }
    }

    #[test]
    fn every_way_of_saving_is_seen() {
        let folder = tempfile::tempdir().unwrap();
        let [main, stage, header, swap] =
            ["a.cu", "bin.cu", "b.cuh", "swap"].map(|name| folder.path().join(name));
        std::fs::write(&main, shader_text("float a = 1;")).unwrap();
        std::fs::write(&stage, "#include \"b.cuh\"").unwrap();
        let stages = [(Stage::Bin, SourceFile::load(&stage).unwrap())].into();
        let mut code = Code { shader: Shader::load(&main).ok(), stages };
        let (sender, woken) = mpsc::channel();
        let mut reloader = Reloader::new(&code, &(Arc::new(move || _ = sender.send(())) as Waker));
        let mut next = || {
            woken.recv_timeout(Duration::from_secs(60)).unwrap();
            reloader.update(&mut code);
            let value = code.shader.as_ref().unwrap().uniforms().next().unwrap().1[0];
            (value, code.stages[&Stage::Bin].text().contains("fresh"), reloader.error.is_some())
        };

        std::fs::write(&main, shader_text("float a = 2;")).unwrap();
        assert_eq!(next(), (2.0, false, false));
        std::fs::write(&swap, shader_text("float a = 3;")).unwrap();
        std::fs::rename(&swap, &main).unwrap();
        assert_eq!(next(), (3.0, false, false));
        std::fs::write(&header, "int fresh;").unwrap();
        assert_eq!(next(), (3.0, true, false));
        std::fs::rename(&main, &swap).unwrap();
        assert_eq!(next(), (3.0, true, true));
        std::fs::rename(&swap, &main).unwrap();
        assert_eq!(next(), (3.0, true, false));
    }

    #[test]
    fn only_new_code_is_blamed_and_a_later_save_is_not_undone() {
        let [good, bad, later] = ["float a;", "float b;", "float c;"].map(shader);
        let (mut reloader, mut current) = (Reloader::default(), later.clone());
        assert!(!reloader.failed(&bad, &mut current, "nothing to go back to".into()));
        reloader.worked(&good);
        assert!(!reloader.failed(&good, &mut current, "out of memory".into()));
        assert!(reloader.failed(&bad, &mut current, "stale".into()));
        assert_eq!((&current, &reloader.error), (&later, &None));
        assert!(reloader.failed(&later, &mut current, "line 1".into()));
        assert_eq!((current, reloader.error), (good, Some("line 1".into())));
    }

    #[test]
    fn chosen_uniforms_outlast_an_edit_where_they_still_fit() {
        let chosen: Uniforms = ["a", "b", "gone"].map(|name| (name.into(), vec![9.0])).into();
        let edited = shader("float a = 1; float2 b = {2, 3}; float c = 4;").shader_with(&chosen);
        let values = edited.iter().flat_map(Shader::uniforms).flat_map(|(_, values)| values);
        assert!(values.eq(&[9.0, 2.0, 3.0, 4.0]));
    }
}
