//! The settings of lighting that a scene's file asks for.

use crate::*;

macro_rules! declare {
    ($($name:ident: $type:ty, $form:ident $($key:literal)?;)+) => {
        /// Values for the like-named fields of [`Settings`]. `None` leaves one as it is.
        ///
        /// A renderer goes by its settings alone, so these count only once they are [applied](Self::apply).
        #[derive(Clone, Debug, Default, PartialEq)]
        #[non_exhaustive]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub struct SceneLighting {
            /// For `Settings::environment`.
            pub environment: Option<Environment>,
            $(#[doc = concat!("For `Settings::", stringify!($name), "`.")] pub $name: Option<$type>,)+
        }

        impl SceneLighting {
            /// Each value that `settings` have.
            #[doc(hidden)]
            pub fn of(settings: &Settings) -> Self {
                Self { environment: settings.environment.clone(), $($name: Some(settings.$name),)+ }
            }

            fn write_to(&self, settings: &mut Settings) {
                settings.environment = self.environment.clone().or(settings.environment.take());
                $(settings.$name = self.$name.unwrap_or(settings.$name);)+
            }

            fn over(&self, fallback: Self) -> Self {
                let environment = self.environment.clone().or(fallback.environment);
                Self { environment, $($name: self.$name.or(fallback.$name),)+ }
            }
        }
    };
}

crate::scene_settings!(declare);

impl SceneLighting {
    /// Changes the settings that it has values for. A ground brings shadows with it, unless
    /// `lighting` is given.
    pub fn apply(&self, settings: &mut Settings) {
        if self.ground == Some(true) && settings.lighting == Lighting::Direct {
            settings.lighting = Lighting::Shadowed;
        }
        self.write_to(settings);
    }

    /// These values, and those of `fallback` where there is none. Direct lighting and a ground
    /// exclude each other, so one of them here also overrides the other there.
    #[doc(hidden)]
    pub fn or(&self, fallback: &Self) -> Self {
        let mut fallback = fallback.clone();
        fallback.lighting.take_if(|mode| self.ground == Some(true) && *mode == Lighting::Direct);
        fallback.ground.take_if(|_| self.lighting == Some(Lighting::Direct));
        self.over(fallback)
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
