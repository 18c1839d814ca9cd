//! The settings of lighting that a scene's file asks for.

use crate::{Environment, Lighting, Settings};

/// Values for the like-named fields of [`Settings`]. `None` leaves one as it is.
///
/// A renderer goes by its settings alone, so these count only once they are [applied](Self::apply).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SceneLighting {
    /// For `Settings::environment`.
    pub environment: Option<Environment>,
    /// For `Settings::environment_strength`.
    pub environment_strength: Option<f32>,
    /// For `Settings::environment_turn`.
    pub environment_turn: Option<f32>,
    /// For `Settings::environment_background`.
    pub environment_background: Option<bool>,
    /// For `Settings::lighting`.
    pub lighting: Option<Lighting>,
    /// For `Settings::light_quality`.
    pub light_quality: Option<u32>,
    /// For `Settings::ground`.
    pub ground: Option<bool>,
}

impl SceneLighting {
    /// Changes the settings that it has values for. A ground brings shadows with it, unless
    /// `lighting` is given.
    pub fn apply(&self, settings: &mut Settings) {
        if self.ground == Some(true) && settings.lighting == Lighting::Direct {
            settings.lighting = Lighting::Shadowed;
        }
        macro_rules! set {
            ($($name:ident)+) => { $(settings.$name = self.$name.unwrap_or(settings.$name);)+ };
        }
        set!(environment_strength environment_turn environment_background);
        set!(lighting light_quality ground);
        settings.environment = self.environment.clone().or(settings.environment.take());
    }

    /// Each value that `settings` have.
    #[doc(hidden)]
    pub fn of(settings: &Settings) -> Self {
        Self {
            environment: settings.environment.clone(),
            environment_strength: Some(settings.environment_strength),
            environment_turn: Some(settings.environment_turn),
            environment_background: Some(settings.environment_background),
            lighting: Some(settings.lighting),
            light_quality: Some(settings.light_quality),
            ground: Some(settings.ground),
        }
    }

    /// These values, and those of `fallback` where there is none. Direct lighting and a ground
    /// exclude each other, so one of them here also overrides the other there.
    #[doc(hidden)]
    pub fn or(&self, fallback: &Self) -> Self {
        let (is_direct, has_ground) =
            (self.lighting == Some(Lighting::Direct), self.ground == Some(true));
        let lighting = fallback.lighting.filter(|&mode| !has_ground || mode != Lighting::Direct);
        Self {
            environment: self.environment.as_ref().or(fallback.environment.as_ref()).cloned(),
            environment_strength: self.environment_strength.or(fallback.environment_strength),
            environment_turn: self.environment_turn.or(fallback.environment_turn),
            environment_background: self.environment_background.or(fallback.environment_background),
            lighting: self.lighting.or(lighting),
            light_quality: self.light_quality.or(fallback.light_quality),
            ground: self.ground.or(fallback.ground.filter(|_| !is_direct)),
        }
    }
}

#[test]
fn what_is_given_wins_and_a_ground_always_has_shadows() {
    use Lighting::*;
    let of = |lighting, ground| SceneLighting { lighting, ground, ..SceneLighting::default() };
    for (given, file, expected) in [
        (of(None, None), of(None, Some(true)), (Shadowed, true)),
        (of(None, Some(true)), of(Some(Bounced), None), (Bounced, true)),
        (of(None, Some(true)), of(Some(Direct), None), (Shadowed, true)),
        (of(Some(Direct), None), of(Some(Bounced), Some(true)), (Direct, false)),
        (of(None, Some(false)), of(Some(Bounced), Some(true)), (Bounced, false)),
    ] {
        let mut settings = Settings::default();
        given.or(&file).apply(&mut settings);
        assert_eq!((settings.lighting, settings.ground), expected, "{given:?} over {file:?}");
    }
}
