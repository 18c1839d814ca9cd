//! The worker's renderers. A lane borrows one only to draw, so none is idle while an asset loads.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use rastrum::{Renderer, Scene};

const POISON: &str = "a panic ends the worker";
const SIGN_OF_LIFE: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Renderers {
    idle: Mutex<Vec<Renderer>>,
    added: Condvar,
}

impl Renderers {
    pub fn add(&self, renderer: Renderer) {
        self.idle.lock().expect(POISON).push(renderer);
        self.added.notify_one();
    }

    /// Lends a renderer to `work`. Until one is free it calls `waiting` now and then, as it is not
    /// this asset that makes no progress.
    pub fn lend<T>(&self, waiting: impl Fn(), work: impl FnOnce(&mut Renderer) -> T) -> T {
        let mut renderer = loop {
            let idle = self.idle.lock().expect(POISON);
            let wait = self.added.wait_timeout_while(idle, SIGN_OF_LIFE, |idle| idle.is_empty());
            if let Some(renderer) = wait.expect(POISON).0.pop() {
                break renderer;
            }
            waiting();
        };
        let outcome = work(&mut renderer);
        // The next asset should not have to fit beside this one.
        _ = renderer.set_scene(Scene::default());
        self.add(renderer);
        outcome
    }
}
