//! The frames that one workload is timed with.

use std::time::{Duration, Instant};

use rastrum::glam::DAffine3;
use rastrum::unstable::draw_each_part;
use rastrum::{Batch, Camera, FrameStats, Renderer, Result, Settings, Worlds};
use serde::Serialize;

use super::baseline::Frame;
use crate::console::as_object;
use crate::options::Shot;

/// The frames for wall and stage times stop after this long, so that slow workloads stay bearable.
const SIDE_BUDGET: Duration = Duration::from_millis(500);

/// How far the cameras turn between frames for the wall time: enough to change every matrix, and
/// too little to change the work.
const TURN_RADIANS: f64 = 1e-5;

#[derive(Clone, Copy, clap::Args)]
pub struct Method {
    /// The number of timed frames, whose median is reported
    #[arg(long, value_name = "N", default_value_t = 31)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    frames: u32,
    /// The number of frames drawn before them
    #[arg(long, value_name = "N", default_value_t = 5)]
    warmups: u32,
}

/// What one workload cost on one back end. `docs/reference/bench.md` explains each figure.
#[derive(Serialize)]
pub struct Measurement {
    pub ms: f64,
    pub min_ms: f64,
    pub max_ms: f64,
    pub wall_ms: f64,
    pub prepare_ms: f64,
    pub first_frame_ms: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relit_ms: Option<f64>,
    #[serde(serialize_with = "as_object")]
    pub stages: Vec<(&'static str, f64)>,
    #[serde(serialize_with = "as_object")]
    pub counters: Vec<(&'static str, u64)>,
    pub memory_bytes: u64,
    pub scratch_bytes: u64,
    pub scene_bytes: u64,
    pub texture_unit_bytes: u64,
    pub pinned_bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_bytes_per_triangle: Option<f64>,
    pub view_batches: u32,
    pub allocations: u32,
    pub triangles: u64,
    pub views: usize,
    pub frame: Frame,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

impl Method {
    /// Leaves the last timed frame in `renderer`, unless there are `worlds`.
    pub fn measure(
        self,
        renderer: &mut Renderer,
        shot: &Shot,
        worlds: Option<&Worlds>,
    ) -> Result<Measurement> {
        let Shot { scene, cameras, settings, .. } = shot;
        let mut batch = Batch::new(cameras, settings);
        batch.worlds = worlds;
        let draw = |renderer: &mut Renderer| draw_each_part(renderer, &batch, Renderer::draw);
        let ((), prepare_ms) = clocked(|| renderer.set_scene(scene.clone()))?;
        let (_, first_frame_ms) = clocked(|| draw(renderer))?;
        let relight = |_| {
            renderer.forget_light();
            Ok(clocked(|| draw(renderer))?.1)
        };
        let relit_times = (!settings.has_plain_sky()).then(|| side_frames(self.frames, relight));
        let profiles =
            side_frames(self.frames, |_| draw_each_part(renderer, &batch, Renderer::profile))?;
        let wall_times = side_frames(self.frames, |frame| {
            let turned = turn(cameras, f64::from(frame + 1) * TURN_RADIANS);
            let mut batch = batch;
            batch.cameras = &turned;
            Ok(clocked(|| draw_each_part(renderer, &batch, Renderer::draw))?.1)
        })?;
        (0..self.warmups).try_for_each(|_| draw(renderer).map(drop))?;
        let frames = (0..self.frames).map(|_| draw(renderer));
        let frames: Vec<FrameStats> = frames.collect::<Result<_>>()?;

        let times = || frames.iter().map(|frame| frame.ms);
        let (last, last_profile) = (&frames[frames.len() - 1], &profiles[profiles.len() - 1]);
        let counter = |name| Some(last_profile.counters.iter().find(|it| it.0 == name)?.1 as f64);
        let clusters = counter("cluster_bytes").zip(counter("clustered_triangles"));
        Ok(Measurement {
            ms: median(times().collect()),
            min_ms: times().fold(f64::INFINITY, f64::min),
            max_ms: times().fold(0.0, f64::max),
            wall_ms: median(wall_times),
            prepare_ms,
            first_frame_ms,
            relit_ms: relit_times.transpose()?.map(median),
            stages: stage_medians(&profiles),
            counters: last_profile.counters.clone(),
            memory_bytes: last.memory_bytes,
            scratch_bytes: last.scratch_bytes,
            scene_bytes: last.scene_bytes,
            texture_unit_bytes: last.texture_unit_bytes,
            pinned_bytes: last.pinned_bytes,
            cluster_bytes_per_triangle: clusters.map(|(bytes, triangles)| bytes / triangles),
            view_batches: last.view_batches.max(1),
            allocations: frames.iter().map(|frame| frame.allocations).max().unwrap_or(0),
            triangles: scene.triangle_count(),
            views: cameras.len(),
            frame: Frame::of(settings),
            baseline_ms: None,
            warning: last.warning(),
        })
    }
}

/// The median milliseconds of a few frames after one warm-up, for a figure in passing.
pub fn quick_time(renderer: &mut Renderer, cameras: &[Camera], settings: &Settings) -> Result<f64> {
    renderer.draw(cameras, settings)?;
    side_frames(9, |_| Ok(renderer.draw(cameras, settings)?.ms)).map(median)
}

/// From 1 to `most` frames, as the budget allows.
fn side_frames<T>(most: u32, draw: impl FnMut(u32) -> Result<T>) -> Result<Vec<T>> {
    let start = Instant::now();
    let affordable = |&frame: &u32| frame == 0 || start.elapsed() < SIDE_BUDGET;
    (0..most).take_while(affordable).map(draw).collect()
}

/// The result of `work`, and the milliseconds that it took on the host's clock.
fn clocked<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64() * 1e3))
}

fn turn(cameras: &[Camera], radians: f64) -> Vec<Camera> {
    let mut turned = cameras.to_vec();
    for camera in &mut turned {
        camera.view_from_world = DAffine3::from_rotation_y(radians) * camera.view_from_world;
    }
    turned
}

fn stage_medians(profiles: &[FrameStats]) -> Vec<(&'static str, f64)> {
    let times_of = |name| {
        let stages = profiles.iter().flat_map(|profile| &profile.stages);
        stages.filter(|stage| stage.name == name).map(|stage| stage.ms).collect()
    };
    profiles[0].stages.iter().map(|stage| (stage.name, median(times_of(stage.name)))).collect()
}

/// The median of at least one value.
fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

#[test]
fn the_median_ignores_outliers() {
    assert_eq!(median(vec![900.0, 1.0, 2.0]), 2.0);
    assert_eq!(median(vec![900.0, 1.0, 2.0, 3.0]), 2.5);
}
