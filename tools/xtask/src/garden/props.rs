//! The tray, the lantern and the rake.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Affine3A, Quat, Vec2, Vec3};
use rastrum_core::{Light, LightKind, Material, Primitive};

use super::mesh::{along, join, lathe, mapped, painted, placed, sheet, tube};
use super::noise::fractal;
use super::{Garden, HALF_EXTENT, ISLANDS, dielectric, on_ground};

const RIM_HEIGHT: f32 = 0.06;

pub fn add(garden: &mut Garden, stone: Material) {
    let walnut = |at: Vec3, _| Vec3::new(0.06, 0.03, 0.02) * (1.0 + 0.4 * fractal(at * 5.0, 3));
    garden.add(dielectric(0.38), [painted(tray(), walnut)]);
    add_lantern(garden, stone);
    add_rake(garden);
}

fn tray() -> Primitive {
    // From underneath, up the outside and over the rim: how far out from the gravel, and how high.
    const PROFILE: [[f32; 2]; 13] = [
        [-0.04, -0.14],
        [0.02, -0.14],
        [0.02, -0.09],
        [0.1, -0.09],
        [0.115, -0.075],
        [0.115, -0.065],
        [0.115, RIM_HEIGHT - 0.025],
        [0.115, RIM_HEIGHT - 0.015],
        [0.1, RIM_HEIGHT],
        [0.09, RIM_HEIGHT],
        [0.0, RIM_HEIGHT],
        [-0.012, RIM_HEIGHT - 0.01],
        [-0.012, -0.01],
    ];
    let corners = [(1.0, -1.0), (1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)].map(Vec2::from);
    let sides = corners.windows(2).map(|ends| {
        sheet([PROFILE.len() as u32 - 1, 20], |at| {
            let [outward, height] = along(&PROFILE, at.x);
            on_ground(ends[0].lerp(ends[1], at.y) * (HALF_EXTENT + outward), height)
        })
    });
    let underside = sheet([1, 1], |at| on_ground((2.0 * at - 1.0) * HALF_EXTENT, PROFILE[0][1]));
    join(sides.chain([underside]))
}

/// A lathe of six flat sides, with a crease at each point of the profile.
fn hexagonal(profile: &[[f32; 2]]) -> Primitive {
    let facet = |ends: &[[f32; 2]], side: u8| {
        let face = sheet([1, 1], |at| {
            let [radius, height] = along(ends, at.x);
            on_ground(Vec2::from_angle((f32::from(side) + at.y) * TAU / 6.0) * radius, height)
        });
        mapped(face, |at, _| 3.0 * Vec2::new(at.x + 0.7 * at.y, at.z - 0.7 * at.y))
    };
    join(profile.windows(2).flat_map(|ends| (0..6).map(move |side| facet(ends, side))))
}

fn add_lantern(garden: &mut Garden, stone: Material) {
    const FOOT: [[f32; 2]; 4] = [[0.15, 0.0], [0.15, 0.07], [0.1, 0.1], [0.0, 0.1]];
    const POST: [[f32; 2]; 5] =
        [[0.07, 0.1], [0.052, 0.13], [0.048, 0.2], [0.052, 0.27], [0.07, 0.3]];
    const TABLE: [[f32; 2]; 4] = [[0.05, 0.29], [0.15, 0.34], [0.15, 0.375], [0.0, 0.375]];
    const ROOF: [[f32; 2]; 6] =
        [[0.0, 0.54], [0.205, 0.55], [0.215, 0.575], [0.13, 0.6], [0.07, 0.64], [0.03, 0.69]];
    const JEWEL: [[f32; 2]; 6] =
        [[0.04, 0.675], [0.024, 0.7], [0.042, 0.725], [0.036, 0.75], [0.012, 0.77], [0.0, 0.795]];
    let foot = on_ground(ISLANDS[0].centre, 0.0);
    let stand = |part| placed(part, Affine3A::from_translation(foot));
    let mullions = (0..6u8).map(|side| {
        let at = Vec2::from_angle(f32::from(side) * TAU / 6.0) * 0.095;
        tube(&[(on_ground(at, 0.37), 0.015), (on_ground(at, 0.55), 0.015)], 6)
    });
    let parts = [hexagonal(&FOOT), lathe(&POST, 16), hexagonal(&TABLE), hexagonal(&ROOF)]
        .into_iter()
        .chain([lathe(&JEWEL, 16)])
        .chain(mullions);
    garden.add(stone, parts.map(|part| painted(stand(part), |_, _| Vec3::new(0.42, 0.41, 0.38))));

    let mut paper = dielectric(1.0);
    paper.base_color = [0.2, 0.12, 0.05, 1.0];
    paper.emissive = [1.0, 0.56, 0.14];
    garden.add(paper, [stand(hexagonal(&[[0.088, 0.37], [0.088, 0.55]]))]);
    let position = (foot + 0.47 * Vec3::Y).as_dvec3();
    let mut flame = Light::new(LightKind::Point { position }, [0.1, 0.05, 0.012]);
    flame.range = 1.5;
    garden.0.lights.push(flame);
}

/// It rests on its teeth and on the rim.
fn add_rake(garden: &mut Garden) {
    const LENGTH: f32 = 1.0;
    let rod = |from: Vec3, to: Vec3, radius: f32| {
        let stops =
            [(0.0, 0.0), (0.002, 0.8), (0.015, 1.0), (0.985, 1.0), (0.998, 0.8), (1.0, 0.0)];
        tube(&stops.map(|(t, width)| (from.lerp(to, t), radius * width)), 10)
    };
    let head = Vec3::new(0.0, RIM_HEIGHT + 0.016, 0.0);
    let along_handle = |length: f32| head + length * Vec3::X;
    let teeth = (-2..=2i8).map(|tooth| {
        let root = head + 0.06 * f32::from(tooth) * Vec3::Z;
        tube(&[(root.with_y(-0.005) - 0.03 * Vec3::X, 0.004), (root, 0.012)], 8)
    });
    let wood = [
        rod(head, along_handle(LENGTH), 0.015),
        rod(head - 0.16 * Vec3::Z, head + 0.16 * Vec3::Z, 0.021),
    ];
    let ferrules = [
        rod(along_handle(0.015), along_handle(0.13), 0.019),
        rod(along_handle(LENGTH - 0.06), along_handle(LENGTH + 0.005), 0.018),
    ];
    let pose = Affine3A::from_rotation_translation(
        Quat::from_rotation_y(0.3 * FRAC_PI_2),
        Vec3::new(1.0, 0.0, 0.78),
    );
    let finish = |color: Vec3| move |part| painted(placed(part, pose), |_, _| color);
    garden.add(dielectric(0.45), wood.map(finish(Vec3::new(0.42, 0.2, 0.06))));
    let mut brass = dielectric(0.3);
    brass.metallic = 1.0;
    garden.add(brass, teeth.chain(ferrules).map(finish(Vec3::new(0.95, 0.68, 0.28))));
}
