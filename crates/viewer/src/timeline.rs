//! Which moment of which animation is shown.

use crate::model::Model;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Timeline {
    /// `None` is the pose at rest.
    pub animation: Option<usize>,
    pub seconds: f64,
    pub playing: bool,
}

impl Timeline {
    /// Stopped at the pose in which `model` was loaded.
    pub fn of(model: &Model) -> Self {
        let options = &model.options;
        let animation = match &options.animation {
            Some(name) => {
                (model.animations.iter().position(|each| each.name == *name)).or(name.parse().ok())
            }
            None => options.time.map(|_| 0),
        };
        let animation = animation.filter(|&index| index < model.animations.len());
        Self { animation, seconds: options.time.unwrap_or(0.0), playing: false }
    }

    pub fn toggle(&mut self, model: &Model) {
        self.playing = !self.playing && !model.animations.is_empty();
        if self.playing {
            self.animation.get_or_insert(0);
        }
    }

    pub fn length(&self, model: &Model) -> f64 {
        model.animations.get(self.animation.unwrap_or(0)).map_or(0.0, |animation| animation.seconds)
    }

    /// Lets `seconds` pass, and loops at the end.
    pub fn advance(&mut self, seconds: f64, model: &Model) {
        if self.playing {
            self.seconds = (self.seconds + seconds) % self.length(model).max(f64::MIN_POSITIVE);
        }
    }

    pub fn pose(&self) -> Option<(usize, f64)> {
        self.animation.map(|animation| (animation, self.seconds))
    }
}
