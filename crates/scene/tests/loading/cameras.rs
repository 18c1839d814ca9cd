use glam::DVec2;
use rastrum_core::{Camera, Projection, Size};
use rastrum_scene::{CalibratedCamera, Distortion, load_cameras, transforms_json};

use super::*;

// One camera in every format: at (1, 2, 3), looking along +x with +z up.
pub const TRANSFORMS: &str = r#"{"w": 640, "h": 480.0, "fl_x": 1, "fl_y": 510, "cx": 300.5, "cy": 250.5, "k1": 0.1, "p2": 0.01,
"frames": [{"fl_x": 500, "file_path": "ü.png", "transform_matrix": [[0,0,-1,1],[-1,0,0,2],[0,1,0,3],[0,0,0,1]]}]}"#;
pub const OPENCV: &str = r#"{"name": "ü.png", "width": 640, "height": 480, "K": [[500,0,300],[0,510,250],[0,0,1]],
"dist": [[0.1,0,0,0.01,0]], "R": [[0,-1,0],[0,0,-1],[1,0,0]], "t": [[2],[3],[-1]]}"#;
pub const YAML: &str = "%YAML:1.0\n---\nname: ü.png\nimage_width: 640\nimage_height: 480\n\
    camera_matrix: !!opencv-matrix\n   rows: 3\n   cols: 3\n   dt: d\n   data: [ 500., 0., 300., 0.,\n       5.1e+02, 250., 0., 0., 1. ]\n\
    distortion_coefficients: [0.1, 0, 0, 0.01]\nrvec: [1.2091995761561452, -1.2091995761561452, 1.2091995761561452]\ntvec: [2, 3, -1]\n";
pub const XML: &str = "<?xml version=\"1.0\"?>\n<opencv_storage>\n<name>\"ü.png\"</name><image_size>640 480</image_size>\n\
    <camera_matrix type_id=\"opencv-matrix\"><rows>3</rows><data>\n500. 0. 300. 0. 510. 250. 0. 0. 1.</data></camera_matrix>\n\
    <D>0.1 0 0 0.01</D><views><_><c2w>0 0 1 1 -1 0 0 2 0 -1 0 3</c2w></_></views>\n</opencv_storage>\n";
pub const COLMAP_CAMERAS: &str =
    "# Camera list\n7 OPENCV 640 480 500 510 300.5 250.5 0.1 0 0 0.01\n";
pub const COLMAP_IMAGES: &str = "# Image list\n1 0.5 0.5 -0.5 0.5 2 3 -1 7 ü.png\n10.5 20.5 -1\n";

pub fn colmap_binary() -> [Vec<u8>; 2] {
    let floats =
        |values: &[f64]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let (short, long) = (u32::to_le_bytes, u64::to_le_bytes);
    let lens = floats(&[500.0, 510.0, 300.5, 250.5, 0.1, 0.0, 0.0, 0.01]);
    let pose = floats(&[0.5, 0.5, -0.5, 0.5, 2.0, 3.0, -1.0]);
    [
        [&long(1)[..], &short(7), &short(4), &long(640), &long(480), &lens].concat(),
        [&long(1)[..], &short(1), &pose, &short(7), "ü.png\0".as_bytes(), &long(1), &[0; 24]]
            .concat(),
    ]
}

pub fn read(name: &str, content: impl AsRef<[u8]>) -> Result<Vec<CalibratedCamera>, String> {
    let folder = Folder::new();
    folder.write("images.txt", COLMAP_IMAGES);
    folder.write("cameras.txt", COLMAP_CAMERAS);
    folder.write("cameras.bin", &colmap_binary()[0]);
    load_cameras(folder.write(name, content)).map_err(|error| error.to_string())
}

pub fn assert_same(found: &CalibratedCamera, expected: &CalibratedCamera) {
    let clip = |view: &CalibratedCamera| view.camera.clip_from_world(view.size.unwrap());
    let same_rows = [0, 1, 3]
        .iter()
        .all(|&row| clip(found).row(row).abs_diff_eq(clip(expected).row(row), 1e-9));
    assert!(same_rows, "{found:?}");
    assert_eq!(
        (&found.name, found.size, found.distortion),
        (&expected.name, expected.size, expected.distortion)
    );
}

pub fn expected() -> CalibratedCamera {
    let size = DVec2::new(640.0, 480.0);
    let lens = Projection::Pinhole {
        focal: DVec2::new(500.0, 510.0) / size,
        principal_point: DVec2::new(300.5, 250.5) / size,
    };
    let eye = DVec3::new(1.0, 2.0, 3.0);
    let camera = Camera::look_at(eye, eye + DVec3::X, DVec3::Z, lens, 1.0, 9.0).unwrap();
    let mut view = CalibratedCamera::new("ü.png", camera, Size::new(640, 480));
    view.distortion = Distortion::from_opencv(&[0.1, 0.0, 0.0, 0.01]).unwrap();
    view
}

#[test]
fn every_format_gives_the_same_camera_however_it_is_saved() {
    let files = [
        ("a.JSON", TRANSFORMS),
        ("a.json", OPENCV),
        ("a.yml", YAML),
        ("a.xml", XML),
        ("cameras.txt", COLMAP_CAMERAS),
        ("images.txt", COLMAP_IMAGES),
    ];
    for (name, text) in files {
        for file in resaved(text) {
            assert_same(&read(name, file).unwrap()[0], &expected());
        }
    }
    let (folder, [cameras, images]) = (Folder::new(), colmap_binary());
    folder.write("sparse/0/cameras.bin", cameras);
    folder.write("sparse/0/images.bin", images);
    assert_same(&load_cameras(folder.0.path()).unwrap()[0], &expected());
}

#[test]
fn colmap_views_come_by_id_with_or_without_their_points() {
    let line = |id, name| format!("{id} 1 0 0 0 0 0 0 7 {name}\n");
    let text = [
        line(3, "a b c.png"),
        "\n".into(),
        line(1, "12"),
        line(2, "b"),
        "1 2 -1 3 4 5 6 7 8 1 2 3\n".into(),
    ];
    let names: Vec<_> =
        read("images.txt", text.concat()).unwrap().into_iter().map(|view| view.name).collect();
    assert_eq!(names, ["12", "b", "a b c.png"]);
}

#[test]
fn a_nerf_angle_is_horizontal_and_takes_its_size_from_the_picture() {
    let text = r#"{"camera_angle_x": 1.5707963267948966, "frames": [{"file_path": "./train/r_0", "transform_matrix": [[2,0,0,0],[0,2,0,0],[0,0,2,0]]}]}"#;
    let folder = Folder::new();
    let path = folder.write("transforms_train.json", text);
    let bare = load_cameras(&path).unwrap().remove(0);
    folder.write("train/r_0.png", picture(ImageFormat::Png, &[RED; 2]));
    let sized = load_cameras(&path).unwrap().remove(0);
    assert_eq!((bare.size, sized.size), (None, Some(Size::new(2, 1))));
    for view in [bare, sized] {
        let size = Size::new(200, 100);
        let corner =
            view.camera_at(size).clip_from_world(size).project_point3(DVec3::new(1.0, 0.5, -1.0));
        assert!(corner.truncate().abs_diff_eq(DVec2::ONE, 1e-12));
    }
}

#[test]
fn written_cameras_are_read_back() {
    let mut views = vec![expected(); 5];
    views[1].distortion = Some(Distortion::Fisheye { radial: [0.1, 0.2, 0.3, 0.4] });
    views[2].distortion =
        Distortion::from_opencv(&[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]).unwrap();
    (views[3].distortion, views[3].camera.projection) =
        (None, Projection::Perspective { yfov_degrees: 30.0 });
    (views[4].distortion, views[4].camera.projection) =
        (None, Projection::Orthographic { height: 3.0 });
    views[4].name = "\"quoted\"\n".into();
    let found = read("a.json", transforms_json(&views).unwrap()).unwrap();
    assert_eq!(found.len(), views.len());
    found.iter().zip(&views).for_each(|(found, expected)| assert_same(found, expected));
}

#[test]
fn a_lens_sees_nothing_beyond_where_its_polynomial_turns_back() {
    // r - r³ / 3 peaks at 2/3.
    let rays = Distortion::from_opencv(&[-1.0 / 3.0]).unwrap().unwrap().rays();
    assert!(rays(DVec2::X * (0.9 - 0.243)).unwrap().abs_diff_eq(DVec3::new(0.9, 0.0, 1.0), 1e-9));
    assert_eq!(
        (rays(DVec2::ZERO), rays(DVec2::X * 0.67), rays(DVec2::X * 6.0)),
        (Some(DVec3::Z), None, None)
    );
}

#[test]
fn faults_and_other_models_are_named() {
    let [_, images] = colmap_binary();
    let claims_billions = [&4_000_000_000u64.to_le_bytes(), &images[8..]].concat();
    for (outcome, expected) in [
        (
            read("cameras.txt", "7 FOV 640 480 500 500 320 240 0.9"),
            "line 1: the camera model \"FOV\"",
        ),
        (read("cameras.txt", "7 PINHOLE 640 480 500 320 240"), "line 1: a number is missing"),
        (read("images.txt", COLMAP_IMAGES.replace(" 7 ", " 8 ")), "line 2: camera 8"),
        (read("images.bin", claims_billions), "byte 111: the file is cut off"),
        (
            read(
                "a.json",
                TRANSFORMS.replace("\"k1\"", "\"camera_model\": \"EQUIRECTANGULAR\", \"k1\""),
            ),
            "EQUIRECTANGULAR",
        ),
        (
            read("a.json", TRANSFORMS.replace("[0,1,0,3]", "[0,-1,0,3]")),
            "line 2, column 12: frames[0]: the pose mirrors",
        ),
        (read("a.json", TRANSFORMS.replace("[0,0,0,1]", "[1,2,3,1]")), "transposed"),
        (read("a.json", TRANSFORMS.replace("[0,1,0,3]", "[0,1,0,NaN]")), "finite"),
        (read("a.json", TRANSFORMS.replace("\"w\"", "\"x\"")), "no \"w\" and \"h\""),
        (read("a.json", OPENCV.replace("0.01,0]", "0.01,0,0,0,0,1]")), "thin prism"),
        (read("a.json", OPENCV.replace("500,0,", "500,2,")), "skew"),
        (read("a.json", OPENCV.replace("\"t\"", "\"u\"")), "no pose"),
        (read("a.yaml", "a: &a [1]\nb: [*a, *a]"), "line 2: YAML aliases"),
        (read("a.xml", "<a>".repeat(100_000)), "nested too deeply"),
    ] {
        let fault = outcome.unwrap_err();
        assert!(fault.contains(expected), "{fault}");
    }
}

#[test]
fn a_later_releases_file_is_refused() {
    let written = transforms_json(&[expected()]).unwrap();
    let later = written.replace("\"format_version\": 1", "\"format_version\": 2");
    assert!(read("a.json", written).is_ok());
    assert!(read("a.json", later).unwrap_err().contains("version is 2"));
}
