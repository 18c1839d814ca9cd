//! Changing a renderer's objects, materials and lights, with no new scene.

use glam::DAffine3;
use rastrum_core::Edit;
use rastrum_core::animation::Moment;

use crate::{Error, Light, Material, Renderer, Result, Texture};

impl Renderer {
    /// Shows or hides the scene's instances from `first` on. Ids stay as they are. Like every change,
    /// it is seen by this renderer alone, and the last frame can no longer be read.
    ///
    /// ```
    /// # let mut renderer = rastrum::Renderer::new()?;
    /// renderer.set_scene(rastrum::load(rastrum::DEMO_SCENE, &Default::default())?.scene)?;
    /// renderer.set_visible(0, &[false])?;
    /// assert!(!renderer.scene()?.instances[0].visible);
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn set_visible(&mut self, first: usize, visible: &[bool]) -> Result<()> {
        if !visible.is_empty() {
            let last = first.saturating_add(visible.len() - 1);
            check_index("instance", last, self.scene.instances.len())?;
            self.moving().edit(Edit::Visibility { first, visible })?;
        }
        Ok(())
    }

    /// Shows or hides all the instances of one of the scene's `objects`.
    ///
    /// ```
    /// # let mut renderer = rastrum::Renderer::new()?;
    /// let scene = rastrum::load(rastrum::DEMO_SCENE, &Default::default())?.scene;
    /// let garden = scene.find_object("demo")?;
    /// renderer.set_scene(scene)?;
    /// renderer.set_object_visible(garden, false)?;
    /// assert_eq!(renderer.scene()?.bounds(), None);
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn set_object_visible(&mut self, object: usize, visible: bool) -> Result<()> {
        (self.runs_of(object)?.iter())
            .try_for_each(|run| self.set_visible(run[0], &vec![visible; run.len()]))
    }

    /// Replaces the [`tint`](crate::Instance::tint) of the scene's instances from `first` on.
    ///
    /// ```
    /// # let mut renderer = rastrum::Renderer::new()?;
    /// renderer.set_scene(rastrum::load(rastrum::DEMO_SCENE, &Default::default())?.scene)?;
    /// renderer.set_tints(0, &[[1.0, 0.2, 0.2]])?;
    /// assert_eq!(renderer.scene()?.instances[0].tint, [1.0, 0.2, 0.2]);
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn set_tints(&mut self, first: usize, tints: &[[f32; 3]]) -> Result<()> {
        if !tints.is_empty() {
            let last = first.saturating_add(tints.len() - 1);
            check_index("instance", last, self.scene.instances.len())?;
            self.moving().edit(Edit::Tints { first, tints })?;
        }
        Ok(())
    }

    /// Moves one of the scene's `objects` as a whole. Its instances keep the places within it that
    /// the scene or its animation gives them. Lights stay where they are.
    ///
    /// ```
    /// # let mut renderer = rastrum::Renderer::new()?;
    /// use rastrum::glam::{DAffine3, DVec3};
    ///
    /// renderer.set_scene(rastrum::load(rastrum::DEMO_SCENE, &Default::default())?.scene)?;
    /// renderer.set_object_pose(0, DAffine3::from_translation(DVec3::Y * 100.0))?;
    /// assert!(renderer.scene()?.bounds().unwrap().min.y > 90.0);
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn set_object_pose(&mut self, object: usize, world_from_object: DAffine3) -> Result<()> {
        let runs = self.runs_of(object)?;
        if !world_from_object.is_finite() {
            return Err(Error::Invalid(format!("the pose of object {object} is not finite")));
        }
        let placed = |&instance: &usize| Ok(world_from_object * self.pose_within_object(instance)?);
        let poses = runs.iter().map(|run| run.iter().map(placed).collect());
        let poses: Vec<Vec<_>> = poses.collect::<Result<_>>()?;
        self.moved.objects.insert(object, world_from_object);
        let backend = self.moving();
        runs.iter().zip(poses).try_for_each(|(run, poses)| backend.set_poses(run[0], &poses))
    }

    /// Replaces one of the scene's materials. No geometry or texture is uploaded again. The first
    /// change to a material or a texture copies the scene on the host.
    ///
    /// ```
    /// # let mut renderer = rastrum::Renderer::new()?;
    /// renderer.set_scene(rastrum::load(rastrum::DEMO_SCENE, &Default::default())?.scene)?;
    /// let mut gold = rastrum::Material::default();
    /// (gold.base_color, gold.metallic) = ([1.0, 0.8, 0.3, 1.0], 1.0);
    /// renderer.set_material(0, &gold)?;
    /// assert_eq!(renderer.scene()?.materials[0], gold);
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn set_material(&mut self, index: usize, material: &Material) -> Result<()> {
        check_index("material", index, self.scene.materials.len())?;
        (material.check(self.texture_count()))
            .map_err(|fault| Error::Invalid(format!("the material {fault}")))?;
        self.moving().edit(Edit::Material(index, material))
    }

    /// Replaces one of the scene's textures by one of any size. The index after the last adds one.
    ///
    /// ```
    /// # let mut renderer = rastrum::Renderer::new()?;
    /// use rastrum::{Size, Texture};
    ///
    /// renderer.set_texture(0, &Texture::new(Size::new(1, 1), vec![[255, 0, 0, 255]]))?;
    /// assert_eq!(renderer.scene()?.textures.len(), 1);
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn set_texture(&mut self, index: usize, texture: &Texture) -> Result<()> {
        let is_new = index == self.texture_count();
        if !is_new {
            check_index("texture", index, self.texture_count())?;
        }
        texture.check().map_err(|fault| Error::Invalid(format!("the texture {fault}")))?;
        self.moving().edit(Edit::Texture(index, texture))?;
        self.moved.added_textures += usize::from(is_new);
        Ok(())
    }

    /// Replaces all of the scene's lights. No animation moves the new ones.
    /// [`Exposure::Auto`](crate::Exposure::Auto) meters them afresh.
    ///
    /// ```
    /// # let mut renderer = rastrum::Renderer::new()?;
    /// use rastrum::glam::DVec3;
    /// use rastrum::{Light, LightKind};
    ///
    /// let sun = Light::new(LightKind::Directional { direction: DVec3::NEG_Y }, [3.0; 3]);
    /// renderer.set_lights(&[sun])?;
    /// assert_eq!(renderer.scene()?.lights, [sun]);
    /// # Ok::<(), rastrum::Error>(())
    /// ```
    pub fn set_lights(&mut self, lights: &[Light]) -> Result<()> {
        self.moving().edit(Edit::Lights(lights))?;
        self.moved.new_lights = Some(lights.len());
        Ok(())
    }

    /// `moment` with each instance where its object now stands, unless none has moved.
    pub(crate) fn with_objects_moved(&self, moment: &Moment) -> Result<Option<Moment>> {
        if self.moved.objects.is_empty() {
            return Ok(None);
        }
        let mut moment = moment.clone();
        for (first, poses) in &mut moment.poses {
            for (instance, pose) in self.scene.instances[*first..].iter().zip(poses) {
                if let Some(&now) = self.moved.objects.get(&(instance.object as usize)) {
                    *pose = now * self.within(instance.object, *pose)?;
                }
            }
        }
        Ok(Some(moment))
    }

    /// Where the scene, or the last moment of its animation, has an instance within its object.
    pub(crate) fn pose_within_object(&self, index: usize) -> Result<DAffine3> {
        let instance = &self.scene.instances[index];
        let mut runs = self.moved.moment.iter().flat_map(|moment| &moment.poses);
        let played = runs.find_map(|(first, poses)| poses.get(index.checked_sub(*first)?));
        self.within(instance.object, *played.unwrap_or(&instance.world_from_model))
    }

    /// A pose in the world, as one in the space that the scene gives `object`.
    fn within(&self, object: u32, pose: DAffine3) -> Result<DAffine3> {
        let listed = self.scene.objects.get(object as usize);
        match listed.map_or(DAffine3::IDENTITY, |it| it.world_from_object) {
            placed if placed == pose => Ok(DAffine3::IDENTITY),
            placed if placed.matrix3.determinant().is_normal() => Ok(placed.inverse() * pose),
            _ => Err(Error::Invalid(format!(
                "object {object} was placed with a scale of 0, so it cannot move"
            ))),
        }
    }

    pub(crate) fn light_count(&self) -> usize {
        self.moved.new_lights.unwrap_or(self.scene.lights.len())
    }

    /// The instances of an object, in runs of neighbours.
    fn runs_of(&self, object: usize) -> Result<Vec<Vec<usize>>> {
        check_index("object", object, self.scene.objects.len())?;
        let instances: Vec<_> = self.scene.instances_of(object).collect();
        Ok(instances.chunk_by(|a, b| a + 1 == *b).map(Vec::from).collect())
    }

    fn texture_count(&self) -> usize {
        self.scene.textures.len() + self.moved.added_textures
    }
}

fn check_index(noun: &str, index: usize, count: usize) -> Result<()> {
    match index < count {
        true => Ok(()),
        false => Err(Error::Invalid(format!("there is no {noun} {index}: the scene has {count}"))),
    }
}
