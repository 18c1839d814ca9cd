//! Geometry and lights.

/// What there is to draw.
///
/// ```
/// use rastrum::glam::{DAffine3, DVec3, Vec3};
/// use rastrum::{Instance, Primitive, Scene};
///
/// let triangle = Primitive::triangles(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, 2]);
/// let mut scene = Scene::from_primitive(triangle);
/// scene.instances.push(Instance::new(0..1, DAffine3::from_translation(DVec3::X * 2.0)));
/// assert_eq!(scene.bounds().unwrap().max, DVec3::new(3.0, 1.0, 0.0));
/// ```
///
pub use rastrum_core::Scene;

/// A mesh, or a set of lines or points.
///
/// ```
/// use rastrum::Primitive;
/// use rastrum::glam::Vec3;
///
/// let corners = vec![Vec3::ZERO, Vec3::X, Vec3::X + Vec3::Y, Vec3::Y];
/// let mut square = Primitive::triangles(corners, vec![0, 1, 2, 0, 2, 3]);
/// square.normals = vec![Vec3::Z; 4];
/// assert_eq!(square.element_count(), 2);
/// ```
///
pub use rastrum_core::Primitive;

/// One of [`Primitive::channels`].
///
/// ```
/// use rastrum::glam::Vec3;
/// use rastrum::{Batch, Channel, DerivedOutput, Primitive, Renderer, Scene, Settings, Size, Viewpoint};
///
/// let corners = vec![Vec3::new(-1.0, -1.0, 0.0), Vec3::new(1.0, -1.0, 0.0), Vec3::Y];
/// let mut triangle = Primitive::triangles(corners, vec![0, 1, 2]);
/// triangle.channels.insert("heat".into(), Channel::new(1, vec![20.0; 3]));
/// let (scene, mut settings) = (Scene::from_primitive(triangle), Settings::default());
/// (settings.size, settings.outputs) = (Size::new(1, 1), Vec::new());
/// let cameras = Viewpoint::default().cameras(scene.bounds(), settings.size)?;
/// let mut renderer = Renderer::new()?;
/// renderer.set_scene(scene)?;
///
/// let (mut batch, derived) = (Batch::new(&cameras, &settings), [DerivedOutput::Channel("heat".into())]);
/// batch.derived = &derived;
/// let mut heat = vec![0; renderer.derived_words(&batch, &derived[0])?];
/// renderer.render(&batch, &mut [&mut heat])?;
/// assert_eq!(f32::from_bits(heat[0]), 20.0);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::Channel;

/// Triangles, lines or points.
///
/// ```
/// use rastrum::glam::Vec3;
/// use rastrum::{Primitive, Topology};
///
/// let mut line = Primitive::default();
/// (line.positions, line.indices) = (vec![Vec3::ZERO, Vec3::X], vec![0, 1]);
/// line.topology = Topology::Lines;
/// assert_eq!(line.element_count(), 1);
/// ```
///
pub use rastrum_core::Topology;

/// A placed copy of some primitives.
///
/// ```
/// use rastrum::glam::{DAffine3, Vec3};
/// use rastrum::{Instance, Primitive, Scene};
///
/// let triangle = Primitive::triangles(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![0, 1, 2]);
/// let mut scene = Scene::from_primitive(triangle);
/// let turned = |step| Instance::new(0..1, DAffine3::from_rotation_y(f64::from(step)));
/// scene.instances = (0..6).map(turned).collect();
/// assert_eq!(scene.triangle_count(), 6);
/// ```
///
pub use rastrum_core::Instance;

/// A named model within a scene.
///
/// ```
/// use rastrum::glam::{DAffine3, DVec3};
/// use rastrum::{Scene, SceneObject};
///
/// let mut scene = Scene::default();
/// for (name, x) in [("left", -5.0), ("right", 5.0)] {
///     let mut garden = rastrum::load(rastrum::DEMO_SCENE, &Default::default())?.scene;
///     garden.set_object(SceneObject::new(name, 1));
///     scene.merge(garden, DAffine3::from_translation(DVec3::X * x))?;
/// }
/// let part = scene.instances_of(scene.find_object("right")?).next().unwrap();
/// assert_eq!(scene.object_id(&scene.instances[part]), 2);
/// # Ok::<(), rastrum::Error>(())
/// ```
///
pub use rastrum_core::SceneObject;

/// The extent of a scene.
///
/// ```
/// use rastrum::Bounds;
/// use rastrum::glam::DVec3;
///
/// let bounds = Bounds { min: DVec3::ZERO, max: DVec3::new(2.0, 4.0, 4.0) };
/// assert_eq!((bounds.center(), bounds.radius()), (DVec3::new(1.0, 2.0, 2.0), 3.0));
/// ```
///
pub use rastrum_core::Bounds;

/// A punctual light.
///
/// ```
/// use rastrum::glam::DVec3;
/// use rastrum::{Light, LightKind, Scene};
///
/// let sun = Light::new(LightKind::Directional { direction: DVec3::NEG_Y }, [3.0; 3]);
/// let mut scene = Scene::default();
/// scene.lights.push(sun);
/// ```
///
pub use rastrum_core::Light;

/// A sun, a bulb or a spot.
///
/// ```
/// use rastrum::glam::DVec3;
/// use rastrum::{Light, LightKind};
///
/// let mut bulb = Light::new(LightKind::Point { position: DVec3::Y * 2.0 }, [20.0; 3]);
/// bulb.range = 5.0;
/// ```
///
pub use rastrum_core::LightKind;

/// The value of [`Scene::lighting`].
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// std::fs::write("room.toml", "version = 1\n[lighting]\nmode = 'bounced'")?;
/// let scene = rastrum::load("room.toml", &Default::default())?.scene;
/// let mut settings = rastrum::Settings::default();
/// scene.lighting.apply(&mut settings);
/// assert_eq!(settings.lighting, rastrum::Lighting::Bounced);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
pub use rastrum_core::SceneLighting;
