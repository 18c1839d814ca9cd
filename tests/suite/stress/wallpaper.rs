//! A frame of any size whose every pixel is known: instances of one small tile, side by side.
//!
//! All sides are powers of two and all corners lie on the sub-pixel grid, so no rounding depends on
//! where a tile is. The oracle then has only to draw one.

use std::sync::Arc;

use fastrand::Rng;
use glam::{DAffine3, DVec3};
use rastrum_core::{Backend, FrameStats, Instance, Output, Scene, Size};
use rastrum_tests::{Canvas, Outcome, Painted, Target, View, ensure, oracle};

pub struct Wallpaper {
    pub tile: Painted,
    /// Pixels along a tile, and tiles along the whole.
    side: u32,
    count: u32,
    scene: Arc<Scene>,
}

impl Wallpaper {
    /// `count` × `count` tiles of `side` × `side` pixels, each with `triangles`.
    pub fn new(target: Target, side: u32, count: u32, triangles: u32) -> Self {
        let (canvas, mut rng) = (Canvas::flat(Size::new(side, side)), Rng::with_seed(1));
        // The more there are the smaller they are, so that about a dozen cover a pixel.
        let reach = (200 * side / triangles.isqrt()).clamp(16, 16 * side);
        let mut triangle = |_| {
            let origin = [(); 2].map(|()| rng.u32(..=16 * side - reach));
            let mut corner = || origin.map(|start| f64::from(start + rng.u32(..=reach)) / 16.0);
            let corners = [corner(), corner(), corner()];
            let distance = f64::from(rng.u32(1..4000)) / 256.0;
            // Sums of these are exact, in whatever order samples are resolved.
            let [red, green, blue] = [(); 3].map(|()| f32::from(rng.u8(..)) / 256.0);
            (canvas.triangle(corners, distance), [red, green, blue, 1.0])
        };
        let mut tile = Painted::new(target, &canvas);
        tile.add((0..triangles).map(&mut triangle), false, None);
        tile.settings.outputs = vec![Output::Color, Output::Triangle, Output::RawDepth];

        let mut scene = tile.scene.clone();
        let place = |index: u32| {
            let [x, y] = [index % count, index / count].map(|at| f64::from(at * side));
            Instance::new(0..1, DAffine3::from_translation(DVec3::new(x, -y, 0.0)))
        };
        scene.instances = (0..count * count).map(place).collect();
        Self { tile, side, count, scene: Arc::new(scene) }
    }

    pub fn check_whole(&self, backend: &mut dyn Backend) -> Outcome {
        self.check_views(backend, self.side * self.count, 1).map(drop)
    }

    /// Draws `views` square windows of `width` pixels as one batch, and checks every pixel.
    pub fn check_views(
        &self,
        backend: &mut dyn Backend,
        width: u32,
        views: u32,
    ) -> Outcome<FrameStats> {
        let mut rng = Rng::with_seed(2);
        let mut origin = |_| [(); 2].map(|()| rng.u32(..=self.side * self.count - width));
        let origins: Vec<_> = (0..views).map(&mut origin).collect();
        let mut settings = self.tile.settings.clone();
        settings.size = Size::new(width, width);
        let camera = |origin: &[u32; 2]| {
            let [x, y] = origin.map(|at| f64::from(at + width / 2) - f64::from(self.side / 2));
            let mut camera = Canvas::flat(settings.size).camera;
            camera.view_from_world = DAffine3::from_translation(DVec3::new(-x, y, 0.0));
            camera
        };
        backend.set_scene(self.scene.clone())?;
        let stats = backend.draw(&Vec::from_iter(origins.iter().map(camera)), &settings)?;

        let Painted { scene, camera, settings } = &self.tile;
        let nearest = oracle::draw(scene, camera, settings.size, settings.cull);
        ensure!(nearest.visible_ids().len() > 1, "the tile shows next to nothing");
        let colors = oracle::draw_ordered(scene, camera, settings).color;
        for (view, &origin) in origins.iter().enumerate() {
            let checked = self.check_view(backend, (view, origin), &nearest, &colors);
            checked.map_err(|stop| stop.within(format_args!("view {view}")))?;
        }
        Ok(stats)
    }

    fn check_view(
        &self,
        backend: &mut dyn Backend,
        (view, [left, top]): (usize, [u32; 2]),
        nearest: &View,
        colors: &[f32],
    ) -> Outcome {
        let (found, image) = (View::read(backend, view)?, backend.read(Output::Color, view)?);
        let found_colors = image.as_f32().ok_or("colour came as integers")?.as_chunks::<4>().0;
        let (side, triangles) = (self.side, self.tile.scene.triangle_count() as u32);
        let columns = left..left + found.size.width;
        let pixels =
            (top..top + found.size.height).flat_map(|y| columns.clone().map(move |x| (x, y)));
        for (index, (x, y)) in pixels.enumerate() {
            let (tile, at) =
                (y / side * self.count + x / side, (y % side * side + x % side) as usize);
            let id = if nearest.ids[at] == 0 { 0 } else { tile * triangles + nearest.ids[at] };
            let expected = (id, nearest.depth[at], colors.as_chunks::<4>().0[at]);
            let found = (found.ids[index], found.depth[index], found_colors[index]);
            ensure!(found == expected, "({x}, {y}) is {found:?} but should be {expected:?}");
        }
        Ok(())
    }
}
