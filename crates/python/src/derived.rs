//! Flow and channels among the outputs of `Renderer.render`, and `rastrum.FlowTo` as the library's.

use pyo3::prelude::*;
use rastrum::glam::{DAffine3, Vec3};
use rastrum::{Batch, DerivedOutput, Source, Stream};

use crate::cameras::pose_of;
use crate::dlpack::Borrowed;
use crate::errors::OrRaise;
use crate::settings::Settings;
use crate::views::Views;
use crate::worlds::{on_host, source};

/// Arrays on the host are dense, and of the library's own types.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Given<'py> {
    /// Each one's name and channels.
    outputs: Vec<(String, u32)>,
    cameras: Vec<u8>,
    time: Option<f64>,
    animation: Option<String>,
    poses: Option<Bound<'py, PyAny>>,
    vertices: Vec<(usize, Bound<'py, PyAny>)>,
}

pub struct Derived {
    pub outputs: Vec<DerivedOutput>,
    pub channels: Vec<u32>,
    views: Views,
    time: Option<f64>,
    animation: Option<String>,
    poses: Option<Borrowed>,
    /// The same, if they are on the host.
    host_poses: Vec<DAffine3>,
    vertices: Vec<(usize, Borrowed)>,
}

/// Whether the output `name` is flow or a channel. Fails if there is no such output.
#[pyfunction]
pub fn is_derived(name: &str) -> PyResult<bool> {
    DerivedOutput::named(name).map(|found| found.is_some()).or_raise()
}

/// The outputs of `names` that are flow or channels.
pub fn parse<'a>(names: impl Iterator<Item = &'a String>) -> PyResult<Vec<DerivedOutput>> {
    names.filter_map(|name| DerivedOutput::named(name).or_raise().transpose()).collect()
}

impl Derived {
    pub fn new(given: Given, how: &Settings, stream: Stream) -> PyResult<Self> {
        let Given { outputs, cameras, time, animation, poses, vertices } = given;
        let poses = poses.map(|poses| Borrowed::on_stream(&poses, stream)).transpose()?;
        let borrow = |(mesh, array)| Ok((mesh, Borrowed::on_stream(&array, stream)?));
        Ok(Self {
            channels: outputs.iter().map(|output| output.1).collect(),
            outputs: parse(outputs.iter().map(|output| &output.0))?,
            views: Views::new(&cameras, how)?,
            time,
            animation,
            host_poses: on_host::<[[f64; 4]; 3]>(&poses)?.iter().map(|it| pose_of(it)).collect(),
            poses,
            vertices: vertices.into_iter().map(borrow).collect::<PyResult<_>>()?,
        })
    }

    pub fn arrays(&self) -> impl Iterator<Item = &Borrowed> {
        self.poses.iter().chain(self.vertices.iter().map(|(_, array)| array))
    }

    pub fn vertices(&self) -> PyResult<Vec<(usize, Source<'_, Vec3>)>> {
        let sources = self.vertices.iter().map(|(mesh, array)| match array.gpu() {
            Some(_) => Ok((*mesh, Source::Device(array.on_gpu("vertices")?))),
            None => Ok((*mesh, Source::Host(array.elements()?))),
        });
        sources.collect()
    }

    /// `vertices` are its own.
    pub fn add_to<'a>(
        &'a self,
        batch: &mut Batch<'a>,
        vertices: &'a [(usize, Source<'a, Vec3>)],
    ) -> PyResult<()> {
        batch.derived = &self.outputs;
        let to = &mut batch.flow_to;
        (to.cameras, to.distortions, to.vertices) =
            (&self.views.cameras, &self.views.distortions, vertices);
        (to.time, to.animation) = (self.time, self.animation.as_deref());
        to.poses = source(&self.poses, &self.host_poses, |it| it.on_gpu("poses"))?;
        Ok(())
    }
}
