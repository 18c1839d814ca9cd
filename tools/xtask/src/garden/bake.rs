//! Rastrum's lights cast no shadows, so this paints them on. It finds them in depth images that
//! the CPU back end draws from many directions.

use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3, Vec4};
use rastrum_core::{Backend, Camera, Cull, Output, Projection, Result, Scene, Settings, Size};
use rastrum_cpu::CpuBackend;

use super::{HALF_EXTENT, SUNLIGHT, TOWARD_SUN, on_ground, srgb_bytes, texel_centres};

/// The radius of a ball around the origin that holds the scene.
const REACH: f32 = 2.4;
const DEPTH_IMAGE_SIDE: u32 = 768;
/// How far a point is lifted from its surface, so that it does not shade itself.
const LIFT: f32 = 0.012;
/// The irradiance from the sky, and the share of it that reaches anywhere by bouncing.
const SKYLIGHT: Vec3 = Vec3::new(1.2, 1.35, 1.65);
const BOUNCE: f32 = 0.2;

/// A point of a surface.
struct Probe {
    position: Vec3,
    normal: Vec3,
}

/// Darkens every vertex colour, and paints the texture that covers the gravel.
pub fn shadows(scene: &mut Scene, gravel_texture: u32) -> Result<()> {
    let mut backend = CpuBackend::new();
    backend.set_scene(Arc::new(scene.clone()))?;

    let gravel = &mut scene.textures[gravel_texture as usize];
    let texels = texel_centres(gravel.size).map(|uv| Probe {
        position: on_ground((2.0 * uv - 1.0) * HALF_EXTENT, 0.0),
        normal: Vec3::Y,
    });
    let painted = scene.primitives.iter().filter(|primitive| !primitive.colors.is_empty());
    let vertices = painted
        .flat_map(|primitive| std::iter::zip(&primitive.positions, &primitive.normals))
        .map(|(&position, &normal)| Probe { position, normal });
    let probes: Vec<_> = texels.chain(vertices).collect();

    let sun = TOWARD_SUN.normalize();
    let sunlit = openness(&mut backend, &probes, sun, 0.06, 32)?;
    let skylit = openness(&mut backend, &probes, Vec3::Y, 1.0, 128)?;
    let mut tints = probes.iter().zip(sunlit).zip(skylit).map(|((probe, sunlit), skylit)| {
        let sunlight = SUNLIGHT * probe.normal.dot(sun).max(0.0);
        let skylit = BOUNCE + (1.0 - BOUNCE) * skylit;
        ((sunlight * sunlit + SKYLIGHT * skylit) / (sunlight + SKYLIGHT)).extend(1.0)
    });
    for (texel, tint) in gravel.texels.iter_mut().zip(&mut tints) {
        // Fewer levels halve the size of the file, and the furrows hide the steps.
        *texel = srgb_bytes(tint).map(|byte| byte | 3);
    }
    let colors = scene.primitives.iter_mut().flat_map(|primitive| &mut primitive.colors);
    for (color, tint) in colors.zip(tints) {
        *color = (Vec4::from(*color) * tint).into();
    }
    Ok(())
}

/// The share that reaches each probe of the light from a cone around `axis`. `spread` is the sine
/// of the cone's half angle.
fn openness(
    backend: &mut CpuBackend,
    probes: &[Probe],
    axis: Vec3,
    spread: f32,
    directions: u16,
) -> Result<Vec<f32>> {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let (right, up) = axis.any_orthonormal_pair();
    // What arrives and what would arrive in the open. A probe that faces away counts as open.
    let mut sums = vec![Vec2::splat(1e-3); probes.len()];
    for index in (0..directions).map(f32::from) {
        let radius = spread * ((index + 0.5) / f32::from(directions)).sqrt();
        let disc = Vec2::from_angle(index * GOLDEN_ANGLE) * radius;
        let toward = right * disc.x + up * disc.y + axis * (1.0 - radius * radius).sqrt();
        let is_reached = shadow_test(backend, toward)?;
        for (sum, Probe { position, normal }) in sums.iter_mut().zip(probes) {
            let reached = f32::from(is_reached(position + normal * LIFT));
            *sum += Vec2::new(reached, 1.0) * normal.dot(toward).max(0.0);
        }
    }
    Ok(sums.iter().map(|sum| sum.x / sum.y).collect())
}

/// Tells whether light from `toward` reaches a point.
fn shadow_test(backend: &mut CpuBackend, toward: Vec3) -> Result<impl Fn(Vec3) -> bool + use<>> {
    let width = f64::from(2.0 * REACH);
    let (eye, lens) = (toward.as_dvec3() * width, Projection::Orthographic { height: width });
    let camera =
        Camera::look_at(eye, DVec3::ZERO, eye.any_orthogonal_vector(), lens, 0.1, 2.0 * width)?;
    let mut settings = Settings::default();
    settings.size = Size::new(DEPTH_IMAGE_SIDE, DEPTH_IMAGE_SIDE);
    settings.outputs = vec![Output::RawDepth];
    settings.cull = Cull::None;
    backend.draw(&[camera], &settings)?;
    let depths = backend.read(Output::RawDepth, 0)?;
    let clip_from_world = camera.clip_from_world(settings.size).as_mat4();
    Ok(move |point| {
        let clip = clip_from_world.transform_point3(point);
        let [x, y] =
            [clip.x, -clip.y].map(|ndc| ((ndc + 1.0) * 0.5 * DEPTH_IMAGE_SIDE as f32) as u32);
        let nearest = depths.as_f32().and_then(|all| all.get((y * DEPTH_IMAGE_SIDE + x) as usize));
        nearest.is_none_or(|&nearest| clip.z >= nearest)
    })
}
