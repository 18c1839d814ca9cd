//! The light that each view draws.

use std::sync::Arc;

use super::{Dice, Environments, Purpose};

/// What there is to draw from.
#[derive(Clone, Default)]
pub struct RandomLight {
    /// Each view takes one of these.
    pub environments: Option<Arc<Environments>>,
    /// Whether it also draws how that is turned.
    pub turns: bool,
}

/// What one view has drawn. What is none stays as the settings have it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ViewLight {
    /// One of [`RandomLight::environments`].
    pub environment: Option<usize>,
    /// In degrees.
    pub environment_turn: Option<f32>,
}

impl RandomLight {
    /// Whether anything is drawn.
    pub fn is_random(&self) -> bool {
        self.environments.is_some()
    }

    /// The light of one view.
    pub fn draw(&self, seed: u64, view: usize) -> ViewLight {
        let mut dice = Dice::new(seed, Purpose::Environment, view);
        let environment = self.environments.as_ref().map(|all| dice.below(all.files().len()));
        let turn = environment.filter(|_| self.turns).map(|_| (360.0 * dice.share()) as f32);
        ViewLight { environment, environment_turn: turn }
    }
}
