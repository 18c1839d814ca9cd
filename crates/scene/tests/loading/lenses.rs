//! A lens is applied or refused, and is written so that nerfstudio reads it.

use rastrum_scene::{CalibratedCamera, Distortion, load_cameras, transforms_json};
use serde_json::Value;

use super::cameras::{COLMAP_IMAGES, OPENCV, TRANSFORMS, assert_same, expected, read};
use super::*;

/// Either sample without its distortion, and with `keys`.
fn with_keys(sample: &str, keys: &str) -> Result<Option<Distortion>, String> {
    let text = (sample.replace(r#""dist": [[0.1,0,0,0.01,0]]"#, keys))
        .replace(r#""k1": 0.1, "p2": 0.01"#, keys);
    read("a.json", text).map(|views| views[0].distortion)
}

#[test]
fn other_spellings_of_a_lens_are_applied() {
    let (barrel, fisheye) = (
        Distortion::from_opencv(&[-0.1]).unwrap(),
        Some(Distortion::Fisheye { radial: [-0.1, 0.0, 0.0, 0.0] }),
    );
    for (sample, keys, lens) in [
        (OPENCV, r#""distortion_coeffs": [-0.1,0,0,0]"#, barrel),
        (OPENCV, r#""D": [0,0,0,0], "k1": -0.1"#, barrel),
        (OPENCV, r#""camera_model": "pinhole", "fisheye_model": 1, "D": [-0.1]"#, fisheye),
        (TRANSFORMS, r#""camera_model": "PINHOLE", "is_fisheye": true, "k1": -0.1"#, fisheye),
        (TRANSFORMS, r#""camera_model": "SIMPLE_FISHEYE", "k1": -0.1, "p1": 0"#, fisheye),
    ] {
        assert_eq!(with_keys(sample, keys), Ok(lens), "{keys}");
    }
}

#[test]
fn a_lens_that_is_not_applied_is_refused_by_name() {
    for (sample, keys, name) in [
        (TRANSFORMS, r#""ftheta_p1": 0.001"#, "ftheta_p1"),
        (TRANSFORMS, r#""ftheta_p0": 0"#, "ftheta_p0"),
        (TRANSFORMS, r#""dist_coeffs": [-0.1,0,0,0]"#, "dist_coeffs"),
        (TRANSFORMS, r#""k5": 0.1"#, "k5"),
        (TRANSFORMS, r#""sk_x": 2"#, "sk_x"),
        (TRANSFORMS, r#""camera_model": "OPENCV_FISHEYE", "p1": 0.1"#, "p1"),
        (TRANSFORMS, r#""distortion_params": [0,0,0,0,0,0,0,0,0.1]"#, "distortion_params"),
        (TRANSFORMS, r#""camera_model": "OPENCV", "latlong": true"#, "EQUIRECTANGULAR"),
        (TRANSFORMS, r#""camera_type": "equirectangular""#, "equirectangular"),
        (TRANSFORMS, r#""distortion_model": "fisheye""#, "distortion_model"),
        (TRANSFORMS, r#""camera_model": 5"#, "camera_model"),
        (OPENCV, r#""RadialDistortion": [-0.1, 0]"#, "RadialDistortion"),
        (OPENCV, r#""kc": [-0.1,0,0,0]"#, "kc"),
        (OPENCV, r#""s1": 0.01"#, "s1"),
        (OPENCV, r#""xi": 0.9"#, "xi"),
        (OPENCV, r#""skew": 3"#, "skew"),
        (OPENCV, r#""camera_model": "omni", "distortion_model": "radtan""#, "omni"),
    ] {
        let fault = with_keys(sample, keys).expect_err(keys);
        assert!(fault.contains(name), "{fault}");
    }
}

#[test]
fn keys_that_bend_nothing_are_passed_over() {
    let keys = r#""lens_distortion": [0, 0], "distortion_std": [0.1], "undistorted": true,
        "camera_distance": 4, "P1": [[1,0,0,0],[0,1,0,0]], "object_type": "sphere", "camera_type": "rgb""#;
    assert_eq!([OPENCV, TRANSFORMS].map(|sample| with_keys(sample, keys)), [Ok(None), Ok(None)]);
}

#[test]
fn comments_in_opencvs_json_are_passed_over() {
    let text = OPENCV.replace("\"dist\"", "// flags: +fix_k4\n/* \" */ \"rms\": .Nan, \"dist\"");
    assert_same(&read("a.json", text).unwrap()[0], &expected());
}

#[test]
fn colmaps_plain_fisheyes_are_read_and_its_other_models_are_named() {
    let folder = Folder::new();
    folder.write("images.txt", COLMAP_IMAGES);
    folder.write("images.bin", &cameras::colmap_binary()[1]);
    let lens = |name, bytes: Vec<u8>| {
        let views = load_cameras(folder.write(name, bytes)).map_err(|error| error.to_string())?;
        Ok::<_, String>((views[0].camera.projection, views[0].distortion))
    };
    let text = |model: &str| lens("cameras.txt", format!("7 {model}").into());
    let binary = |model: u64, values: &[f64]| {
        let words = [1, model << 32 | 7, 640, 480].into_iter();
        let words = words.chain(values.iter().map(|value| value.to_bits()));
        lens("cameras.bin", words.flat_map(u64::to_le_bytes).collect())
    };
    let general = text("OPENCV_FISHEYE 640 480 500 500 300 250 0 0 0 0").unwrap();
    for found in [
        text("SIMPLE_FISHEYE 640 480 500 300 250"),
        text("FISHEYE 640 480 500 500 300 250"),
        binary(14, &[500.0, 300.0, 250.0]),
        binary(15, &[500.0, 500.0, 300.0, 250.0]),
    ] {
        assert_eq!(found, Ok(general));
    }
    assert!(binary(12, &[1.0; 4]).unwrap_err().contains("\"SIMPLE_DIVISION\""));
}

/// The model and each frame's k1, where nerfstudio's parser looks for them. It reads the model only
/// at the top, and the coefficients only at the top if any of them stands there.
fn as_nerfstudio_reads(views: &[CalibratedCamera]) -> (String, Vec<f64>) {
    let text = transforms_json(views).unwrap();
    read("a.json", &text)
        .unwrap()
        .iter()
        .zip(views)
        .for_each(|(back, view)| assert_same(back, view));
    let root: Value = serde_json::from_str(&text).unwrap();
    let is_fixed = ["k1", "k2", "k3", "p1", "p2"].iter().any(|&key| root.get(key).is_some());
    let k1 = |frame| (if is_fixed { &root } else { frame })["k1"].as_f64().unwrap_or(0.0);
    let model = root["camera_model"].as_str().unwrap_or("OPENCV");
    (model.into(), root["frames"].as_array().unwrap().iter().map(k1).collect())
}

#[test]
fn nerfstudio_finds_each_views_lens_or_stops() {
    let radial = |k1| Distortion::from_opencv(&[k1]).unwrap();
    let fisheye = |k1| Some(Distortion::Fisheye { radial: [k1, 0.0, 0.0, 0.0] });
    for (lenses, model, k1) in [
        ([radial(0.1), radial(0.1)], "OPENCV", [0.1, 0.1]),
        ([radial(0.1), radial(0.2)], "OPENCV", [0.1, 0.2]),
        ([None, radial(0.2)], "OPENCV", [0.0, 0.2]),
        ([fisheye(0.1), fisheye(0.2)], "OPENCV_FISHEYE", [0.1, 0.2]),
        ([radial(0.1), fisheye(0.2)], "MIXED", [0.1, 0.2]),
    ] {
        let views = lenses.map(|lens| {
            let mut view = expected();
            view.distortion = lens;
            view
        });
        assert_eq!(as_nerfstudio_reads(&views), (model.into(), k1.into()));
    }
}
