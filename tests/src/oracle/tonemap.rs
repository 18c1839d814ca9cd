//! The tone maps in f64, in the form that their sources give.

use glam::{DMat3, DVec3};
use rastrum_core::Tonemap;

/// The linear colour that `tonemap` shows for the light `color`.
pub fn tonemapped(tonemap: Tonemap, color: DVec3) -> DVec3 {
    let decoded = |code: f64| match code {
        ..=0.04045 => code / 12.92,
        _ => ((code + 0.055) / 1.055).powf(2.4),
    };
    match tonemap {
        Tonemap::None => color,
        Tonemap::Neutral => pbr_neutral(color),
        Tonemap::Aces => aces(color).map(decoded),
        Tonemap::Agx => agx(color).map(decoded),
        other => panic!("the oracle does not know {other:?}"),
    }
}

/// Khronos PBR Neutral, with the names of its specification.
fn pbr_neutral(color: DVec3) -> DVec3 {
    const F90: f64 = 0.04;
    const KS: f64 = 0.8 - F90;
    const KD: f64 = 0.15;
    let x = color.min_element();
    let f = if x <= 2.0 * F90 { x - x * x / (4.0 * F90) } else { F90 };
    let p = (color - f).max_element();
    if p <= KS {
        return color - f;
    }
    let pn = 1.0 - (1.0 - KS).powi(2) / (p + 1.0 - 2.0 * KS);
    let g = 1.0 / (KD * (p - pn) + 1.0);
    (color - f) * (pn / p) * g + pn * (1.0 - g)
}

/// What a file stores under Hill's fit to ACES.
fn aces(color: DVec3) -> DVec3 {
    let input = [0.59719, 0.076, 0.0284, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777];
    let output =
        [1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602];
    let c = DMat3::from_cols_array(&input) * color / 0.6;
    let c = (c * (c + 0.0245786) - 0.000090537) / (c * (0.983729 * c + 0.432951) + 0.238081);
    (DMat3::from_cols_array(&output) * c).clamp(DVec3::ZERO, DVec3::ONE).powf(1.0 / 2.2)
}

/// The same under AgX, whose sigmoid has a slope of 2 at middle grey.
fn agx(color: DVec3) -> DVec3 {
    let inset = DMat3::from_cols_array(&[
        0.842479, 0.042328, 0.042376, 0.078434, 0.878469, 0.078434, 0.079224, 0.079166, 0.879143,
    ]);
    let sigmoid = |light: f64| {
        let stops = (light / 0.18).log2().clamp(-10.0, 6.5);
        let (power, last_stop) = if stops > 0.0 { (3.25, 6.5) } else { (3.0, 10.0) };
        let rise = |stops: f64| 2.0 * stops / 16.5;
        let limit = (0.5_f64.powf(-power) - rise(last_stop).powf(-power)).powf(-1.0 / power);
        0.5 + rise(stops) / (1.0 + (rise(stops) / limit).abs().powf(power)).powf(1.0 / power)
    };
    (inset.inverse() * (inset * color).map(sigmoid)).clamp(DVec3::ZERO, DVec3::ONE)
}
