//! A mesh that is made from arrays on the device draws as the same mesh from the host does.

use std::borrow::Cow;
use std::sync::Arc;

use bytemuck::Pod;
use fastrand::Rng;
use glam::{DMat3, DVec3, Vec3};
use rastrum_core::{
    Backend, Light, LightKind, MeshArray, Output, Primitive, Scene, Size, Topology,
};
use rastrum_cuda::{CudaBackend, DeviceArray, MeshArrays, NumberType, Source};
use rastrum_gpu::{Buffer, Device, Heap};
use rastrum_tests::{Dice, Outcome, Suite, Target, ensure, meshes, must_match};

use crate::shading::random_scene;

const HYBRID: [Target; 2] = [Target::EMULATED[1], Target::GPU[1]];

pub fn register(suite: &mut Suite) {
    suite.test_on(Target::cuda(), "sanitizer::they_draw_as_host_meshes_do", draw_as_host_meshes);
    suite.test_on(HYBRID, "sanitizer::bad_arrays_are_named", bad_arrays);
    suite.test_on(HYBRID, "their_normals_may_be_computed", computed_normals);
}

/// A user's arrays on a device.
struct User {
    device: Arc<dyn Device>,
    arrays: Vec<Buffer<u8>>,
}

impl User {
    fn new(target: Target) -> Outcome<Self> {
        Ok(Self { device: target.device(0)?, arrays: Vec::new() })
    }

    /// Vectors of `width` numbers, stored by columns.
    fn array<T, N: Pod>(
        &mut self,
        numbers: &[N],
        width: usize,
        kind: NumberType,
    ) -> Outcome<Source<'static, T>> {
        let columns = (0..width).flat_map(|first| numbers.iter().skip(first).step_by(width));
        let (stored, count) = (Vec::from_iter(columns.copied()), numbers.len() / width);
        let buffer =
            Buffer::from_slice(&Heap::new(self.device.clone()), bytemuck::cast_slice(&stored))?;
        let address = buffer.span().address();
        self.arrays.push(buffer);
        // SAFETY: the array lives as long as the user.
        Ok(Source::Device(unsafe {
            DeviceArray::new(address, [count, width, 1], [1, count as i64, 0], kind)
        }))
    }

    fn attribute<T>(
        &mut self,
        mesh: &Primitive,
        array: MeshArray,
    ) -> Outcome<Option<Source<'static, T>>> {
        let words = mesh.words_of(array);
        (!words.is_empty()).then(|| self.array(words, array.words(), NumberType::F32)).transpose()
    }

    /// `mesh` on the device, from arrays whose types and places go by `turn`.
    fn make(&mut self, mesh: &Primitive, turn: usize) -> Outcome<Primitive> {
        let (corners, flat) =
            (mesh.topology.corners(), mesh.positions.iter().flat_map(Vec3::to_array));
        let positions = match turn % 3 {
            0 => self.array(&Vec::from_iter(flat), 3, NumberType::F32)?,
            1 => self.array(&Vec::from_iter(flat.map(f64::from)), 3, NumberType::F64)?,
            _ => Source::Host(&mesh.positions),
        };
        let wide = Vec::from_iter(mesh.indices.iter().map(|&index| i64::from(index)));
        let indices = match turn % 4 {
            0 => self.array(&wide, corners, NumberType::I64)?,
            1 => Source::Host(&mesh.indices),
            2 => self.array(&mesh.indices, corners, NumberType::I32)?,
            _ => self.array(&mesh.indices, 1, NumberType::U32)?,
        };
        let mut arrays = MeshArrays::triangles(positions, indices);
        arrays.topology = mesh.topology;
        arrays.normals = self.attribute(mesh, MeshArray::Normals)?;
        arrays.tangents = self.attribute(mesh, MeshArray::Tangents)?;
        arrays.uvs =
            [self.attribute(mesh, MeshArray::Uvs)?, self.attribute(mesh, MeshArray::SecondUvs)?];
        arrays.colors = self.attribute(mesh, MeshArray::Colors)?;
        let mut made = self.finish(arrays)?;
        made.material = mesh.material;
        Ok(made)
    }

    fn finish(&self, arrays: MeshArrays) -> rastrum_core::Result<Primitive> {
        let Some(gpu) = self.device.as_gpu() else { return arrays.to_device(self.device.clone()) };
        // The uploads are on a stream that `to_gpu` knows nothing of.
        self.arrays.last().map_or(Ok(()), |array| array.read(0, &mut [0]))?;
        arrays.to_gpu(gpu.ordinal())
    }
}

fn draw_as_host_meshes(target: Target) -> Outcome {
    let (rng, mut user) = (&mut Rng::with_seed(1), User::new(target)?);
    let (mut scene, cameras) = (random_scene::scene(rng), random_scene::cameras(rng));
    // It is so bright that the exposure depends on the meshes.
    scene.lights.push(Light::new(LightKind::Directional { direction: DVec3::NEG_Y }, [1e3; 3]));
    let host = Arc::new(scene.clone());
    // The second stays on the host, between the others.
    for (turn, primitive) in scene.primitives.iter_mut().enumerate().filter(|each| each.0 != 1) {
        *primitive = user.make(primitive, turn)?;
    }
    user.arrays.clear();
    let (scene, turned) = (Arc::new(scene), DMat3::from_quat(rng.rotation()));
    assert_eq!(scene.bounds_after(turned), host.bounds_after(turned));
    let twins = rastrum_scene::separate_doubled_faces(&mut Cow::Borrowed(&scene))?;
    ensure!(twins.is_none(), "doubled faces were found in random triangles");
    ensure!(scene.clone().on_host()? == host, "the meshes came back changed");

    let mut settings = target.settings(Size::new(45, 31));
    settings.outputs.extend([Output::Color, Output::Normal]);
    let draw = |backend: &mut dyn Backend, scene: &Arc<Scene>| -> Outcome<Vec<_>> {
        backend.set_scene(scene.clone())?;
        backend.draw(&cameras[..1], &settings)?;
        settings.outputs.iter().map(|&output| Ok(backend.read(output, 0)?)).collect()
    };
    // A second emulator is another device, so it has to download them, as the CPU does.
    let own = Box::new(CudaBackend::on_device(user.device.clone(), target.capacities())?);
    for mut backend in [own, target.open(1)?, Target::CPU.open(0)?] {
        let (found, expected) = (draw(&mut *backend, &scene)?, draw(&mut *backend, &host)?);
        found
            .iter()
            .zip(&expected)
            .try_for_each(|(found, expected)| must_match(found, expected))?;
    }
    Ok(())
}

fn bad_arrays(target: Target) -> Outcome {
    let (mut user, corners) = (User::new(target)?, [Vec3::ZERO, Vec3::X, Vec3::Y]);
    let good = MeshArrays::triangles(Source::Host(&corners), Source::Host(&[0, 1, 2]));
    let indices = [
        (user.array(&[0, 1, 3], 3, NumberType::I32)?, "indices must be from 0 to 2, but one is 3"),
        (user.array(&[0, -1, 2], 3, NumberType::I32)?, "but one is -1"),
        (user.array(&[0, u32::MAX, 2], 3, NumberType::U32)?, "but one is 4294967295"),
        (user.array(&[0, 1, 3_u32], 3, NumberType::U32)?, "but one is 3"),
        (user.array(&[0, 1, 3_i64], 3, NumberType::I64)?, "but one is 3"),
        (user.array(&[0, -1_i64, 2], 3, NumberType::I64)?, "but one is -1"),
        (user.array(&[0, i32::MIN, 2], 3, NumberType::I32)?, "but one is -2147483648"),
        (user.array(&[0, i64::MAX, 2], 3, NumberType::I64)?, "but one is 9223372036854775807"),
        (user.array(&[0, 1, 3_u8], 3, NumberType::U8)?, "but one is 3"),
        (user.array(&[0.0_f64; 3], 3, NumberType::F64)?, "indices must be integers, not F64"),
        (user.array(&[0, 1_i64 << 32, 2], 3, NumberType::I64)?, "but one is 4294967296"),
        (user.array(&[0, i64::MIN, 2], 3, NumberType::I64)?, "but one is -9223372036854775808"),
        (user.array(&[0.0_f32; 3], 3, NumberType::F32)?, "indices must be integers, not F32"),
        (user.array(&[0; 12], 4, NumberType::I32)?, "must be vectors of 3 or 1 numbers, not 4×1"),
        (user.array(&[0; 4], 1, NumberType::I32)?, "4 indices, not a multiple of 3"),
        (Source::Host(&[0, 1, 7]), "but one is 7"),
    ];
    let normals = [
        (user.array(&[0; 9], 3, NumberType::I32)?, "normals must be floats, not I32"),
        (user.array(&[0.0_f32; 6], 3, NumberType::F32)?, "there are 2 normals for 3 positions"),
        (user.array(&[0.0_f32; 6], 2, NumberType::F32)?, "must be vectors of 3 numbers, not 2×1"),
    ];
    let refused = |arrays: MeshArrays, cause: &str| -> Outcome {
        let fault = user.finish(arrays).err().ok_or(format!("no error says {cause:?}"))?;
        ensure!(fault.to_string().contains(cause), "{fault:?} does not say {cause:?}");
        Ok(())
    };
    for (indices, cause) in indices {
        let mut arrays = good;
        (arrays.indices, arrays.smooth) = (indices, true);
        refused(arrays, cause)?;
    }
    for (normals, cause) in normals {
        let mut arrays = good;
        arrays.normals = Some(normals);
        refused(arrays, cause)?;
    }

    let mut scene = Scene::from_primitive(user.finish(good)?);
    scene.validate()?;
    scene.primitives[0].normals = vec![Vec3::Z; 3];
    ensure!(scene.validate().is_err(), "a mesh has arrays in both places");
    (scene.primitives[0].normals, scene.primitives[0].topology) = (Vec::new(), Topology::Lines);
    ensure!(scene.validate().is_err(), "three indices make lines");
    Ok(())
}

fn computed_normals(target: Target) -> Outcome {
    let (mut user, ball) = (User::new(target)?, meshes::ball(5));
    let positions = user.attribute(&ball, MeshArray::Positions)?.ok_or("it has no positions")?;
    let mut arrays = MeshArrays::triangles(positions, Source::Host(&ball.indices));
    arrays.colors = Some(user.array(ball.words_of(MeshArray::Positions), 3, NumberType::F32)?);
    arrays.smooth = true;
    let made = user.finish(arrays)?.to_host()?;
    ensure!(made.normals == ball.smooth_normals(), "the normals are not the host's");
    assert_eq!(made.colors[7], ball.positions[7].extend(1.0).to_array());
    Ok(())
}
