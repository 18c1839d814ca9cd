//! A scene's animations evaluated at one time. This touches no vertex.

use std::ops::Range;
use std::sync::Arc;

use glam::DAffine3;

use super::curve::AnimationInfo;
use super::deform::{Deformer, Joint};
use super::nodes::{NodePose, PosedSkin, camera_on_node, light_on_node, transformed_light};
use super::rig::{Anchor, Rig};
use crate::{Camera, Error, Light, LightKind, Primitive, Result, Scene};

/// All that an animation can change in a scene, as it is at one time. Indices are the scene's.
#[derive(Clone, Debug, Default)]
pub struct Moment {
    /// Runs of instances: the first, and each one's pose.
    pub poses: Vec<(usize, Vec<DAffine3>)>,
    /// The primitives to deform.
    pub deformations: Vec<Deformation>,
    /// The joints of every skin.
    pub joints: Vec<Joint>,
    /// The lights that move.
    pub lights: Vec<(usize, LightKind)>,
    /// The cameras that move, and each one's `view_from_world`.
    pub cameras: Vec<(usize, DAffine3)>,
}

/// What to do to one primitive.
#[derive(Clone, Debug)]
pub struct Deformation {
    /// Which one it is.
    pub primitive: usize,
    /// The same at every moment of a scene.
    pub deformer: Arc<Deformer>,
    /// Those of its morph targets.
    pub weights: Vec<f32>,
    /// Its skin's share of `Moment::joints`, which is empty if it has none.
    pub joints: Range<usize>,
}

impl Scene {
    /// Poses this scene as loading it at that time would. `Renderer::set_time` describes the
    /// arguments, and is the quick way to play an animation.
    pub fn set_time(&mut self, animation: Option<&str>, seconds: f64) -> Result<()> {
        self.moment(animation, seconds).map(|moment| self.set_moment(&moment))
    }

    /// Applies one of this scene's moments.
    #[doc(hidden)]
    pub fn set_moment(&mut self, moment: &Moment) {
        for (first, poses) in &moment.poses {
            let instances = self.instances[*first..].iter_mut();
            instances.zip(poses).for_each(|(instance, &pose)| instance.world_from_model = pose);
        }
        for deformation in &moment.deformations {
            moment.deform(deformation, &mut self.primitives[deformation.primitive]);
        }
        moment.move_lights(&mut self.lights);
        moment.move_cameras(&mut self.cameras);
    }

    /// What `set_time` can play. The models of a TOML scene file play together, as one animation.
    pub fn animations(&self) -> Vec<AnimationInfo> {
        let all = self.rigs.iter().flat_map(|rig| &rig.animations).map(|each| each.info.clone());
        if self.rigs.len() <= 1 {
            return all.collect();
        }
        vec![AnimationInfo::new(String::new(), all.map(|each| each.seconds).fold(0.0, f64::max))]
    }

    /// Evaluates the animation of that name or index, or the default one, at `seconds`.
    #[doc(hidden)]
    pub fn moment(&self, animation: Option<&str>, seconds: f64) -> Result<Moment> {
        let names: Vec<_> = self.animations().into_iter().map(|each| each.name).collect();
        let index = |wanted: &str| {
            let by_number = || wanted.parse().ok().filter(|&index| index < names.len());
            names.iter().position(|name| name == wanted).or_else(by_number).ok_or_else(|| {
                Error::Invalid(format!("there is no animation {wanted:?}: the scene has {names:?}"))
            })
        };
        self.moment_of(animation.filter(|_| !names.is_empty()).map(index).transpose()?, seconds)
    }

    /// The same for one of `animations`.
    #[doc(hidden)]
    pub fn moment_of(&self, animation: Option<usize>, seconds: f64) -> Result<Moment> {
        if !seconds.is_finite() {
            return Err(Error::Invalid(format!("the time is {seconds}, but must be finite")));
        }
        if self.rigs.is_empty() {
            let fault = "the scene has no animation, or was loaded without `keep_animations`";
            return Err(Error::Invalid(fault.into()));
        }
        self.moment_by(|rig| Some((animation.unwrap_or(rig.default_animation), seconds)))
    }

    /// Gives each rig the animation and time that `choose` returns, or else its pose at rest.
    #[doc(hidden)]
    pub fn moment_by(&self, choose: impl Fn(&Rig) -> Option<(usize, f64)>) -> Result<Moment> {
        let mut moment = Moment::default();
        for rig in &self.rigs {
            moment.add(self, rig, choose(rig)).map_err(|fault| {
                Error::Invalid(format!("the animation cannot be played: {fault}"))
            })?;
        }
        Ok(moment)
    }
}

impl Moment {
    /// Applies one of `deformations` to its primitive.
    pub fn deform(&self, deformation: &Deformation, primitive: &mut Primitive) {
        let Deformation { deformer, weights, joints, .. } = deformation;
        deformer.apply(primitive, weights, &self.joints[joints.clone()]);
    }

    /// Moves the scene's `lights`.
    pub fn move_lights(&self, lights: &mut [Light]) {
        self.lights.iter().for_each(|&(index, kind)| lights[index].kind = kind);
    }

    /// Moves the scene's `cameras`.
    pub fn move_cameras(&self, cameras: &mut [crate::SceneCamera]) {
        self.cameras.iter().for_each(|&(index, pose)| cameras[index].camera.view_from_world = pose);
    }

    fn add(&mut self, scene: &Scene, rig: &Rig, at: Option<(usize, f64)>) -> Result<(), String> {
        let mut nodes = rig.nodes.clone();
        if let Some((animation, seconds)) = at {
            let channels = rig.animations[animation].channels.as_ref()?;
            channels.iter().for_each(|channel| channel.apply(seconds, &mut nodes));
        }
        let (worlds, skeleton) = (rig.visits.worlds(&nodes), rig.skeleton.worlds(&nodes));
        let skins: Vec<_> = rig.skins.iter().map(|skin| skin.posed(&skeleton)).collect();
        self.add_deformations(scene, rig, &nodes, &skins)?;
        self.add_poses(rig, &worlds, &skins);
        if self.poses.last().is_some_and(|(first, run)| first + run.len() > scene.instances.len()) {
            return Err("instances were removed after loading".into());
        }
        self.add_lights(scene, rig, &worlds);
        self.add_cameras(scene, rig, &worlds);
        Ok(())
    }

    fn add_deformations(
        &mut self,
        scene: &Scene,
        rig: &Rig,
        nodes: &[NodePose],
        skins: &[PosedSkin],
    ) -> Result<(), String> {
        let mut ranges = Vec::new();
        for skin in skins {
            ranges.push(self.joints.len()..self.joints.len() + skin.joints.len());
            self.joints.extend(&skin.joints);
        }
        for rigged in &rig.primitives {
            let (primitive, deformer) = (rigged.index, &rigged.deformer);
            let animated = rigged.node.and_then(|node| nodes[node].weights.as_ref());
            let weights = animated.unwrap_or(&rigged.weights).clone();
            if let Some(fault) = deformer.fault(&weights) {
                return Err(fault.into());
            }
            let fits = |held: &Primitive| {
                deformer
                    .rest
                    .iter()
                    .all(|(attribute, rest)| held.numbers_of(*attribute).len() == rest.len())
            };
            if !scene.primitives.get(primitive).is_some_and(fits) {
                return Err(format!(
                    "primitive {primitive} lost or gained vertex data after loading"
                ));
            }
            if !deformer.rest.is_empty() {
                let joints = rigged.skin.map_or(0..0, |skin| ranges[skin].clone());
                let deformer = deformer.clone();
                self.deformations.push(Deformation { primitive, deformer, weights, joints });
            }
        }
        Ok(())
    }

    fn add_poses(&mut self, rig: &Rig, worlds: &[DAffine3], skins: &[PosedSkin]) {
        for (first, placement, shift) in rig.copies() {
            let place = |pose: DAffine3| {
                let mut pose = placement.transform.map_or(pose, |transform| transform * pose);
                shift.inspect(|&shift| pose.translation += shift);
                rig.normalizations.iter().fold(pose, |pose, each| each.map() * pose)
            };
            for rigged in &rig.instances {
                let world = match rigged.anchor {
                    Anchor::Visit(link) => worlds[link],
                    Anchor::Skin(skin) => skins[skin].world_from_model,
                };
                let poses = rigged.copies.iter().map(|&copy| place(world * copy));
                self.push_poses(first + rigged.first, poses);
            }
        }
    }

    fn push_poses(&mut self, first: usize, poses: impl Iterator<Item = DAffine3>) {
        match self.poses.last_mut() {
            Some((start, run)) if *start + run.len() == first => run.extend(poses),
            _ => self.poses.push((first, poses.collect())),
        }
    }

    /// A program may have taken the lights away, to get the default ones.
    fn add_lights(&mut self, scene: &Scene, rig: &Rig, worlds: &[DAffine3]) {
        for placement in rig.placements.iter().filter(|placement| !placement.lacks_lights) {
            for &(index, link) in &rig.lights {
                let index = placement.first_light + index;
                let Some(mut light) = scene.lights.get(index).copied() else { continue };
                let (position, direction) = light_on_node(worlds[link]);
                let kind = match light.kind {
                    LightKind::Directional { .. } => LightKind::Directional { direction },
                    LightKind::Point { .. } => LightKind::Point { position },
                    LightKind::Spot { inner_radians, outer_radians, .. } => {
                        LightKind::Spot { position, direction, inner_radians, outer_radians }
                    }
                };
                light.kind = placement.transform.map_or(kind, |to| transformed_light(kind, to));
                rig.normalizations.iter().for_each(|each| each.move_light(&mut light));
                self.lights.push((index, light.kind));
            }
        }
    }

    /// A camera whose node is scaled to nothing stays where it was loaded.
    fn add_cameras(&mut self, scene: &Scene, rig: &Rig, worlds: &[DAffine3]) {
        for &(index, link) in &rig.cameras {
            let Some(loaded) = scene.cameras.get(index).map(|named| named.camera) else { continue };
            let Camera { projection, near, far, .. } = loaded;
            let posed = camera_on_node(projection, [near, far], worlds[link]).map(|mut camera| {
                rig.normalizations.iter().for_each(|each| each.move_camera(&mut camera));
                camera
            });
            self.cameras.push((index, posed.unwrap_or(loaded).view_from_world));
        }
    }
}
