//! The arrays of `rastrum.Worlds` as the library's.

use bytemuck::Pod;
use pyo3::prelude::*;
use rastrum::glam::DAffine3;
use rastrum::{DeviceArray, Source, Stream, Worlds};

use crate::cameras::pose_of;
use crate::dlpack::Borrowed;

/// The number of worlds, and their arrays in the order of `Worlds`, each with one axis for all
/// slots or lights. Those on the host are dense, and of the library's own types.
pub type Given<'py> = (usize, [Option<Bound<'py, PyAny>>; 7]);

pub struct Arrays {
    count: usize,
    arrays: [Option<Borrowed>; 7],
    /// Those of `arrays` that are on the host, where their layout is not the library's.
    poses: Vec<DAffine3>,
    visible: Vec<bool>,
}

impl Arrays {
    pub fn new((count, given): Given, stream: Stream) -> PyResult<Self> {
        let mut arrays: [Option<Borrowed>; 7] = Default::default();
        for (array, given) in arrays.iter_mut().zip(given) {
            *array = given.map(|given| Borrowed::on_stream(&given, stream)).transpose()?;
        }
        let [_, poses, visible, ..] = &arrays;
        let poses = on_host::<[[f64; 4]; 3]>(poses)?.iter().map(|rows| pose_of(rows)).collect();
        let visible = on_host::<u8>(visible)?.iter().map(|&flag| flag != 0).collect();
        Ok(Self { count, arrays, poses, visible })
    }

    pub fn all(&self) -> impl Iterator<Item = &Borrowed> {
        self.arrays.iter().flatten()
    }

    pub fn worlds(&self) -> PyResult<Worlds<'_>> {
        let [objects, poses, visible, tints, positions, directions, colors] = &self.arrays;
        let mut worlds = Worlds::new(self.count);
        worlds.objects = source(objects, on_host(objects)?, |it| it.indices_on_gpu("objects"))?;
        worlds.poses = source(poses, &self.poses, |it| it.on_gpu("poses"))?;
        worlds.visible = source(visible, &self.visible, |it| it.flags_on_gpu("visible"))?;
        worlds.tints = floats(tints, "tints")?;
        worlds.light_positions = floats(positions, "light_positions")?;
        worlds.light_directions = floats(directions, "light_directions")?;
        worlds.light_tints = floats(colors, "light_tints")?;
        Ok(worlds)
    }
}

/// Nothing, unless `array` is on the host.
pub fn on_host<T: Pod>(array: &Option<Borrowed>) -> PyResult<&[T]> {
    array.as_ref().filter(|it| it.gpu().is_none()).map_or(Ok(&[]), Borrowed::elements)
}

pub fn source<'a, T>(
    array: &Option<Borrowed>,
    on_host: &'a [T],
    on_gpu: impl Fn(&Borrowed) -> PyResult<DeviceArray>,
) -> PyResult<Option<Source<'a, T>>> {
    let source = |array: &Borrowed| match array.gpu() {
        Some(_) => on_gpu(array).map(Source::Device),
        None => Ok(Source::Host(on_host)),
    };
    array.as_ref().map(source).transpose()
}

fn floats<'a, T: Pod>(array: &'a Option<Borrowed>, noun: &str) -> PyResult<Option<Source<'a, T>>> {
    source(array, on_host(array)?, |it| it.on_gpu(noun))
}
