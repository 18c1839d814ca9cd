//! The light that each view draws.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::{Dice, Environments, Purpose, within};
use crate::{Error, Light, LightKind, Result};

const MAX_LIGHTS: u32 = 16;
/// The lux that a view's lights share. The studio's come to 3.5.
const TOTAL_LUX: [f64; 2] = [2.0, 5.0];
/// How strong each is beside the others.
const WEIGHTS: [f64; 2] = [0.25, 1.0];
/// How much more red, and less blue, than green a light has: from a blue sky to a warm lamp.
const WARMTH: [f64; 2] = [-0.2, 0.2];

/// What there is to draw from.
#[derive(Clone, Default)]
pub struct RandomLight {
    /// The least and the most directional lights of a view.
    pub lights: Option<[u32; 2]>,
    /// Each view takes one of these.
    pub environments: Option<Arc<Environments>>,
    /// Whether it also draws how that is turned.
    pub turns: bool,
}

/// What one view has drawn. What is none stays as the scene and the settings have it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ViewLight {
    /// In place of the scene's.
    pub lights: Option<Vec<Light>>,
    /// One of [`RandomLight::environments`].
    pub environment: Option<usize>,
    /// In degrees.
    pub environment_turn: Option<f32>,
}

impl RandomLight {
    /// Fails for a range that cannot be drawn from.
    pub fn validate(&self) -> Result<()> {
        let Some([least, most]) = self.lights else { return Ok(()) };
        if least > most {
            let fault = format!("the range of random lights is reversed: {least} is over {most}");
            return Err(Error::Invalid(fault));
        }
        Error::check_limit("the number of random lights", most.into(), MAX_LIGHTS.into())
    }

    /// Whether anything is drawn.
    pub fn is_random(&self) -> bool {
        self.lights.is_some() || self.environments.is_some()
    }

    /// The light of one view, in a world with this `up`.
    pub fn draw(&self, seed: u64, view: usize, up: DVec3) -> ViewLight {
        let mut dice = Dice::new(seed, Purpose::Environment, view);
        let environment = self.environments.as_ref().map(|all| dice.below(all.files().len()));
        let turn = environment.filter(|_| self.turns).map(|_| (360.0 * dice.share()) as f32);
        let dice = Dice::new(seed, Purpose::Lights, view);
        let lights = self.lights.map(|range| draw_lights(dice, range, up));
        ViewLight { lights, environment, environment_turn: turn }
    }
}

/// They shine from anywhere above the horizon, with equal odds for equal areas of the sky.
fn draw_lights(mut dice: Dice, [least, most]: [u32; 2], up: DVec3) -> Vec<Light> {
    let count = least as usize + dice.below((most - least) as usize + 1);
    let lux = within(TOTAL_LUX, dice.share());
    let shares: Vec<[f64; 4]> = (0..count).map(|_| [(); 4].map(|()| dice.share())).collect();
    let total: f64 = shares.iter().map(|&[_, _, weight, _]| within(WEIGHTS, weight)).sum();
    let upright = DQuat::from_rotation_arc(DVec3::Y, up.normalize());
    let light = |[around, height, weight, warmth]: [f64; 4]| {
        let ((x, z), radius) = ((std::f64::consts::TAU * around).sin_cos(), height.acos().sin());
        let direction = upright * -DVec3::new(radius * x, height, radius * z);
        let (green, warmth) = (lux * within(WEIGHTS, weight) / total, within(WARMTH, warmth));
        let intensity = [1.0 + warmth, 1.0, 1.0 - warmth].map(|tint| (green * tint) as f32);
        Light::new(LightKind::Directional { direction }, intensity)
    };
    shares.into_iter().map(light).collect()
}
