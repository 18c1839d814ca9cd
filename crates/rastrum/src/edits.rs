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
    /// renderer.set_visible(1, &[false])?;
    /// assert!(!renderer.scene()?.instances[1].visible);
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
        let motion = self.motion_of(object, world_from_object);
        if !motion.is_finite() {
            return Err(Error::Invalid(match world_from_object.is_finite() {
                true => format!("object {object} was placed with a scale of 0, so it cannot move"),
                false => format!("the pose of object {object} is not finite"),
            }));
        }
        self.moved.objects.insert(object, world_from_object);
        self.moving();
        for run in runs {
            let poses: Vec<_> = run.iter().map(|&at| motion * self.played_pose(at)).collect();
            self.moving().set_poses(run[0], &poses)?;
        }
        Ok(())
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
        self.moved.has_new_lights = true;
        Ok(())
    }

    /// `moment` with each instance where its object now stands, unless none has moved.
    pub(crate) fn with_objects_moved(&self, moment: &Moment) -> Option<Moment> {
        let mut moment = (!self.moved.objects.is_empty()).then(|| moment.clone())?;
        for (first, poses) in &mut moment.poses {
            for (instance, pose) in self.scene.instances[*first..].iter().zip(poses) {
                let object = instance.object as usize;
                if let Some(&now) = self.moved.objects.get(&object) {
                    *pose = self.motion_of(object, now) * *pose;
                }
            }
        }
        Some(moment)
    }

    /// From where the scene has an object to `world_from_object`.
    fn motion_of(&self, object: usize, world_from_object: DAffine3) -> DAffine3 {
        let placed = self.scene.objects[object].world_from_object;
        // glam may assert that a matrix has an inverse.
        let is_flat = placed.matrix3.determinant() == 0.0;
        if is_flat { DAffine3::NAN } else { world_from_object * placed.inverse() }
    }

    /// Where the scene, or the last moment of its animation, has an instance.
    fn played_pose(&self, instance: usize) -> DAffine3 {
        let mut runs = self.moved.moment.iter().flat_map(|moment| &moment.poses);
        let played = runs.find_map(|(first, poses)| poses.get(instance.checked_sub(*first)?));
        *played.unwrap_or(&self.scene.instances[instance].world_from_model)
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
