//! The lighting code of the kernels, `kernels/lighting`, compiled for the CPU.
//!
//! Each `.cpp` file of `host/` is compiled, and its `extern "C"` functions are declared here.
//!
//! This crate is internal. Programs should depend on `rastrum`.

mod behind;
mod host_light;
mod shared;

use std::ffi::c_void;
use std::ptr;

use bytemuck::Zeroable;
use pulp::Simd;
use rastrum_core::shading::ShadingLight;
use rastrum_core::{Settings, Tonemap};
use rastrum_kernels::Span;
use rastrum_kernels::layouts::points::{ExtensionFrame, ShadingPoint};
use rastrum_kernels::layouts::*;

pub use behind::{BehindPyramid, HostBehind};
pub use host_light::{HostLight, HostScene};
pub use shared::{
    Backdrop, Change, Extent, LightDevice, Memory, MeshBoxes, PreparedLight, SharedLight, blocks,
};

/// Calls the one of four functions that was compiled for the vectors of `$S`.
macro_rules! by_width {
    ($S:ident, [$($lanes:literal => $function:ident),+], $parameters:tt, $arguments:tt) => {{
        unsafe extern "C" {
            $(fn $function $parameters;)+
        }
        match $S::F32_LANES {
            $($lanes => $function $arguments,)+
            lanes => unreachable!("no instruction set that is chosen has {lanes} lanes"),
        }
    }};
}

unsafe extern "C" {
    fn rastrum_rich_color(
        illumination: *const Illumination,
        view: *const ShadeView,
        behind: *const BehindView,
        factors: *const ExtensionFactors,
        points: *const c_void,
        frames: *const c_void,
        texels: *const *const c_void,
        lanes: u32,
        count: u32,
        colors: *mut c_void,
    );
}

/// What glTF's extensions add to a vector of points.
pub struct Extensions<'a, T> {
    /// The material's.
    pub factors: &'a ExtensionFactors,
    /// What glass shows, unless that is being drawn.
    pub behind: Option<&'a HostBehind>,
    /// The points' own.
    pub frame: ExtensionFrame<T>,
    /// The RGBA of each texture that the material has, by slot, after the core ones.
    pub texels: &'a [Option<[T; 4]>; EXTENSION_SLOTS as usize],
}

/// The light of a frame, with the memory that it points to.
pub struct FrameLight<'a> {
    illumination: Illumination,
    _lights: Vec<ShadeLight>,
    _shared: &'a HostLight,
}

impl<'a> FrameLight<'a> {
    /// What `shared` has prepared, or else that of `lights` and the sky of `settings`.
    pub fn new(shared: &'a HostLight, lights: &[ShadingLight], settings: &Settings) -> Self {
        let lights: Vec<_> = lights.iter().map(ShadeLight::from).collect();
        let (first, more) = lights.split_at(lights.len().min(CONSTANT_LIGHTS as usize));
        let plain = || Illumination::new(first, span(more), settings);
        let illumination = shared.illumination().copied().unwrap_or_else(plain);
        Self { illumination, _lights: lights, _shared: shared }
    }

    /// The radiance of a vector of points, by the plain shader.
    #[inline(always)]
    pub fn plain<S: Simd>(
        &self,
        _: S,
        view: &ShadeView,
        points: &ShadingPoint<S::f32s>,
    ) -> [S::f32s; 3] {
        let mut colors = <[S::f32s; 3]>::zeroed();
        // SAFETY: a value of `S` shows that the processor has the instructions for its vectors, the
        // structs are twins, and `self` holds what its spans point to.
        unsafe {
            by_width!(
                S,
                [1 => rastrum_lit_color_1, 4 => rastrum_lit_color_4, 8 => rastrum_lit_color_8, 16 => rastrum_lit_color_16],
                (_: *const Illumination, _: *const ShadeView, _: *const c_void, _: *mut c_void),
                (&self.illumination, view, untyped(points), colors.as_mut_ptr().cast())
            );
        }
        colors
    }

    /// The same by the rich shader, which takes one lane at a time, and so only the first `count`.
    #[inline(always)]
    pub fn rich<S: Simd>(
        &self,
        view: &ShadeView,
        points: &ShadingPoint<S::f32s>,
        more: &Extensions<S::f32s>,
        count: usize,
    ) -> [S::f32s; 3] {
        let mut colors = <[S::f32s; 3]>::zeroed();
        let texels = more.texels.each_ref().map(|it| it.as_ref().map_or(ptr::null(), untyped));
        // SAFETY: the structs are twins with this many lanes, and `self` holds what its spans point to.
        unsafe {
            rastrum_rich_color(
                &self.illumination,
                view,
                more.behind.map_or(ptr::null(), |behind| &behind.view),
                more.factors,
                untyped(points),
                untyped(&more.frame),
                texels.as_ptr(),
                S::F32_LANES as u32,
                count.min(S::F32_LANES) as u32,
                colors.as_mut_ptr().cast(),
            );
        }
        colors
    }
}

/// A vector of linear colours under `tonemap`. NaN and negative light become 0.
#[inline(always)]
pub fn tonemapped<S: Simd>(_: S, mut colors: [S::f32s; 3], tonemap: Tonemap) -> [S::f32s; 3] {
    // SAFETY: a value of `S` shows that the processor has the instructions for its vectors.
    unsafe {
        by_width!(
            S,
            [1 => rastrum_tonemap_1, 4 => rastrum_tonemap_4, 8 => rastrum_tonemap_8, 16 => rastrum_tonemap_16],
            (_: u32, _: *mut c_void),
            (tonemap as u32, colors.as_mut_ptr().cast())
        );
    }
    colors
}

/// Host memory as the lighting code sees it. It must outlive the span's use.
fn span<T>(values: &[T]) -> Span<T> {
    Span::new(values.as_ptr().expose_provenance() as u64, values.len())
}

#[inline(always)]
fn untyped<T>(value: &T) -> *const c_void {
    ptr::from_ref(value).cast()
}
