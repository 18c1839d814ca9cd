//! The scales under the heat maps.

use crate::compare::heat::{ErrorScale, NOT_FINITE};
use crate::preview::heat_color;

const GRADIENT_STOPS: u8 = 16;

pub fn errors(scale: &ErrorScale, has_non_finite: bool) -> String {
    let mut parts = swatch(scale.color(0.0), "equal");
    parts += &match &scale.decades {
        None => swatch(scale.color(1.0), "differs"),
        Some(decades) => {
            let (low, high) = (*decades.start(), *decades.end());
            let label = |decade: i32| {
                let sign = if decade == low {
                    "≤"
                } else if decade == high {
                    "≥"
                } else {
                    ""
                };
                match decade {
                    -3.. => format!("{sign}{}", 10_f32.powi(decade)),
                    _ => format!("{sign}1e{decade}"),
                }
            };
            // Four labels fit under a narrow picture.
            let labels = decades.clone().step_by((high - low) as usize / 3).map(label);
            let error = |share: f32| 10_f32.powf(low as f32 + share * (high - low) as f32);
            bar(|share| scale.color(error(share)), labels)
        }
    };
    if has_non_finite {
        parts += &swatch(NOT_FINITE, "NaN or infinite");
    }
    legend("heat", &parts)
}

pub fn flip() -> String {
    legend("flip", &bar(heat_color, ["0", "0.5", "1"].map(String::from).into_iter()))
}

fn legend(mode: &str, parts: &str) -> String {
    format!("<div class=\"legend\" data-mode=\"{mode}\" hidden>{parts}</div>\n")
}

fn swatch(color: [u8; 4], label: &str) -> String {
    format!("<span><i style=\"background:{}\"></i>{label}</span>", css(color))
}

/// `color` takes a share of the length. The `labels` are spread evenly from end to end.
fn bar(color: impl Fn(f32) -> [u8; 4], labels: impl Iterator<Item = String>) -> String {
    let stop = |step: u8| css(color(f32::from(step) / f32::from(GRADIENT_STOPS)));
    let stops = (0..=GRADIENT_STOPS).map(stop).collect::<Vec<_>>().join(",");
    let labels: String = labels.map(|label| format!("<span>{label}</span>")).collect();
    format!(
        "<div class=\"bar\"><i style=\"background:linear-gradient(90deg,{stops})\"></i>{labels}</div>"
    )
}

fn css(color: [u8; 4]) -> String {
    format!("#{:08x}", u32::from_be_bytes(color))
}
