//! One workload: a mesh, its copies and the cameras that see it.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use glam::{DMat3, DVec3};
use rastrum_core::{Camera, Cull, Error, Output, Projection, Result, Settings, Size, Tonemap};
use serde::Deserialize;

use crate::worlds::{self, Arrangements};

const MAX_VIEWS: u64 = 1 << 16;
/// The areas, in pixels, that `Workload::of_triangle_size` takes.
const TRIANGLE_SIZES: RangeInclusive<f64> = 0.01..=1e7;
/// The most quads along the side of its mesh, of which it draws copies.
const PATCH_QUADS: f64 = 256.0;

/// One mesh, drawn opaque with back faces culled and materials ignored, or many lit worlds.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    /// Its name, which can also name a file.
    #[serde(skip)]
    pub name: String,
    /// Whether a run leaves it out unless it is named, as it takes much memory.
    #[serde(default)]
    pub on_request: bool,
    pub(crate) mesh: Mesh,
    /// The seed of a random order for the triangles.
    pub(crate) shuffle: Option<u64>,
    /// How many of the mesh's edges are also drawn as lines.
    pub(crate) lines: Option<u32>,
    pub(crate) grid: Option<Grid>,
    pub(crate) views: Option<Views>,
    /// How many worlds the views are dealt to.
    pub(crate) worlds: Option<u32>,
    pub(crate) size: [u32; 2],
    pub(crate) eye: [f64; 3],
    pub(crate) target: [f64; 3],
    pub(crate) yfov: f64,
    pub(crate) near: f64,
    pub(crate) far: f64,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "a mesh must be a file name, {quads, height}, {points, height}, {rocks}, \
                     {rings} or {slivers, length, width}")]
pub(crate) enum Mesh {
    File(PathBuf),
    HeightField { quads: u32, height: f64 },
    Scan { points: u32, height: f32 },
    Rocks { rocks: u32 },
    Rings { rings: u32 },
    Slivers { slivers: u32, length: f32, width: f32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Grid {
    pub count: [u32; 3],
    pub step: [f64; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Views {
    count: u32,
    turn: Turn,
}

/// Which end of the line of sight goes round the other.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Turn {
    Eye,
    Target,
}

impl Workload {
    /// An image of `size` that is covered once by right triangles of `area` pixels each.
    pub fn of_triangle_size(area: f64, size: Size) -> Result<Self> {
        size.validate()?;
        if !TRIANGLE_SIZES.contains(&area) {
            let (least, most) = TRIANGLE_SIZES.into_inner();
            let fault = format!("the triangle size is {area}, but must be from {least} to {most}");
            return Err(Error::Invalid(fault));
        }
        // The image's sides in quads, and then in the mesh's units, of which it is 2 wide.
        let [across, down] =
            [size.width, size.height].map(|side| f64::from(side) / (2.0 * area).sqrt());
        let shorter = across.min(down);
        let quads = (shorter / (shorter / PATCH_QUADS).ceil()).ceil();
        let [width, height] = [across, down].map(|side| 2.0 * side / quads);
        let [columns, rows] = [width, height].map(|side| (side / 2.0).ceil());
        let distance = height / 2.0;
        Ok(Self {
            name: "triangles".into(),
            mesh: Mesh::HeightField { quads: quads as u32, height: 0.0 },
            on_request: false,
            shuffle: None,
            lines: None,
            grid: Some(Grid { count: [columns as u32, 1, rows as u32], step: [2.0, 0.0, 2.0] }),
            views: None,
            worlds: None,
            size: [size.width, size.height],
            eye: [columns - 1.0, distance, rows - 1.0],
            target: [columns - 1.0, 0.0, rows - 1.0],
            yfov: 90.0,
            near: distance / 2.0,
            far: distance * 2.0,
        })
    }

    /// The same, with views of `size`.
    pub fn resized(&self, size: Size) -> Result<Self> {
        size.validate().map(|()| Self { size: [size.width, size.height], ..self.clone() })
    }

    /// The file that it draws, within the folder of scenes. A generated mesh has none.
    pub fn mesh_file(&self) -> Option<&Path> {
        match &self.mesh {
            Mesh::File(path) => Some(path),
            _ => None,
        }
    }

    /// The size of each view.
    pub fn size(&self) -> Size {
        Size::new(self.size[0], self.size[1])
    }

    /// The settings that it is timed with: ids and depth alone, or for worlds lit colour and depth.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.size = self.size();
        if self.worlds.is_some() {
            settings.outputs = vec![Output::Color, Output::Depth];
            settings.tonemap = Tonemap::Neutral;
        } else {
            settings.outputs = vec![Output::Triangle, Output::RawDepth];
            (settings.cull, settings.materials) = (Cull::Back, false);
        }
        settings
    }

    /// Its worlds, if it has any. Its scene is the first of them.
    pub fn arrangements(&self) -> Option<Arrangements> {
        let Mesh::Rings { rings } = self.mesh else { return None };
        Some(Arrangements::new(self.worlds?, rings))
    }

    /// One camera for each view.
    pub fn cameras(&self) -> Result<Vec<Camera>> {
        Ok(self.exact_cameras()?.into_iter().map(|camera| self.rounded(camera)).collect())
    }

    fn exact_cameras(&self) -> Result<Vec<Camera>> {
        let Views { count, turn } = self.views.unwrap_or(Views { count: 1, turn: Turn::Eye });
        if count == 0 {
            return Err(Error::Invalid("there must be at least one view".into()));
        }
        Error::check_limit("the number of views", count.into(), MAX_VIEWS)?;
        (0..count).map(|view| self.camera(turn, TAU * f64::from(view) / f64::from(count))).collect()
    }

    fn camera(&self, turn: Turn, angle: f64) -> Result<Camera> {
        let (eye, target) = (DVec3::from(self.eye), DVec3::from(self.target));
        let rotation = DMat3::from_rotation_y(angle);
        let (eye, target) = match turn {
            // Subtracting and adding back would move the stated camera by a rounding error.
            _ if angle == 0.0 => (eye, target),
            Turn::Eye => (target + rotation * (eye - target), target),
            Turn::Target => (eye, eye + rotation * (target - eye)),
        };
        let lens = Projection::Perspective { yfov_degrees: self.yfov };
        Camera::look_at(eye, target, DVec3::Y, lens, self.near, self.far)
    }

    /// Holds the view matrix, and its product with the projection, in f32. The projection only
    /// scales x and y, so the second rounding can be moved into the pose.
    fn rounded(&self, mut camera: Camera) -> Camera {
        let projection = camera.clip_from_view(self.size());
        let scale = DVec3::new(projection.x_axis.x, projection.y_axis.y, 1.0);
        let pose = &mut camera.view_from_world;
        let DMat3 { x_axis, y_axis, z_axis } = &mut pose.matrix3;
        for column in [x_axis, y_axis, z_axis, &mut pose.translation] {
            *column = held_in_f32(held_in_f32(*column) * scale) / scale;
        }
        camera
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let unusable = |letter: char| letter.is_control() || "/\\:".contains(letter);
        if self.name.is_empty() || self.name.contains(unusable) {
            return Err(Error::Invalid("the name must be usable as a file name".into()));
        }
        self.size().validate()?;
        let views = self.cameras()?.len();
        let fault = match (self.worlds, &self.mesh) {
            (Some(count), _) if !views.is_multiple_of(count as usize) => {
                format!("{views} views cannot be shared evenly among {count} worlds")
            }
            (Some(_), _) if self.grid.is_some() => "worlds cannot have a grid".into(),
            (count, &Mesh::Rings { rings }) => {
                return worlds::check_counts(count.unwrap_or(1), rings);
            }
            (Some(_), _) => "worlds need the mesh {rings}".into(),
            (None, _) => return Ok(()),
        };
        Err(Error::Invalid(fault))
    }
}

/// A workload's matrices are f32, as in the graphics program that drew the hardware's id images.
/// Where a pixel holds thousands of triangles, their last bit decides which one it shows.
pub(crate) fn held_in_f32(column: DVec3) -> DVec3 {
    column.as_vec3().as_dvec3()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Workloads;

    fn quarter_turn(name: &str) -> Camera {
        let cameras = Workloads::builtin().get(name).unwrap().exact_cameras().unwrap();
        cameras[cameras.len() / 4]
    }

    #[test]
    fn the_eye_turns_from_z_toward_x() {
        let eye = quarter_turn("bunny-views").eye();
        assert!(eye.abs_diff_eq(DVec3::new(0.283, 0.16, 0.0), 1e-12), "{eye}");
    }

    #[test]
    fn the_target_turns_round_a_fixed_eye() {
        let camera = quarter_turn("sponza-views");
        assert!(camera.eye().abs_diff_eq(DVec3::new(0.0, 1.8, -0.3), 1e-12));
        let target = camera.view_from_world.transform_point3(DVec3::new(0.0, 3.5, -10.3));
        assert!(target.normalize().abs_diff_eq(DVec3::NEG_Z, 1e-12), "{target}");
    }
}
