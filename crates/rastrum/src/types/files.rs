//! Scenes, cameras and images in files.

/// Loads a scene file.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// std::fs::write("square.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4")?;
/// let scene = rastrum::load("square.obj", &rastrum::LoadOptions::default())?.scene;
/// assert_eq!(scene.triangle_count(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
pub use rastrum_scene::load;

/// Loads a scene from memory. The path tells its format, and where the files that it names lie.
///
/// ```
/// let text = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3";
/// let scene = rastrum::load_bytes(text, "sail.obj", &Default::default())?.scene;
/// assert_eq!((scene.triangle_count(), &*scene.objects[0].name), (1, "sail"));
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_scene::load_bytes;

/// A scene that needs no file.
///
/// ```
/// let garden = rastrum::load(rastrum::DEMO_SCENE, &Default::default())?.scene;
/// assert!(garden.triangle_count() > 0);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_scene::DEMO_SCENE;

/// The options of [`load`].
///
/// ```
/// let mut options = rastrum::LoadOptions::default();
/// options.textures = false;
/// assert!(rastrum::load(rastrum::DEMO_SCENE, &options)?.scene.textures.is_empty());
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_scene::LoadOptions;

/// What [`load`] returns.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// std::fs::write("bare.obj", "mtllib gone.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")?;
/// let loaded = rastrum::load("bare.obj", &Default::default())?;
/// assert!(loaded.warnings[0].contains("gone.mtl"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
pub use rastrum_scene::LoadedScene;

/// One of [`LoadedScene::missing`].
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// use rastrum::{Output, Settings};
///
/// std::fs::write("bare.obj", "mtllib gone.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")?;
/// let missing = &rastrum::load("bare.obj", &Default::default())?.missing[0];
/// assert!(missing.spoils(Output::Color, &Settings::default()));
/// assert!(!missing.spoils(Output::Depth, &Settings::default()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
pub use rastrum_scene::Missing;

/// The kind of a [`Missing`] file.
///
/// ```
/// let missing = rastrum::load(rastrum::DEMO_SCENE, &Default::default())?.missing;
/// assert!(missing.iter().all(|file| file.kind != rastrum::MissingKind::MaterialLibrary));
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_scene::MissingKind;

/// One of [`LoadedScene::animations`].
///
/// ```
/// for animation in rastrum::load(rastrum::DEMO_SCENE, &Default::default())?.animations {
///     println!("{} lasts {} s", animation.name, animation.seconds);
/// }
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::animation::AnimationInfo;

/// Loads an [`Environment`](crate::Environment).
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// # std::fs::write("studio.hdr", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x81")?;
/// let mut settings = rastrum::Settings::default();
/// settings.environment = Some(rastrum::load_environment("studio.hdr")?);
/// settings.environment_turn = 90.0;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
pub use rastrum_scene::load_environment;

/// Loads a NeRF, COLMAP or OpenCV camera file.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// let text = r#"{"width": 640, "height": 480, "fx": 500, "cx": 319.5, "cy": 239.5,
///                "rvec": [0, 0, 0], "tvec": [0, 0, 4]}"#;
/// std::fs::write("calibration.json", text)?;
/// let views = rastrum::load_cameras("calibration.json")?;
/// assert_eq!(views[0].size, Some(rastrum::Size::new(640, 480)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
pub use rastrum_scene::load_cameras;

/// Loads a camera file, without the views whose tracking was lost.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// let text = r#"{"width": 640, "height": 480, "fx": 500, "cx": 319.5, "cy": 239.5, "views": [
///     {"name": "a", "rvec": [0, 0, 0], "tvec": [-inf, -inf, -inf]},
///     {"name": "b", "rvec": [0, 0, 0], "tvec": [0, 0, 4]}]}"#;
/// std::fs::write("scan.json", text)?;
/// let file = rastrum::load_camera_file("scan.json")?;
/// assert_eq!((file.views.len(), file.lost), (1, vec![(0, "a".into())]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
pub use rastrum_scene::load_camera_file;

/// What [`load_camera_file`] gives.
///
/// ```no_run
/// let mut file: rastrum::CameraFile = rastrum::load_camera_file("transforms.json")?;
/// if file.applied_transform.is_some() {
///     file.undo_applied_transform()?;
/// }
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_scene::CameraFile;

/// Writes cameras in NeRF's format.
///
/// ```
/// use rastrum::{CalibratedCamera, Size, Viewpoint};
///
/// let size = Size::new(640, 480);
/// let view = CalibratedCamera::new("0001.png", Viewpoint::default().cameras(None, size)?[0], size);
/// assert!(rastrum::transforms_json(&[view])?.contains("transform_matrix"));
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_scene::transforms_json;

/// Saves an image as PNG, EXR or NPY, or colour as JPEG or WebP.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// use rastrum::{Image, Output, Pixels, Size, SaveOptions};
///
/// let depth = Image::new(Size::new(2, 1), 1, Pixels::F32(vec![0.0, 1.5]))?;
/// rastrum::save("depth.exr", &depth, Output::Depth, &SaveOptions::default())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
pub use rastrum_image::write as save;

/// Saves flow or a channel.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// use rastrum::{DerivedOutput, Image, Pixels, Size};
///
/// let flow = Image::new(Size::new(1, 1), 2, Pixels::F32(vec![-3.0, 1.5]))?;
/// rastrum::save_derived("flow.exr", &flow, &DerivedOutput::Flow)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
pub use rastrum_image::write_derived as save_derived;

/// The options of [`save`].
///
/// ```
/// let mut in_millimetres = rastrum::SaveOptions::default();
/// in_millimetres.depth_scale = Some(1000.0);
/// ```
///
pub use rastrum_image::SaveOptions;
