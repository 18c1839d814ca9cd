//! The state that flow leads to.

use glam::{DAffine3, Vec3};
use rastrum_core::Effects;
use rastrum_core::animation::Moment;

use crate::motion::check_finite;
use crate::{Batch, Camera, Distortion, Error, Renderer, Result, Source};

/// The value of [`Batch::flow_to`]: a second state of the scene and its cameras. What is not given
/// stays as it is in the batch. The renderer's own scene does not change.
///
/// ```
/// use rastrum::glam::{DAffine3, DVec3, Vec3};
/// use rastrum::{Batch, Camera, DerivedOutput, Primitive, Projection};
/// use rastrum::{Renderer, Scene, Settings, Size, Source};
///
/// let corners = vec![Vec3::new(-1.0, -1.0, -5.0), Vec3::new(1.0, -1.0, -5.0), Vec3::new(0.0, 1.0, -5.0)];
/// let mut renderer = Renderer::new()?;
/// renderer.set_scene(Scene::from_primitive(Primitive::triangles(corners, vec![0, 1, 2])))?;
/// let cameras = [Camera::new(DAffine3::IDENTITY, Projection::Orthographic { height: 1.0 }, 1.0, 9.0)?];
/// let mut settings = Settings::default();
/// (settings.size, settings.outputs) = (Size::new(1, 1), Vec::new());
///
/// let poses = [DAffine3::from_translation(DVec3::new(3.0, 2.0, 0.0))];
/// let (mut batch, mut flow) = (Batch::new(&cameras, &settings), [0; 2]);
/// batch.derived = &[DerivedOutput::Flow];
/// batch.flow_to.poses = Some(Source::Host(&poses));
/// renderer.render(&batch, &mut [&mut flow])?;
/// assert_eq!(flow.map(|bits| f32::from_bits(bits).round()), [3.0, -2.0]);
/// # Ok::<(), rastrum::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct FlowTo<'a> {
    /// One for each view, or none.
    pub cameras: &'a [Camera],
    /// One for each of `cameras`, or none if no lens of theirs distorts.
    pub distortions: &'a [Option<Distortion>],
    /// The seconds into `animation`, as for [`Renderer::set_time`]. Worlds cannot have it.
    pub time: Option<f64>,
    /// A name or an index. `None` is that of the last [`Renderer::set_time`], or else the one that
    /// the scene was loaded with, or else the first.
    pub animation: Option<&'a str>,
    /// One for each of the scene's instances, in place of those of `time`. In a batch of worlds they
    /// are laid out as [`Worlds::poses`](crate::Worlds::poses), and go through the host.
    pub poses: Option<Source<'a, DAffine3>>,
    /// Some primitives, each with all its positions, in place of those of `time`.
    pub vertices: &'a [(usize, Source<'a, Vec3>)],
}

/// What follows from a [`FlowTo`] in one scene.
pub(super) struct Resolved {
    pub moment: Option<Moment>,
    /// Those of the moment or of the worlds, as `SecondState::poses`, if they take the place of the given ones.
    pub poses: Option<Vec<DAffine3>>,
}

impl Renderer {
    /// Fails unless the second state of `batch` fits it and the scene.
    pub(super) fn resolve_flow(&mut self, batch: &Batch) -> Result<Resolved> {
        check_views(batch)?;
        let FlowTo { time, animation, poses, vertices, .. } = batch.flow_to;
        for &(primitive, positions) in vertices {
            self.check_counts(primitive, positions.count(), None)?;
        }
        let animation = animation.or(self.moved.animation.as_deref());
        let mut moment = time.map(|seconds| self.scene.moment(animation, seconds)).transpose()?;
        if let Some(moment) = &mut moment
            && let Some(placed) = self.with_objects_moved(moment)?
        {
            *moment = placed;
        }
        let count = self.scene.instances.len();
        let poses = match (poses, batch.worlds) {
            (Some(poses), Some(worlds)) => Some(self.instance_poses(worlds, poses)?),
            (Some(poses), None) if poses.count() != count => {
                let given = poses.count();
                let fault = format!("there are {given} poses for the scene's {count} instances");
                return Err(Error::Invalid(fault));
            }
            (Some(Source::Host(poses)), None) => check_finite(poses).map(|()| None)?,
            (Some(Source::Device(_)), None) => None,
            (None, _) => moment.as_ref().map(|moment| {
                let mut all = vec![DAffine3::NAN; count];
                for (first, poses) in &moment.poses {
                    all[*first..][..poses.len()].copy_from_slice(poses);
                }
                all
            }),
        };
        Ok(Resolved { moment, poses })
    }
}

fn check_views(batch: &Batch) -> Result<()> {
    let FlowTo { cameras, distortions, time, animation, poses, vertices } = batch.flow_to;
    let (views, count, lenses) = (batch.cameras.len(), cameras.len(), distortions.len());
    cameras.iter().try_for_each(Camera::validate)?;
    distortions.iter().flatten().try_for_each(|lens| lens.validate())?;
    Err(Error::Invalid(if count == 0 && time.is_none() && poses.is_none() && vertices.is_empty() {
        "there is none: give flow_to cameras, a time, poses or vertices".into()
    } else if count != 0 && count != views {
        format!("there are {count} cameras for {views} views")
    } else if lenses != 0 && lenses != count {
        format!("there are {count} cameras, but {lenses} distortions")
    } else if animation.is_some() && time.is_none() {
        "an animation needs a time".into()
    } else if time.is_some() && batch.worlds.is_some() {
        "worlds cannot have a time: give their poses".into()
    } else if Effects::of(batch.settings).moves_vertices {
        "it cannot follow the vertices that a shader moves".into()
    } else {
        return Ok(());
    }))
}
