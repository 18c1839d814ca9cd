//! Draws each object by itself, to find what others hide of it and what lies outside the image.

use rastrum::glam::{DAffine3, DVec2, DVec3, I64Vec2, Vec3};
use rastrum::{Camera, Image, Output, Pixels, Primitive, Projection, Renderer, Result, Size};

use crate::options::Shot;

/// How many pixels a mask has, and where.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub pixels: u64,
    pub pixels_in_image: u64,
    /// The lowest and the highest column and row.
    corners: Option<[I64Vec2; 2]>,
}

/// An object in one view. The first of each pair is all of it, and the second is what is seen.
pub struct Silhouette {
    pub masks: [Image; 2],
    pub extents: [Extent; 2],
}

impl Extent {
    /// The first column and row, and how many there are.
    pub fn rectangle(&self) -> Option<[i64; 4]> {
        self.corners.map(|[min, max]| [min.x, min.y, max.x - min.x + 1, max.y - min.y + 1])
    }

    pub fn share_of(&self, whole: &Self) -> f64 {
        self.pixels as f64 / whole.pixels.max(1) as f64
    }

    /// Adds a mask that lies `tile` images to the right of and below the view.
    fn add(&mut self, mask: &Image, tile: I64Vec2) {
        let Size { width, height } = mask.size();
        let origin = tile * I64Vec2::new(width.into(), height.into());
        for (y, row) in (0..).zip(mask.as_u32().unwrap_or_default().chunks(width as usize)) {
            let Some(first) = row.iter().position(|&on| on != 0) else { continue };
            let last = row.iter().rposition(|&on| on != 0).unwrap_or(first);
            let [first, last] = [first, last].map(|x| origin + I64Vec2::new(x as i64, y));
            let [min, max] = self.corners.unwrap_or([first, last]);
            self.corners = Some([min.min(first), max.max(last)]);
            self.pixels += u64::from(row.iter().sum::<u32>());
        }
        if tile == I64Vec2::ZERO {
            self.pixels_in_image = self.pixels;
        }
    }

    fn of(mask: &Image) -> Self {
        let mut extent = Self::default();
        extent.add(mask, I64Vec2::ZERO);
        extent
    }
}

/// A renderer that holds a shot's scene, and hides and shows its objects.
pub struct Survey<'a> {
    renderer: &'a mut Renderer,
    shot: &'a Shot,
    /// Whether the scene has each instance visible.
    visible: Vec<bool>,
    /// The instances of each object.
    instances: Vec<Vec<usize>>,
    /// The corners of each primitive's box.
    boxes: Vec<[DVec3; 8]>,
}

impl<'a> Survey<'a> {
    pub fn new(renderer: &'a mut Renderer, shot: &'a Shot) -> Result<Self> {
        let scene = &shot.scene;
        renderer.set_scene(scene.clone())?;
        let mut instances = vec![Vec::new(); scene.objects.len()];
        for (index, instance) in scene.instances.iter().enumerate().filter(|(_, it)| it.visible) {
            instances.get_mut(instance.object as usize).into_iter().for_each(|all| all.push(index));
        }
        let visible = scene.instances.iter().map(|instance| instance.visible).collect();
        Ok(Self {
            renderer,
            shot,
            visible,
            instances,
            boxes: scene.primitives.iter().map(corners).collect(),
        })
    }

    /// Poses the scene for `view`, and returns the object that each pixel shows.
    pub fn begin(&mut self, view: usize) -> Result<Vec<Option<u32>>> {
        self.renderer.set_visible(0, &self.visible)?;
        self.shot.pose(self.renderer, view)?;
        let instances = self.draw(view, None, Output::Instance)?;
        self.renderer.set_visible(0, &vec![false; self.visible.len()])?;
        let owner = |id: &u32| Some(self.shot.scene.instances[id.checked_sub(1)? as usize].object);
        Ok(instances.as_u32().unwrap_or_default().iter().map(owner).collect())
    }

    /// That of an object in its pose, in the view that has begun and has these `owners`. As BOP does,
    /// this follows it for one image's width and height beyond each edge.
    pub fn silhouette(
        &mut self,
        view: usize,
        (object, pose): (usize, DAffine3),
        owners: &[Option<u32>],
    ) -> Result<Silhouette> {
        self.show(object, true)?;
        let alone = self.draw(view, None, Output::Mask)?;
        let seen: Vec<u32> = owners.iter().map(|&it| (it == Some(object as u32)).into()).collect();
        // Through a lens, what a ray finds depends a little on what else is drawn.
        let full =
            alone.as_u32().unwrap_or_default().iter().zip(&seen).map(|(a, b)| a | b).collect();
        let [full, seen] = [full, seen].map(|mask| Image::new(alone.size(), 1, Pixels::U32(mask)));
        let masks = [full?, seen?];
        let mut extents = masks.each_ref().map(Extent::of);
        for tile in self.tiles_beside(view, object, pose) {
            let camera = shifted(self.shot.cameras[view], alone.size(), tile.as_dvec2());
            extents[0].add(&self.draw(view, Some(camera), Output::Mask)?, tile);
        }
        self.show(object, false)?;
        Ok(Silhouette { masks, extents })
    }

    fn show(&mut self, object: usize, visible: bool) -> Result<()> {
        let mut runs = self.instances[object].chunk_by(|a, b| a + 1 == *b);
        runs.try_for_each(|run| self.renderer.set_visible(run[0], &vec![visible; run.len()]))
    }

    fn draw(&mut self, view: usize, camera: Option<Camera>, output: Output) -> Result<Image> {
        let mut settings = self.shot.settings.clone();
        (settings.outputs, settings.msaa, settings.ssaa) = (vec![output], 1, 1);
        settings.size = self.shot.optics_of(view).0;
        match camera {
            Some(camera) => self.renderer.draw(&[camera], &settings)?,
            None => self.shot.draw(self.renderer, view..view + 1, &settings)?,
        };
        self.renderer.read(output, 0)
    }

    /// Those of the eight images around a view that an object may reach. A distorted view has none.
    fn tiles_beside(&self, view: usize, object: usize, pose: DAffine3) -> Vec<I64Vec2> {
        let (size, None) = self.shot.optics_of(view) else { return Vec::new() };
        let Shot { scene, settings, cameras, .. } = self.shot;
        let (placed, clip) =
            (scene.objects[object].world_from_object, cameras[view].clip_from_world(size));
        let motion = if pose == placed { DAffine3::IDENTITY } else { pose * placed.inverse() };
        // An animation or a shader may take vertices out of their boxes.
        let mut is_known = scene.rigs.is_empty() && settings.shader.is_none();
        let (mut min, mut max) = (DVec2::INFINITY, DVec2::NEG_INFINITY);
        for instance in self.instances[object].iter().map(|&index| &scene.instances[index]) {
            for &corner in instance.primitives.clone().flat_map(|at| &self.boxes[at as usize]) {
                let world = (motion * instance.world_from_model).transform_point3(corner);
                let point = clip * world.extend(1.0);
                is_known &= point.is_finite() && point.w > 0.0;
                let tile = DVec2::new(point.x, -point.y) / point.w / 2.0;
                (min, max) = (min.min(tile), max.max(tile));
            }
        }
        // Lines, points and conservative triangles reach beyond their corners.
        let reach = f64::from(settings.line_width.max(settings.point_size) + 1.0);
        let half = 0.5 + reach / DVec2::new(size.width.into(), size.height.into());
        let is_reached = |tile: &I64Vec2| {
            !is_known
                || (tile.as_dvec2().cmpge(min - half) & tile.as_dvec2().cmple(max + half)).all()
        };
        let tiles = (0..9).map(|index| I64Vec2::new(index % 3 - 1, index / 3 - 1));
        tiles.filter(|&tile| tile != I64Vec2::ZERO).filter(is_reached).collect()
    }
}

fn corners(primitive: &Primitive) -> [DVec3; 8] {
    let finite = || primitive.positions.iter().copied().filter(|position| position.is_finite());
    let (min, max) =
        (finite().fold(Vec3::INFINITY, Vec3::min), finite().fold(Vec3::NEG_INFINITY, Vec3::max));
    std::array::from_fn(|corner| {
        Vec3::select([1, 2, 4].map(|axis| corner & axis != 0).into(), max, min).into()
    })
}

/// The camera of the image that lies `tile` images to the right of and below that of `camera`.
fn shifted(mut camera: Camera, size: Size, tile: DVec2) -> Camera {
    let clip = camera.clip_from_view(size);
    let focal = DVec2::new(clip.x_axis.x, clip.y_axis.y) / 2.0;
    if camera.is_orthographic() {
        camera.view_from_world.translation -= (tile * DVec2::new(1.0, -1.0) / focal).extend(0.0);
    } else {
        let centre = DVec2::new(1.0 - clip.z_axis.x, 1.0 + clip.z_axis.y) / 2.0;
        camera.projection = Projection::Pinhole { focal, principal_point: centre - tile };
    }
    camera
}
