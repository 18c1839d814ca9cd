//! The tables of a scene file. `docs/reference/scenes.md` describes them.

use std::num::NonZeroU32;

use serde::Deserialize;
use toml::Spanned;

use super::lighting::LightingTable;

pub const VERSION: u32 = 1;

/// What every version has.
#[derive(Deserialize)]
pub struct Preamble {
    pub version: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SceneFile {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default, rename = "model")]
    pub models: Vec<Spanned<Model>>,
    #[serde(default, rename = "light")]
    pub lights: Vec<Spanned<Light>>,
    #[serde(default, rename = "camera")]
    pub cameras: Vec<Spanned<Camera>>,
    pub lighting: Option<Spanned<LightingTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub name: Option<String>,
    pub id: Option<NonZeroU32>,
    pub visible: Option<bool>,
    pub lights: Option<bool>,
    pub file: Option<String>,
    pub height_field: Option<HeightField>,
    pub scene: Option<Choice>,
    pub variant: Option<Choice>,
    pub animation: Option<Choice>,
    pub time: Option<f64>,
    pub scale: Option<Scale>,
    pub rotate: Option<[f64; 3]>,
    pub translate: Option<[f64; 3]>,
    /// By rows.
    pub matrix: Option<[[f64; 4]; 4]>,
    pub grid: Option<Grid>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeightField {
    pub quads: u32,
    pub height: f64,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name or an index")]
pub enum Choice {
    Name(String),
    Index(u32),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "expected one number or three")]
pub enum Scale {
    Uniform(f64),
    ByAxis([f64; 3]),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grid {
    pub count: [u32; 3],
    pub step: [f64; 3],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Light {
    #[serde(rename = "type")]
    pub kind: LightType,
    pub position: Option<[f64; 3]>,
    pub direction: Option<[f64; 3]>,
    pub color: Option<[f32; 3]>,
    pub intensity: Option<f32>,
    pub range: Option<f32>,
    pub inner_angle: Option<f32>,
    pub outer_angle: Option<f32>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LightType {
    Directional,
    Point,
    Spot,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Camera {
    #[serde(default)]
    pub name: String,
    pub eye: [f64; 3],
    #[serde(default)]
    pub target: [f64; 3],
    pub up: Option<[f64; 3]>,
    pub fov: Option<f64>,
    pub ortho: Option<f64>,
    pub near: Option<f64>,
    pub far: Option<f64>,
}
