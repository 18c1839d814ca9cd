//! Flow and channels, against rays that are traced here.

use std::sync::Arc;

use bytemuck::cast_slice;
use glam::{DAffine3, DQuat, DVec2, DVec3, Vec2, Vec3};
use rastrum::unstable::on_device;
use rastrum::{
    BackendKind, Batch, Camera, Channel, DerivedOutput, DeviceArray, Distortion, DrawState,
    GpuSlice, Instance, LoadOptions, NumberType, Output, Primitive, Projection, Renderer,
    RendererOptions, Scene, SceneObject, Settings, Size, Source, Stream, Topology, Viewpoint,
    Worlds,
};
use rastrum_gpu::Device;
use rastrum_tests::{Need, Outcome, Suite, Target, ensure, test_data};

const SIZE: Size = Size::new(40, 30);
const FOCAL: DVec2 = DVec2::new(0.7, 0.9);
const CENTRE: DVec2 = DVec2::new(0.45, 0.55);
const PINHOLE: Projection = Projection::Pinhole { focal: FOCAL, principal_point: CENTRE };
const ORTHO_HEIGHT: f64 = 6.0;
const WIDTH: usize = 5;
/// In the scene's units. Corners snap by 1/512 of a pixel, which is up to 0.3 wide here, and a
/// slope can double that. Two axes and a channel's own slope double it again.
const SNAPPING: f64 = 4.0 * 0.3 / 512.0;

type Test = fn(&mut Bench) -> Outcome;

pub fn register(suite: &mut Suite) {
    let tests: [(&str, Test); 6] = [
        ("sanitizer::flow_and_channels_are_those_of_rays", follow_rays),
        ("worlds_have_their_own_flow", worlds),
        ("flow_to_a_time_is_flow_to_its_pose", times),
        ("multisampled_colour_changes_no_flow_or_channel", multisampled),
        ("lines_and_points_have_channels", lines_and_points),
        ("bad_channels_and_second_states_are_named", mistakes),
    ];
    for (name, test) in tests {
        suite.test_on([Target::CPU, Target::EMULATED[1], Target::GPU[1]], name, move |target| {
            test(&mut Bench::new(target, None)?)
        });
    }
    suite.test("worlds_have_their_own_flow::wgpu", || {
        let renderer = Renderer::on(BackendKind::Wgpu).map_err(|it| Need::Adapter.lacking(it))?;
        worlds(&mut Bench { renderer, device: None })
    });
    let cuda = [Target::EMULATED[1], Target::GPU[1]];
    suite.test_on(cuda, "device_arrays_and_memory_limits_change_nothing", on_the_device);
    suite.test_on(cuda, "queued_frames_have_their_own_flow_and_channels", queued);
}

struct Bench {
    renderer: Renderer,
    device: Option<Arc<dyn Device>>,
}

impl Bench {
    fn new(target: Target, memory_limit: Option<u64>) -> Outcome<Self> {
        if target == Target::CPU {
            return Ok(Self { renderer: Renderer::on(BackendKind::Cpu)?, device: None });
        }
        let (device, mut options) = (target.device(1)?, RendererOptions::default());
        options.memory_limit = memory_limit;
        Ok(Self { renderer: on_device(device.clone(), &options)?, device: Some(device) })
    }

    /// Each output's array, which starts out as no output would be.
    fn blank(&self, batch: &Batch) -> rastrum::Result<Vec<Vec<u32>>> {
        let drawn = batch.settings.outputs.iter().map(|&output| Ok(batch.words(output)));
        let derived = batch.derived.iter().map(|it| self.renderer.derived_words(batch, it));
        drawn.chain(derived).map(|words| Ok(vec![7; words?])).collect()
    }

    fn render(&mut self, batch: &Batch) -> rastrum::Result<Vec<Vec<u32>>> {
        let mut arrays = self.blank(batch)?;
        self.renderer
            .render(batch, &mut Vec::from_iter(arrays.iter_mut().map(|it| &mut it[..])))?;
        Ok(arrays)
    }
}

/// An affine function of the place on a square, which interpolation must therefore give back.
fn features(at: DVec2) -> [f64; WIDTH] {
    [at.x, at.y, 3.0 - at.x, at.x - at.y, 42.0]
}

fn outputs() -> [DerivedOutput; 2] {
    [DerivedOutput::Flow, DerivedOutput::Channel("features".into())]
}

fn settings() -> Settings {
    let mut settings = Settings::default();
    (settings.size, settings.outputs) = (SIZE, vec![Output::Instance]);
    settings
}

fn pose(x: f64, turn: f64) -> DAffine3 {
    let turn = DQuat::from_rotation_y(turn) * DQuat::from_rotation_z(turn / 2.0);
    DAffine3::from_rotation_translation(turn, DVec3::new(x, 0.2, -5.0))
}

/// Two squares from -1 to 1, each an object. The first lacks the channel.
fn squares() -> Scene {
    let corners = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|it| (2.0 * it - 1.0).extend(0.0));
    let mut scene =
        Scene::from_primitive(Primitive::triangles(corners.into(), vec![0, 1, 2, 2, 1, 3]));
    let mut second = scene.primitives[0].clone();
    let values = corners.iter().flat_map(|it| features(it.truncate().into())).map(|it| it as f32);
    second.channels.insert("features".into(), Channel::new(WIDTH as u32, values.collect()));
    scene.primitives.push(second);
    scene.instances.clear();
    for (index, pose) in (0..).zip([pose(-1.3, 0.5), pose(1.2, -0.7)]) {
        let (mut instance, mut object) =
            (Instance::new(index..index + 1, pose), SceneObject::new("", index + 1));
        (instance.object, object.world_from_object) = (index, pose);
        scene.instances.push(instance);
        scene.objects.push(object);
    }
    scene
}

#[derive(Clone, Copy)]
struct View(Camera, Option<Distortion>);

impl View {
    fn new(eye: DVec3, projection: Projection, lens: Option<Distortion>) -> Outcome<Self> {
        let target = DVec3::new(0.0, 0.0, -5.0);
        Ok(Self(Camera::look_at(eye, target, DVec3::Y, projection, 0.1, 50.0)?, lens))
    }

    /// A point and the unit direction of the line that shows at `place`, in pixels.
    fn ray(self, place: DVec2) -> Outcome<[DVec3; 2]> {
        let extent = DVec2::new(SIZE.width.into(), SIZE.height.into());
        let [from, along] = if self.0.is_orthographic() {
            [((place - extent / 2.0) * ORTHO_HEIGHT / extent.y).extend(0.0), DVec3::Z]
        } else {
            let point = (place / extent - CENTRE) / FOCAL;
            let ray = self.1.map_or(Some(point.extend(1.0)), |lens| lens.rays()(point));
            [DVec3::ZERO, ray.ok_or(format!("the lens sees nothing at {place}"))?]
        };
        let (back, flip) = (self.0.view_from_world.inverse(), DVec3::new(1.0, -1.0, -1.0));
        Ok([back.transform_point3(from * flip), back.transform_vector3(along * flip).normalize()])
    }
}

/// Checks view `index` of `arrays`. The maps take each square into the world, in both states.
/// Returns how many pixels have no flow because they are behind the second camera.
fn check(
    (arrays, index): (&[Vec<u32>], usize),
    [view, second_view]: [View; 2],
    [maps, second_maps]: [&[DAffine3]; 2],
) -> Outcome<usize> {
    let (flow, channel): (&[[f32; 2]], &[[f32; WIDTH]]) =
        (cast_slice(&arrays[1]), cast_slice(&arrays[2]));
    let (mut hits, mut behind) = ([0; 2], 0);
    for pixel in 0..SIZE.pixel_count() {
        let at = index * SIZE.pixel_count() + pixel;
        let (flow, channel) = (Vec2::from(flow[at]).as_dvec2(), channel[at].map(f64::from));
        let Some(square) = (arrays[0][at] as usize).checked_sub(1) else {
            ensure!(flow == DVec2::ZERO && channel == [0.0; WIDTH], "the background has {flow}");
            continue;
        };
        hits[square] += 1;
        let width = SIZE.width as usize;
        let place = DVec2::new((pixel % width) as f64, (pixel / width) as f64) + 0.5;
        let ([from, along], back) = (view.ray(place)?, maps[square].inverse());
        let (from, along) = (back.transform_point3(from), back.transform_vector3(along));
        let point = from - along * (from.z / along.z);
        let expected = if square == 1 { features(point.truncate()) } else { [0.0; WIDTH] };
        let is_near = channel.iter().zip(expected).all(|(a, b)| (a - b).abs() < SNAPPING);
        ensure!(is_near && channel[4] == expected[4], "{place} has {channel:?}, not {expected:?}");

        let moved = second_maps[square].transform_point3(point);
        let sees_all_round = matches!(second_view.1, Some(Distortion::Fisheye { .. }));
        if second_view.0.view_from_world.transform_point3(moved).z > 0.0 && !sees_all_round {
            ensure!(flow.x.is_nan() && flow.y.is_nan(), "{place} is behind, but has {flow}");
            behind += 1;
            continue;
        }
        let [from, along] = second_view.ray(place + flow)?;
        let miss = (moved - from).distance(along * moved.distance(from));
        ensure!(miss < SNAPPING, "the flow {flow} of {place} in view {index} misses by {miss}");
    }
    ensure!(hits.iter().all(|&count| count > 30), "the squares cover {hits:?} pixels");
    Ok(behind)
}

fn follow_rays(bench: &mut Bench) -> Outcome {
    let scene = squares();
    bench.renderer.set_scene(scene.clone())?;
    let bent = Distortion::from_opencv(&[0.1, 0.02, 0.01, -0.02, 0.0, 0.05])?;
    let fisheye = Some(Distortion::Fisheye { radial: [0.02, 0.0, 0.0, 0.0] });
    let (ortho, aside) =
        (Projection::Orthographic { height: ORTHO_HEIGHT }, DVec3::new(1.0, 0.5, 0.0));
    let lenses = [(PINHOLE, None), (ortho, None), (PINHOLE, bent), (PINHOLE, fisheye)];
    let mut views = Vec::new();
    for (projection, lens) in lenses {
        views
            .push([View::new(DVec3::ZERO, projection, lens)?, View::new(aside, projection, lens)?]);
    }
    // It has turned round, which only a fisheye forgives.
    let away =
        Camera::look_at(DVec3::ZERO, DVec3::new(1.0, 0.0, 1.5), DVec3::Y, PINHOLE, 0.1, 9.0)?;
    views.extend([None, fisheye].map(|lens| [views[0][0], View(away, lens)]));
    let [(cameras, lenses), (second_cameras, second_lenses)] = [0, 1].map(|state| {
        views.iter().map(|it| (it[state].0, it[state].1)).collect::<(Vec<_>, Vec<_>)>()
    });

    // The frame's own poses are those that were set last.
    let (poses, second_poses) =
        ([pose(-1.4, 0.4), pose(1.3, -0.6)], [pose(-1.0, 0.1), pose(1.0, 0.3)]);
    bench.renderer.set_poses(0, Source::Host(&poses))?;
    let stretch = DAffine3::from_scale(DVec3::new(1.2, 0.7, 1.0));
    let stretched =
        scene.primitives[1].positions.iter().map(|&it| stretch.transform_point3(it.into()));
    let stretched = Vec::from_iter(stretched.map(|it| it.as_vec3()));
    let (settings, outputs, vertices) =
        (settings(), outputs(), [(1, Source::Host(&stretched[..]))]);
    let mut batch = Batch::new(&cameras, &settings);
    (batch.distortions, batch.derived) = (&lenses, &outputs);
    (batch.flow_to.cameras, batch.flow_to.distortions) = (&second_cameras, &second_lenses);
    (batch.flow_to.poses, batch.flow_to.vertices) = (Some(Source::Host(&second_poses)), &vertices);
    let arrays = bench.render(&batch)?;
    for (index, &pair) in views.iter().enumerate() {
        let second_maps = [second_poses[0], second_poses[1] * stretch];
        let behind = check((&arrays, index), pair, [&poses, &second_maps])?;
        ensure!((behind > 0) == (index == 4), "view {index} has {behind} pixels behind");
    }

    // Nothing of that second state is left, and supersampled colour changes nothing.
    let mut settings = settings.clone();
    (settings.outputs, settings.ssaa) = (vec![Output::Albedo], 2);
    let mut batch = Batch::new(&cameras[..1], &settings);
    (batch.derived, batch.flow_to.cameras) = (&outputs, &cameras[..1]);
    let still = bench.render(&batch)?;
    ensure!(still[1].iter().all(|&bits| bits == 0), "what stands still has a flow");
    ensure!(arrays[2].starts_with(&still[2]), "the channel has changed");
    Ok(())
}

fn worlds(bench: &mut Bench) -> Outcome {
    let views = [View::new(DVec3::ZERO, PINHOLE, None)?, View::new(DVec3::X, PINHOLE, None)?];
    let cameras = views.map(|view| view.0).repeat(3);
    let poses_at = |shift: f64| {
        let of_world =
            |world: f64| [pose(-1.3, 0.2 * world + shift), pose(1.2 + shift * world, -0.3)];
        [0.0, 1.0, 2.0].map(of_world)
    };
    let (poses, second_poses, mut worlds) = (poses_at(0.0), poses_at(0.3), Worlds::new(3));
    worlds.poses = Some(Source::Host(poses.as_flattened()));
    let (settings, outputs) = (settings(), outputs());
    let mut batch = Batch::new(&cameras, &settings);
    (batch.worlds, batch.derived, batch.views_per_frame) = (Some(&worlds), &outputs, 4);
    batch.flow_to.poses = Some(Source::Host(second_poses.as_flattened()));
    // With a draw state, CUDA too takes the worlds in turn.
    for state in [None, Some(DrawState::OPAQUE)] {
        let mut scene = squares();
        scene.instances[0].state = state;
        bench.renderer.set_scene(scene)?;
        let arrays = bench.render(&batch)?;
        for index in 0..cameras.len() {
            let maps = [&poses[index / 2][..], &second_poses[index / 2]];
            check((&arrays, index), [views[index % 2]; 2], maps)?;
        }
    }
    Ok(())
}

/// The loader poses the second state on the host, with no renderer.
fn times(bench: &mut Bench) -> Outcome {
    for (file, animation) in [
        ("Fox/glTF-Binary/Fox.glb", "Run"),
        ("SimpleMorph/glTF/SimpleMorph.gltf", "0"),
        ("InterpolationTest/glTF-Binary/InterpolationTest.glb", "1"),
    ] {
        let path = test_data(format!("corpus/gltf/samples/{file}"))?;
        let at = |seconds| {
            let mut options = LoadOptions::default();
            (options.animation, options.time) = (Some(animation.into()), Some(seconds));
            options.textures = false;
            rastrum::load(&path, &options).map(|loaded| loaded.scene)
        };
        let (scene, later, settings) = (at(0.0)?, at(0.7)?, settings());
        let cameras = Viewpoint::default().frame(&scene, SIZE)?;
        bench.renderer.set_scene(scene)?;
        bench.renderer.set_time(Some(animation), 0.3)?;
        let mut batch = Batch::new(&cameras, &settings);
        batch.derived = &[DerivedOutput::Flow];
        let mut timed = batch;
        (timed.flow_to.time, timed.flow_to.animation) = (Some(0.7), Some(animation));
        let found = bench.render(&timed)?;
        let poses = Vec::from_iter(later.instances.iter().map(|it| it.world_from_model));
        let vertices = later.primitives.iter().map(|it| Source::Host(&it.positions[..]));
        let vertices = Vec::from_iter(vertices.enumerate());
        (batch.flow_to.poses, batch.flow_to.vertices) = (Some(Source::Host(&poses)), &vertices);
        ensure!(found == bench.render(&batch)?, "the flow of {file} differs");
        ensure!(found[1].iter().any(|&bits| bits != 0), "nothing moves in {file}");
        timed.flow_to.animation = None;
        bench.renderer.set_scene(rastrum::load(&path, &LoadOptions::default())?.scene)?;
        bench.renderer.set_time(Some(animation), 0.7)?;
        let still = bench.render(&timed)?;
        ensure!(still[0].iter().any(|&id| id != 0), "nothing shows of {file}");
        ensure!(still[1].iter().all(|&bits| bits == 0), "{file} flows into another animation");
    }
    Ok(())
}

/// `count` cameras in a row.
fn passing(count: usize) -> Outcome<Vec<Camera>> {
    let eyes = (0..count).map(|step| DVec3::X * step as f64 / (count - 1) as f64);
    eyes.map(|eye| Ok(View::new(eye, PINHOLE, None)?.0)).collect()
}

fn multisampled(bench: &mut Bench) -> Outcome {
    bench.renderer.set_scene(squares())?;
    let (cameras, outputs, mut settings) = (passing(3)?, outputs(), settings());
    settings.outputs = vec![Output::Color];
    let mut draw = |msaa| {
        settings.msaa = msaa;
        let mut batch = Batch::new(&cameras[1..], &settings);
        (batch.derived, batch.flow_to.cameras) = (&outputs, &cameras[..2]);
        bench.render(&batch)
    };
    let (plain, smooth) = (draw(1)?, draw(4)?);
    ensure!(plain[0] != smooth[0], "the colour is not multisampled");
    ensure!(plain[1..].iter().all(|it| it.iter().any(|&bits| bits != 0)), "an array is empty");
    ensure!(plain[1..] == smooth[1..], "multisampling changes the flow or the channel");
    Ok(())
}

fn lines_and_points(bench: &mut Bench) -> Outcome {
    let ends = [-4.0, 4.0, -4.0, 4.0].into_iter().zip([2.1, 2.1, 0.1, 0.1]);
    let ends = ends.map(|(x, y)| Vec3::new(x, y, -5.0)).collect();
    let mut lines = Primitive::triangles(ends, vec![0, 1, 2, 3]);
    lines.topology = Topology::Lines;
    lines.channels.insert("column".into(), Channel::new(1, vec![-1.0, -1.0, 0.0, 40.0]));
    bench.renderer.set_scene(Scene::from_primitive(lines.clone()))?;
    let cameras =
        [View::new(DVec3::ZERO, Projection::Orthographic { height: ORTHO_HEIGHT }, None)?.0];
    let (settings, outputs) = (settings(), [DerivedOutput::Channel("column".into())]);
    let mut batch = Batch::new(&cameras, &settings);
    batch.derived = &outputs;
    let arrays = bench.render(&batch)?;
    let row: &[f32] = &cast_slice(&arrays[1])[14 * 40..][..40];
    let is_near = (0..40).all(|column| (row[column] - (column as f32 + 0.5)).abs() < 1e-3);
    ensure!(is_near, "the second line has {row:?}");

    lines.topology = Topology::Points;
    lines.positions.iter_mut().for_each(|point| point.x = point.x / 2.0 + 0.1);
    lines.channels.insert("column".into(), Channel::new(1, vec![1.0, 2.0, 3.0, 4.0]));
    bench.renderer.set_scene(Scene::from_primitive(lines))?;
    let values = bench.render(&batch)?.remove(1).into_iter().map(f32::from_bits);
    let shown = Vec::from_iter(values.enumerate().filter(|&(_, value)| value != 0.0));
    let expected =
        [(4 * 40 + 10, 1.0), (4 * 40 + 30, 2.0), (14 * 40 + 10, 3.0), (14 * 40 + 30, 4.0)];
    ensure!(shown == expected, "the points have {shown:?}");
    Ok(())
}

fn mistakes(bench: &mut Bench) -> Outcome {
    let mut scene = squares();
    scene.primitives[0].channels.insert("short".into(), Channel::new(2, vec![0.0; 7]));
    let mut faults = vec![(bench.renderer.set_scene(scene.clone()), "7 values in the channel")];
    scene.primitives[0].channels = [("features".into(), Channel::new(1, vec![0.0; 4]))].into();
    bench.renderer.set_scene(scene)?;
    let (cameras, settings) = ([View::new(DVec3::ZERO, PINHOLE, None)?.0], settings());
    let ([_, features], unknown) = (outputs().map(|it| [it]), [DerivedOutput::Channel("x".into())]);
    let (worlds, mut flow) = (Worlds::new(1), Batch::new(&cameras, &settings));
    flow.derived = &[DerivedOutput::Flow];
    let mut batches = [flow; 6];
    (batches[1].derived, batches[2].derived) = (&features, &unknown);
    batches[3].flow_to.poses = Some(Source::Host(&[DAffine3::IDENTITY, DAffine3::NAN]));
    batches[4].flow_to.vertices = &[(2, Source::Host(&[]))];
    (batches[5].worlds, batches[5].flow_to.time) = (Some(&worlds), Some(1.0));
    let expected = [
        "second state: there is none",
        "a width of 1 in one mesh and of 5 in another",
        "no channel \"x\": the scene has \"features\"",
        "pose 1 is not finite",
        "there is no mesh 2",
        "worlds cannot have a time",
    ];
    faults.extend(batches.iter().map(|batch| bench.render(batch).map(drop)).zip(expected));
    let short = bench.renderer.render(&flow, &mut [&mut [0; 1200], &mut [0; 3]]);
    faults.push((short.map(drop), "the flow output has 3 words, but must have 2400"));
    for (result, expected) in faults {
        let found = result.err().map(|error| error.to_string()).unwrap_or_default();
        ensure!(found.contains(expected), "{found:?} does not say {expected:?}");
    }
    Ok(())
}

fn on_the_device(target: Target) -> Outcome {
    const VIEWS: usize = 96;
    let cameras = passing(VIEWS + 1)?;
    let (settings, outputs, mut free) = (settings(), outputs(), Bench::new(target, None)?);
    let moved = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::ONE];
    let (on_host, mut batch) =
        ([(1, Source::Host(&moved[..]))], Batch::new(&cameras[1..], &settings));
    (batch.derived, batch.flow_to.cameras, batch.flow_to.vertices) =
        (&outputs, &cameras[..VIEWS], &on_host);
    free.renderer.set_scene(squares())?;
    let expected = free.render(&batch)?;

    // The keys and weights of all views would fill it alone.
    let mut tight = Bench::new(target, Some((20 * VIEWS * SIZE.pixel_count()) as u64))?;
    tight.renderer.set_scene(squares())?;
    ensure!(tight.render(&batch)? == expected, "a memory limit changes the arrays");
    let device = tight.device.clone().ok_or("there is no device")?;
    let upload = |words: &[u32]| -> Outcome<u64> {
        let address = device.allocate(size_of_val(words))?;
        Ok(device.upload(address, cast_slice(words)).map(|()| address)?)
    };
    let mut found = tight.blank(&batch)?;
    let addresses = found.iter().map(|it| upload(it)).collect::<Outcome<Vec<_>>>()?;
    let vertices = upload(cast_slice(&moved))?;
    // SAFETY: all are freed only after the frame.
    let (targets, array) = unsafe {
        let slices = addresses.iter().zip(&found).map(|(&at, it)| GpuSlice::new(at, it.len()));
        (Vec::from_iter(slices), DeviceArray::new(vertices, [4, 3, 1], [3, 1, 0], NumberType::F32))
    };
    let on_device = [(1, Source::Device(array))];
    batch.flow_to.vertices = &on_device;
    let stats = tight.renderer.render_into(&batch, &targets)?;
    for (&address, words) in addresses.iter().zip(&mut found) {
        device.download(address, bytemuck::cast_slice_mut(words))?;
    }
    addresses.into_iter().chain([vertices]).for_each(|address| device.free(address));
    ensure!(stats.view_batches > 1, "the limit left room for all views");
    ensure!(found == expected, "arrays on the device differ");
    Ok(())
}

/// All frames are queued before any is read, and each has arrays of its own.
fn queued(target: Target) -> Outcome {
    let (cameras, settings, outputs) = (passing(7)?, settings(), outputs());
    let (mut waiting, mut bench) = (Bench::new(target, None)?, Bench::new(target, None)?);
    waiting.renderer.set_scene(squares())?;
    bench.renderer.set_scene(squares())?;
    let device = bench.device.clone().ok_or("there is no device")?;
    let (mut frames, mut last_ms) = (Vec::new(), 0.0);
    for pair in cameras.windows(2) {
        let mut batch = Batch::new(&pair[..1], &settings);
        (batch.derived, batch.flow_to.cameras) = (&outputs, &pair[1..]);
        let expected = waiting.render(&batch)?;
        let addresses = expected.iter().map(|words| Ok(device.allocate(4 * words.len())?));
        let addresses = addresses.collect::<Outcome<Vec<_>>>()?;
        (batch.wait, batch.stream) = (false, Some(Stream::DEFAULT));
        frames.push((batch, addresses, expected));
    }
    for (batch, addresses, expected) in &frames {
        // SAFETY: each is freed only after it has been read.
        let slice = |(&at, words): (&u64, &Vec<u32>)| unsafe { GpuSlice::new(at, words.len()) };
        let targets = Vec::from_iter(addresses.iter().zip(expected).map(slice));
        last_ms = bench.renderer.render_into(batch, &targets)?.ms;
    }
    // Only a frame that is waited for has a time.
    ensure!(last_ms == 0.0, "the last frame was waited for");
    for (frame, (_, addresses, expected)) in frames.into_iter().enumerate() {
        for (address, expected) in addresses.into_iter().zip(expected) {
            let mut found = vec![7u32; expected.len()];
            device.download(address, bytemuck::cast_slice_mut(&mut found))?;
            device.free(address);
            ensure!(found == expected, "frame {frame} differs");
        }
    }
    Ok(())
}
