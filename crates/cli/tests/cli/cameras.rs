//! Camera files. Depth is projected back with each format's own formulas, which are written out
//! here, and must land on the triangle that is reported with it.

use rastrum::glam::{DMat3, DQuat, DVec2, DVec3};
use rastrum_tests::Suite;
use serde_json::json;

use crate::sandbox::{Sandbox, tests};

const WIDTH: usize = 61;
const HEIGHT: usize = 47;
/// The room lies at survey coordinates.
const SITE: DVec3 = DVec3::new(4_500_000.0, 5_400_000.0, 300.0);
/// Snapping moves a corner by up to 1/512 pixel. Half a pixel, the usual mistake, is 50 times this.
const TOLERANCE_PIXELS: f64 = 0.01;

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        depth_lands_on_the_triangle_through_each_format,
        saved_cameras_give_the_same_pictures,
        each_view_has_its_own_size,
        ortho_gives_an_endless_camera_a_far_plane,
    );
}

fn ortho_gives_an_endless_camera_a_far_plane() {
    let sandbox = Sandbox::new();
    sandbox.write("far.obj", "v -1 -1 -900\nv 1 -1 -900\nv 0 1 -900\nf 1 2 3\n");
    sandbox.write(
        "far.toml",
        "version = 1\n[[model]]\nfile = 'far.obj'\n[[camera]]\neye = [0, 0, 5]\n",
    );
    let render = "--size 16x16 --ortho 4 --save triangle";
    sandbox.run(&format!("render far.toml {render}=own.npy")).exits(0);
    sandbox.run(&format!("render far.obj --eye 0,0,5 --target 0,0,0 {render}=posed.npy")).exits(0);
    sandbox.run("compare own.npy posed.npy").exits(0);
}

/// A closed, uneven room around the site.
fn room() -> Vec<[DVec3; 3]> {
    let corner = |ring: u32, step: u32| {
        let (down, round) =
            (f64::from(ring * 18).to_radians(), f64::from(step % 12 * 30).to_radians());
        let radius = 3.0 + down.sin() * (5.0 * down + 3.0 * round).sin() / 2.0;
        SITE + radius * DVec3::new(down.sin() * round.cos(), down.sin() * round.sin(), down.cos())
    };
    let cells = (0..10).flat_map(|ring| (0..12).map(move |step| (ring, step)));
    let pair = |(i, j)| {
        [
            [corner(i, j), corner(i + 1, j), corner(i, j + 1)],
            [corner(i, j + 1), corner(i + 1, j), corner(i + 1, j + 1)],
        ]
    };
    cells.flat_map(pair).collect()
}

/// In OpenCV's conventions.
#[derive(Clone, Copy)]
struct Rig {
    focal: DVec2,
    /// k1, k2, p1 and p2, or a fisheye's k1 to k4.
    coefficients: [f64; 4],
    fisheye: bool,
}

const CENTRE: DVec2 = DVec2::new(26.25, 27.5);
const ROTATION_VECTOR: DVec3 = DVec3::new(0.7, -1.1, 0.4);

fn eye() -> DVec3 {
    SITE + DVec3::new(0.3, -0.2, 0.1)
}

fn rotation() -> DMat3 {
    DMat3::from_quat(DQuat::from_scaled_axis(ROTATION_VECTOR))
}

impl Rig {
    /// Writes the camera in each format, and returns what to pass to `--cameras`.
    fn write(&self, sandbox: &Sandbox) -> [&'static str; 4] {
        let ([fx, fy], [cx, cy], k) =
            (self.focal.to_array(), (CENTRE + 0.5).to_array(), self.coefficients);
        let (t, q) = (-(rotation() * eye()), DQuat::from_scaled_axis(ROTATION_VECTOR));
        let (model, number, keys) = match self.fisheye {
            true => ("OPENCV_FISHEYE", 5, ["k1", "k2", "k3", "k4"]),
            false => ("OPENCV", 4, ["k1", "k2", "p1", "p2"]),
        };
        let opencv = json!({
            "width": WIDTH, "height": HEIGHT, "K": [[fx, 0, CENTRE.x], [0, fy, CENTRE.y], [0, 0, 1]],
            "dist": k, "fisheye": self.fisheye, "rvec": ROTATION_VECTOR.to_array(), "tvec": t.to_array(),
        });
        sandbox.write("opencv.json", opencv.to_string());

        let row =
            |i: usize| [rotation().col(i).x, -rotation().col(i).y, -rotation().col(i).z, eye()[i]];
        let mut nerf = json!({ "w": WIDTH, "h": HEIGHT, "fl_x": fx, "fl_y": fy, "cx": cx, "cy": cy, "camera_model": model });
        nerf["frames"] = json!([{ "transform_matrix": [row(0), row(1), row(2), [0, 0, 0, 1]] }]);
        keys.iter().zip(k).for_each(|(key, value)| nerf[key] = value.into());
        sandbox.write("transforms.json", nerf.to_string());

        let (lens, pose) = ([[fx, fy, cx, cy], k].concat(), [q.w, q.x, q.y, q.z, t.x, t.y, t.z]);
        let words =
            |values: &[f64]| values.iter().map(f64::to_string).collect::<Vec<_>>().join(" ");
        sandbox.write("text/cameras.txt", format!("1 {model} {WIDTH} {HEIGHT} {}\n", words(&lens)));
        sandbox.write("text/images.txt", format!("1 {} 1 a.png\n\n", words(&pose)));
        let floats = |values: &[f64]| {
            values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>()
        };
        let (short, long) = (u32::to_le_bytes, |value: usize| (value as u64).to_le_bytes());
        sandbox.write(
            "binary/cameras.bin",
            [&long(1)[..], &short(1), &short(number), &long(WIDTH), &long(HEIGHT), &floats(&lens)]
                .concat(),
        );
        sandbox.write(
            "binary/images.bin",
            [&long(1)[..], &short(1), &floats(&pose), &short(1), b"a\0", &long(0)].concat(),
        );
        ["opencv.json", "transforms.json", "text", "binary"]
    }

    /// The point of the camera's space that `pixel` shows at `depth`, by fixed-point iteration.
    fn unproject(&self, pixel: DVec2, depth: f64) -> DVec3 {
        let (seen, [k1, k2, k3, k4]) = ((pixel - CENTRE) / self.focal, self.coefficients);
        let mut point = seen;
        for _ in 0..200 {
            let (DVec2 { x, y }, r2) = (point, point.length_squared());
            point = if self.fisheye {
                seen / (1.0 + k1 * r2 + k2 * r2.powi(2) + k3 * r2.powi(3) + k4 * r2.powi(4))
            } else {
                let shift = DVec2::new(
                    2.0 * k3 * x * y + k4 * (r2 + 2.0 * x * x),
                    k3 * (r2 + 2.0 * y * y) + 2.0 * k4 * x * y,
                );
                (seen - shift) / (1.0 + k1 * r2 + k2 * r2 * r2)
            };
        }
        if self.fisheye {
            point = point.normalize() * point.length().tan();
        }
        point.extend(1.0) * depth
    }
}

fn distance_to(point: DVec3, [a, b, c]: [DVec3; 3]) -> f64 {
    let normal = (b - a).cross(c - a).normalize();
    let outside = [(a, b), (b, c), (c, a)]
        .map(|(from, to)| (to - from).cross(normal).normalize().dot(point - from));
    outside.into_iter().fold((point - a).dot(normal).abs(), f64::max)
}

fn depth_lands_on_the_triangle_through_each_format() {
    let (sandbox, room) = (Sandbox::new(), room());
    let face = |corners: &[DVec3; 3]| {
        corners.map(|at| format!("v {} {} {}\n", at.x, at.y, at.z)).concat() + "f -3 -2 -1\n"
    };
    sandbox.write("room.obj", room.iter().map(face).collect::<String>());
    for rig in [
        Rig { focal: DVec2::new(40.0, 43.0), coefficients: [0.0; 4], fisheye: false },
        Rig {
            focal: DVec2::new(50.0, 53.0),
            coefficients: [-0.2, 0.06, 0.004, -0.003],
            fisheye: false,
        },
        // Its corners look 120° from the axis.
        Rig {
            focal: DVec2::new(19.0, 20.0),
            coefficients: [0.02, -0.003, 0.0002, 0.0],
            fisheye: true,
        },
    ] {
        for file in rig.write(&sandbox) {
            sandbox
                .run(&format!(
                    "render room.obj --cameras {file} --save depth=d.npy --save triangle=t.npy"
                ))
                .exits(0);
            let (depth, ids) = (sandbox.image("d.npy"), sandbox.image("t.npy"));
            assert_eq!(ids.size().pixel_count(), WIDTH * HEIGHT);
            for (index, (&depth, &id)) in
                depth.as_f32().unwrap().iter().zip(ids.as_u32().unwrap()).enumerate()
            {
                let pixel = DVec2::new((index % WIDTH) as f64, (index / WIDTH) as f64);
                let seen = rig.unproject(pixel, depth.into());
                assert_ne!(id, 0, "{file}: {pixel} sees through the wall");
                let miss =
                    distance_to(eye() + rotation().transpose() * seen, room[id as usize - 1]);
                let pixels = miss / seen.length() * rig.focal.x;
                assert!(
                    pixels < TOLERANCE_PIXELS,
                    "{file}, {:?}: {pixel} is {pixels} pixels off",
                    rig.coefficients
                );
            }
        }
    }
}

fn saved_cameras_give_the_same_pictures() {
    for views in ["--views sphere:3", "--ortho 3 --eye 0,0,5 --up 0,0,1"] {
        let sandbox = Sandbox::new();
        let first = "--size 33x20 --save triangle=a{view}.npy --save-cameras views.json";
        sandbox.run(&format!("render square.obj {views} {first}")).exits(0);
        sandbox
            .run("render square.obj --cameras views.json --camera a0.npy --save triangle=b.npy")
            .exits(0);
        assert!(sandbox.image("b.npy").as_u32().unwrap().contains(&2));
        assert_eq!(sandbox.image("a0.npy"), sandbox.image("b.npy"));
    }
}

fn each_view_has_its_own_size() {
    let sandbox = Sandbox::new();
    sandbox.write("cameras.txt", "1 PINHOLE 8 6 9 9 4 3\n2 SIMPLE_RADIAL 20 10 9 10 5 0.1\n");
    sandbox.write(
        "images.txt",
        [1, 1, 2, 1].map(|lens| format!("1 1 0 0 0 0 0 5 {lens} a\n\n")).concat(),
    );
    let sizes =
        || [0, 1, 2, 3].map(|view| sandbox.image(&format!("{view}.png")).size().to_string());
    sandbox.run("render square.obj --cameras . -o {view}.png --msaa 4").exits(0);
    assert_eq!(sizes(), ["8x6", "8x6", "20x10", "8x6"]);
    let ran = sandbox.run("render square.obj --cameras . -o {view}.png --size 16x12").exits(0);
    assert_eq!((sizes(), ran.stderr.contains("stretched")), (["16x12"; 4].map(String::from), true));
    sandbox.run("render square.obj --cameras . --camera 4 -o a.png").fails_with("no view \"4\"");
}
