//! The attributes that programs store under their various property names.

use glam::{DVec3, Vec2};
use rastrum_core::Primitive;

use super::header::Scalar;
use super::table::{Column, Table};
use crate::{Parsed, limits, mesh, srgb};

const NORMALS: [[&str; 3]; 2] = [["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]];
const UVS: [[&str; 2]; 4] =
    [["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];
const COLORS: [[&str; 3]; 3] =
    [["red", "green", "blue"], ["diffuse_red", "diffuse_green", "diffuse_blue"], ["r", "g", "b"]];

/// A primitive with no elements yet, and the origin of its positions.
pub fn read(table: &Table) -> Parsed<(Primitive, DVec3)> {
    let count = table.element.count;
    limits::VERTICES.check(count as u64)?;
    let [x, y] = table.scalars(["x", "y"]).ok_or("the vertices have no x and y")?;
    let z = table.scalars(["z"]);
    let position = |row| DVec3::new(x.get(row), y.get(row), z.map_or(0.0, |[z]| z.get(row)));
    let floats =
        [Some(x), Some(y), z.map(|[z]| z)].map(|column| column?.words::<1>(&[Scalar::F32]));
    let (positions, origin) = match floats {
        [Some(x), Some(y), Some(z)] => {
            let float = |[bits]: [u32; 1]| f64::from(f32::from_bits(bits));
            mesh::recentre(count, |row| DVec3::new(float(x(row)), float(y(row)), float(z(row))))
        }
        _ => mesh::recentre(count, position),
    };
    let mut primitive = Primitive::triangles(positions, Vec::new());
    if let Some(columns) = NORMALS.into_iter().find_map(|names| table.scalars(names)) {
        primitive.normals =
            (0..count).map(|row| vector(columns, row).normalize_or_zero().as_vec3()).collect();
        // Programs that always write normals write zeros when they have none.
        if primitive.normals.iter().all(|normal| normal.length_squared() == 0.0) {
            primitive.normals = Vec::new();
        }
    }
    primitive.uvs[0] = uvs(table);
    primitive.colors = colors(table);
    Ok((primitive, origin))
}

fn vector(columns: [&Column; 3], row: usize) -> DVec3 {
    columns.map(|column| column.get(row)).into()
}

fn uvs(table: &Table) -> Vec<Vec2> {
    let Some([u, v]) = UVS.into_iter().find_map(|names| table.scalars(names)) else {
        return Vec::new();
    };
    (0..table.element.count).map(|row| mesh::uv_from_bottom(u.get(row), v.get(row))).collect()
}

/// The linear colour of each row, or nothing. Alpha is left out: scanners store confidence there.
pub fn colors(table: &Table) -> Vec<[f32; 4]> {
    let found = COLORS
        .iter()
        .find_map(|&names| Some((table.scalars(names)?, table.find(&names, false)?.0)));
    let Some((columns, property)) = found else { return splat_colors(table) };
    let color = |row| vector(columns, row).as_vec3().extend(1.0).to_array();
    let mut colors: Vec<_> = (0..table.element.count).map(color).collect();
    let full = match property.scalar {
        Scalar::I8 | Scalar::U8 => 255.0,
        Scalar::F32 | Scalar::F64 => srgb::full_scale(&colors, 1.0),
        _ => srgb::full_scale(&colors, 255.0),
    };
    srgb::linearise(&mut colors, full);
    colors
}

/// A Gaussian splat holds its sRGB colour, less 0.5, in spherical harmonics. The first is its mean.
fn splat_colors(table: &Table) -> Vec<[f32; 4]> {
    const FIRST_HARMONIC: f64 = std::f64::consts::FRAC_2_SQRT_PI / 4.0;
    let Some(columns) = table.scalars(["f_dc_0", "f_dc_1", "f_dc_2"]) else { return Vec::new() };
    let color =
        |row| (0.5 + FIRST_HARMONIC * vector(columns, row)).as_vec3().extend(1.0).to_array();
    let mut colors: Vec<_> = (0..table.element.count).map(color).collect();
    srgb::linearise(&mut colors, 1.0);
    colors
}
