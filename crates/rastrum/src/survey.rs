//! Draws each object by itself, to find what others hide of it and what lies outside the image.

use std::collections::HashMap;

use glam::{DVec2, DVec3, I64Vec2, Vec3};

use crate::{Bounds, Renderer, Result, Settings, Size};
use crate::{Camera, Distortion, Image, Instance, Output, Pixels, Primitive, Projection};

/// How many pixels a mask has, and where.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// All of them.
    pub pixels: u64,
    /// Those that lie in the view itself.
    pub pixels_in_image: u64,
    /// The lowest and the highest column and row.
    corners: Option<[I64Vec2; 2]>,
}

/// An object in one view. The first of each pair is all of it, and the second is what is seen.
pub struct Silhouette {
    /// Of 0 and 1, in the size of the view.
    pub masks: [Image; 2],
    /// The first reaches beyond the view.
    pub extents: [Extent; 2],
}

impl Extent {
    /// The first column and row, and how many there are.
    pub fn rectangle(&self) -> Option<[i64; 4]> {
        self.corners.map(|[min, max]| [min.x, min.y, max.x - min.x + 1, max.y - min.y + 1])
    }

    /// Its pixels over those of `whole`.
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

/// Finds the silhouettes of one scene's objects.
pub struct Survey {
    /// The corners of each primitive's box, unless an animation may take vertices out of it.
    boxes: Option<Vec<[DVec3; 8]>>,
}

/// One view, and the renderer that draws it.
struct Sight<'a> {
    renderer: &'a mut Renderer,
    camera: Camera,
    lens: Option<Distortion>,
    settings: Settings,
}

impl Survey {
    /// For the scene that `renderer` holds, whose vertices only its animation may move.
    pub fn new(renderer: &Renderer) -> Self {
        let scene = &renderer.scene;
        Self {
            boxes: scene.rigs.is_empty().then(|| scene.primitives.iter().map(corners).collect()),
        }
    }

    /// Hands the silhouette of each of `objects` to `found`, in the scene as it now stands. As BOP
    /// does, this follows each for one image's width and height beyond every edge. Returns whether
    /// the view shows anything.
    pub fn view(
        &self,
        renderer: &mut Renderer,
        (camera, lens): (Camera, Option<Distortion>),
        settings: &Settings,
        objects: impl IntoIterator<Item = usize>,
        mut found: impl FnMut(Silhouette) -> Result<()>,
    ) -> Result<bool> {
        let (instances, _) = renderer.backend.copy_placements()?;
        let mut members: HashMap<usize, Vec<usize>> = HashMap::new();
        for (index, instance) in instances.iter().enumerate().filter(|(_, it)| it.visible) {
            members.entry(instance.object as usize).or_default().push(index);
        }
        let mut sight = Sight { renderer, camera, lens, settings: settings.clone() };
        (sight.settings.msaa, sight.settings.ssaa) = (1, 1);
        let ids = sight.draw(camera, Output::Instance)?;
        let owner = |id: &u32| Some(instances[id.checked_sub(1)? as usize].object as usize);
        let owners: Vec<_> = ids.as_u32().unwrap_or_default().iter().map(owner).collect();

        sight.renderer.set_visible(0, &vec![false; instances.len()])?;
        let surveyed = objects.into_iter().try_for_each(|object| {
            let members = members.get(&object).map_or(&[][..], Vec::as_slice);
            let tiles = self.tiles_beside(&sight, members.iter().map(|&index| &instances[index]));
            let seen = owners.iter().map(|&owner| (owner == Some(object)).into()).collect();
            found(sight.silhouette(members, seen, tiles)?)
        });
        let visible = Vec::from_iter(instances.iter().map(|instance| instance.visible));
        let restored = sight.renderer.set_visible(0, &visible);
        surveyed.and(restored).map(|()| owners.iter().any(Option::is_some))
    }

    /// Those of the eight images around a view that `instances` may reach. A distorted view has none.
    fn tiles_beside<'a>(
        &self,
        Sight { camera, lens, settings, .. }: &Sight,
        instances: impl Iterator<Item = &'a Instance>,
    ) -> Vec<I64Vec2> {
        let tiles = (0..9).map(|index| I64Vec2::new(index % 3 - 1, index / 3 - 1));
        let tiles = tiles.filter(|&tile| tile != I64Vec2::ZERO && lens.is_none());
        // A shader may move vertices too.
        let Some(boxes) = self.boxes.as_ref().filter(|_| settings.shader.is_none()) else {
            return tiles.collect();
        };
        let (size, mut is_known) = (settings.size, true);
        let clip = camera.clip_from_world(size);
        let (mut min, mut max) = (DVec2::INFINITY, DVec2::NEG_INFINITY);
        for instance in instances {
            for &corner in instance.primitives.clone().flat_map(|at| &boxes[at as usize]) {
                let world = instance.world_from_model.transform_point3(corner);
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
        tiles.filter(is_reached).collect()
    }
}

impl Sight<'_> {
    /// That of the instances `members`, of which the mask `seen` shows. All others must be hidden.
    fn silhouette(
        &mut self,
        members: &[usize],
        seen: Vec<u32>,
        tiles: Vec<I64Vec2>,
    ) -> Result<Silhouette> {
        self.show(members, true)?;
        let alone = self.draw(self.camera, Output::Mask)?;
        // Through a lens, what a ray finds depends a little on what else is drawn.
        let full =
            alone.as_u32().unwrap_or_default().iter().zip(&seen).map(|(a, b)| a | b).collect();
        let [full, seen] = [full, seen].map(|mask| Image::new(alone.size(), 1, Pixels::U32(mask)));
        let masks = [full?, seen?];
        let mut extents = masks.each_ref().map(Extent::of);
        for tile in tiles {
            let camera = shifted(self.camera, alone.size(), tile.as_dvec2());
            extents[0].add(&self.draw(camera, Output::Mask)?, tile);
        }
        self.show(members, false)?;
        Ok(Silhouette { masks, extents })
    }

    fn show(&mut self, instances: &[usize], visible: bool) -> Result<()> {
        let mut runs = instances.chunk_by(|a, b| a + 1 == *b);
        runs.try_for_each(|run| self.renderer.set_visible(run[0], &vec![visible; run.len()]))
    }

    fn draw(&mut self, camera: Camera, output: Output) -> Result<Image> {
        self.settings.outputs = vec![output];
        match self.lens {
            Some(lens) => self.renderer.draw_distorted(&camera, lens, &self.settings)?,
            None => self.renderer.draw(&[camera], &self.settings)?,
        };
        self.renderer.read(output, 0)
    }
}

fn corners(primitive: &Primitive) -> [DVec3; 8] {
    let finite = || primitive.positions.iter().copied().filter(|position| position.is_finite());
    let (min, max) =
        (finite().fold(Vec3::INFINITY, Vec3::min), finite().fold(Vec3::NEG_INFINITY, Vec3::max));
    Bounds { min: min.into(), max: max.into() }.corners()
}

/// The camera of the image that lies `tile` images to the right of and below that of `camera`.
fn shifted(mut camera: Camera, size: Size, tile: DVec2) -> Camera {
    let [focal, centre] = camera.intrinsics(size);
    if camera.is_orthographic() {
        camera.view_from_world.translation -= (tile * DVec2::new(1.0, -1.0) / focal).extend(0.0);
    } else {
        camera.projection = Projection::Pinhole { focal, principal_point: centre - tile };
    }
    camera
}
