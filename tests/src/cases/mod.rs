//! Families of random frames, each aimed at one way in which a rasterizer goes wrong.

mod clipping;
mod hiding;
mod scenes;
mod soups;
mod surfaces;

use fastrand::Rng;
use rastrum_core::Size;

pub use self::soups::{hostile_triangle, scattered};
use crate::{Case, Processor, Target};

/// How large the frames of a family are.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    /// The largest image.
    pub size: Size,
    /// A typical number of triangles. A family takes more of small ones and fewer of large ones.
    pub triangles: u32,
    /// How many seeds a test tries.
    pub seeds: u64,
}

impl Scale {
    /// For the emulator and the sanitizers.
    pub const SMALL: Self = Self { size: Size::new(200, 150), triangles: 400, seeds: 2 };

    /// What `target` can do quickly.
    pub fn of(target: Target) -> Self {
        match target.processor {
            Processor::Emulator => Self::SMALL,
            Processor::Cpu => Self { size: Size::new(400, 300), triangles: 1500, seeds: 3 },
            Processor::Gpu => Self { size: Size::new(700, 500), triangles: 4000, seeds: 3 },
        }
    }
}

/// A way to make frames from seeds.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    /// The name of its tests.
    pub name: &'static str,
    generate: fn(&mut Rng, Scale) -> Case,
}

impl Family {
    /// The frame that `seed` stands for.
    pub fn case(&self, seed: u64, scale: Scale) -> Case {
        let family_seed = self
            .name
            .bytes()
            .fold(seed, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
        (self.generate)(&mut Rng::with_seed(family_seed), scale)
    }

    /// The family called `name`.
    pub fn named(name: &str) -> Self {
        let mut all = FAMILIES.iter().chain(HIDING_FAMILIES);
        *all.find(|family| family.name == name).expect("there is such a family")
    }
}

macro_rules! families {
    ($($module:ident::{$($name:ident),+ $(,)?}),+ $(,)?) => {
        &[$($(Family { name: stringify!($name), generate: $module::$name }),+),+]
    };
}

/// The families that every target draws.
pub const FAMILIES: &[Family] = families![
    soups::{
        subpixel_triangles,
        small_triangles,
        medium_triangles,
        large_triangles,
        mixed_triangles,
        slivers,
        long_slivers,
        long_wedges,
        corners_on_samples,
        sloped_corners_on_samples,
        edges_through_samples,
        crowded_tile,
        wide_image,
        tall_image,
        image_of_few_pixels,
        orthographic_lens,
        off_centre_lens,
    },
    clipping::{
        near_plane,
        far_plane,
        infinite_far_plane,
        orthographic_planes,
        guard_band,
        guard_band_rim,
        hostile_values,
    },
    surfaces::{
        dense_mesh,
        mesh_of_small_triangles,
        shuffled_mesh,
        floor_to_the_horizon,
        layers_back_to_front,
        layers_front_to_back,
        nearly_coplanar_layers,
        mesh_behind_a_fence,
    },
    scenes::{
        mirrored_instances,
        many_instances,
        subpixel_instances,
        many_primitives,
        far_from_the_origin,
        extreme_scales,
        smallest_w,
        view_batch,
        many_small_views,
    },
];

/// The families that try to fool occlusion culling. They have too many triangles for every target.
pub const HIDING_FAMILIES: &[Family] =
    families![hiding::{pinholes, thin_slats, ties_with_a_wall, through_a_wall}];
