//! The renderer, behind a lock that is only ever waited for without the GIL.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError, TryLockError};
use std::time::Duration;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyString;
use rastrum::unstable::{RelaxedCapture, set_scene_separated};
use rastrum::{BackendKind, Batch, GpuSlice, RendererOptions, Result, Source, Stream};

use crate::cameras::pose_of;
use crate::changes::Change;
use crate::derived::{self, Derived};
use crate::dlpack::Borrowed;
use crate::doubled::{self, Separated};
use crate::errors::OrRaise;
use crate::gpu_array::GpuArray;
use crate::process::{Unforked, note_gpu_use, refuse_gpu_after_fork, threads, work};
use crate::scene::Scene;
use crate::settings::Settings;
use crate::signals;
use crate::views::{Layout, Queue, Views, callers_stream};
use crate::worlds;

/// What a batch has beyond its cameras and settings.
type More<'py> = (Option<worlds::Given<'py>>, derived::Given<'py>);

#[pyclass(frozen, module = "rastrum._native")]
pub struct Renderer {
    /// Taken only by `drop`.
    renderer: Unforked<Mutex<Option<rastrum::Renderer>>>,
    #[pyo3(get)]
    backend: &'static str,
    #[pyo3(get)]
    device_name: String,
    #[pyo3(get)]
    fallback_reason: Option<String>,
    gpu: Option<usize>,
    /// The number of the scene's triangles, lines and points.
    largest_id: AtomicU64,
}

/// The keywords of `Renderer` that mean nothing to `backend`.
#[pyfunction]
pub fn ignored_options(backend: &str) -> PyResult<&'static [&'static str]> {
    backend.parse().map(rastrum::unstable::ignored_options).or_raise()
}

#[pymethods]
impl Renderer {
    #[new]
    fn new(
        py: Python,
        backend: Option<&str>,
        device: Option<usize>,
        memory_limits: [Option<u64>; 2],
        timeout: Option<Duration>,
    ) -> PyResult<Self> {
        let mut options = RendererOptions::default();
        (options.backend, options.device) =
            (backend.map(str::parse).transpose().or_raise()?, device);
        [options.memory_limit, options.host_memory_limit] = memory_limits;
        options.timeout = timeout.or(options.timeout);
        if options.backend != Some(BackendKind::Cpu) {
            refuse_gpu_after_fork()?;
        }
        let renderer = work(py, || rastrum::Renderer::open(&options))?;
        let device = renderer.device();
        if device.backend != BackendKind::Cpu {
            note_gpu_use();
        }
        Ok(Self {
            backend: device.backend.name(),
            device_name: device.name,
            fallback_reason: renderer.fallback_reason().map(ToString::to_string),
            gpu: renderer.gpu(),
            largest_id: AtomicU64::new(0),
            renderer: Unforked::new(Mutex::new(Some(renderer))),
        })
    }

    fn set_scene(&self, py: Python, scene: &Scene) -> PyResult<()> {
        self.with(py, |renderer| renderer.set_scene(scene.0.clone()))?;
        self.largest_id.store(scene.0.count_elements(|_| true), Relaxed);
        Ok(())
    }

    /// The same for a scene that is yet to be searched for doubled faces. `None` if it has none.
    fn set_new_scene(&self, py: Python, scene: &Scene) -> PyResult<Option<Separated>> {
        let found = self.with(py, |renderer| set_scene_separated(renderer, &scene.0))?;
        self.largest_id.store(scene.0.count_elements(|_| true), Relaxed);
        Ok(found.map(doubled::for_python))
    }

    #[getter]
    fn largest_id(&self) -> u64 {
        self.largest_id.load(Relaxed)
    }

    /// The channels of each of the derived outputs `names`.
    fn channels_of(&self, py: Python, names: Vec<String>) -> PyResult<Vec<u32>> {
        let outputs = derived::parse(names.iter())?;
        self.with(py, |renderer| outputs.iter().map(|it| renderer.channels_of(it)).collect())
    }

    /// Fills `arrays`, which are all on the host or all on the GPU, and returns the frame's warning.
    fn render(
        &self,
        py: Python,
        cameras: &[u8],
        how: &Settings,
        arrays: Vec<Bound<PyAny>>,
        queue: Queue,
        more: More,
    ) -> PyResult<Option<String>> {
        let (views, borrowed) = (Views::new(cameras, how)?, self.borrow_worlds(more.0, queue)?);
        let worlds = borrowed.as_ref().map(worlds::Arrays::worlds).transpose()?;
        let derived = self.borrow_derived(more.1, how, queue)?;
        let (vertices, mut batch) = (derived.vertices()?, views.batch(how, queue));
        batch.worlds = worlds.as_ref();
        derived.add_to(&mut batch, &vertices)?;
        let stream = batch.stream.unwrap_or(Stream::DEFAULT);
        let borrow = |array| Borrowed::on_stream(array, stream);
        let mut arrays = arrays.iter().map(borrow).collect::<PyResult<Vec<_>>>()?;
        let (mut slices, mut taken) = (Vec::new(), Vec::<Range<u64>>::new());
        for (array, layout) in arrays.iter().zip(views.layouts(how, &derived)) {
            let address = layout.check(array)?;
            let end = address + 4 * layout.words() as u64;
            if taken.iter().any(|other| other.start < end && address < other.end) {
                return Err(PyValueError::new_err("the arrays of out overlap"));
            }
            taken.push(address..end);
            if self.is_on_gpu(array, "arrays of out")? {
                // SAFETY: the array is borrowed until the frame is finished, or queued on the stream
                // that the caller named for it.
                slices.push(unsafe { GpuSlice::new(address, layout.words()) });
            }
        }
        let stats = if slices.is_empty() && batch.wait {
            let mut words =
                arrays.iter_mut().map(Borrowed::elements_mut).collect::<PyResult<Vec<_>>>()?;
            self.draw(py, batch, |renderer, batch| renderer.render(batch, &mut words))?
        } else if slices.len() == arrays.len() {
            batch.stream = Some(stream);
            self.draw(py, batch, |renderer, batch| renderer.render_into(batch, &slices))?
        } else if batch.wait {
            return Err(PyValueError::new_err(
                "some arrays of out are on the GPU, and some are not",
            ));
        } else {
            return Err(PyValueError::new_err("wait=False needs outputs on the GPU"));
        };
        Ok(stats.warning())
    }

    fn render_on_gpu(
        &self,
        py: Python,
        cameras: &[u8],
        how: &Settings,
        queue: Queue,
        more: More,
    ) -> PyResult<(Vec<GpuArray>, Option<String>)> {
        let (views, borrowed) = (Views::new(cameras, how)?, self.borrow_worlds(more.0, queue)?);
        let worlds = borrowed.as_ref().map(worlds::Arrays::worlds).transpose()?;
        let derived = self.borrow_derived(more.1, how, queue)?;
        let (vertices, mut batch) = (derived.vertices()?, views.batch(how, queue));
        batch.worlds = worlds.as_ref();
        derived.add_to(&mut batch, &vertices)?;
        let (lent, stats) = self.draw(py, batch, rastrum::Renderer::render_on_gpu)?;
        let arrays = (lent.into_iter().zip(views.layouts(how, &derived)))
            .map(|(memory, layout)| (memory.words() == layout.words(), memory, layout));
        let array = |(fits, memory, Layout { data_type, shape, .. })| match fits {
            true => Ok(GpuArray::new(memory, data_type, shape)),
            false => Err(PyRuntimeError::new_err("another thread has replaced the scene")),
        };
        Ok((arrays.map(array).collect::<PyResult<_>>()?, stats.warning()))
    }

    fn set_vertices(
        &self,
        py: Python,
        mesh: usize,
        vertices: Bound<PyAny>,
        normals: Option<Bound<PyAny>>,
        stream: Option<usize>,
    ) -> PyResult<()> {
        let stream = stream.map(callers_stream);
        let borrow = |array| Borrowed::on_stream(&array, stream.unwrap_or(Stream::DEFAULT));
        let vertices = borrow(vertices)?;
        // The one string that the package lets through is "smooth".
        let is_smooth = normals.as_ref().is_some_and(|given| given.is_instance_of::<PyString>());
        let normals = normals.filter(|_| !is_smooth).map(borrow).transpose()?;
        let vectors = |array, noun| match self.is_on_gpu(array, noun)? {
            true => array.on_gpu(noun).map(Source::Device),
            false => array.elements().map(Source::Host),
        };
        let positions = vectors(&vertices, "vertices")?;
        let normals = normals.as_ref().map(|array| vectors(array, "normals")).transpose()?;
        self.with(py, |renderer| {
            renderer.on_stream(stream, |renderer| match is_smooth {
                true => renderer.set_smooth_vertices(mesh, positions),
                false => renderer.set_vertices(mesh, positions, normals),
            })
        })
    }

    fn set_poses(&self, py: Python, first: usize, poses: Borrowed) -> PyResult<()> {
        let on_host: Vec<_>;
        let source = if self.is_on_gpu(&poses, "poses")? {
            Source::Device(poses.on_gpu("poses")?)
        } else {
            on_host = poses.elements()?.iter().map(|rows: &[_; 3]| pose_of(rows)).collect();
            Source::Host(&on_host)
        };
        self.with(py, |renderer| renderer.set_poses(first, source))
    }

    fn change(&self, py: Python, changes: Vec<Change>) -> PyResult<()> {
        self.with(py, |renderer| changes.iter().try_for_each(|it| it.make_in_renderer(renderer)))
    }

    fn set_object_pose(&self, py: Python, object: usize, pose: [[f64; 4]; 3]) -> PyResult<()> {
        self.with(py, |renderer| renderer.set_object_pose(object, pose_of(&pose)))
    }

    fn set_time(&self, py: Python, animation: Option<&str>, seconds: f64) -> PyResult<()> {
        self.with(py, |renderer| renderer.set_time(animation, seconds))
    }
}

impl Renderer {
    pub(crate) fn with<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&mut rastrum::Renderer) -> Result<T> + Send,
    ) -> PyResult<T> {
        let pool = threads(py)?;
        // Handing over to another thread takes longer than a small frame on a GPU.
        self.locked(py, |renderer| match self.gpu {
            Some(_) => renderer.on_stream(None, job).or_raise(),
            None => pool.install(|| job(renderer)).or_raise(),
        })
    }

    /// Like `with`, but Ctrl-C ends a long batch.
    fn draw<T: Send>(
        &self,
        py: Python,
        batch: Batch,
        job: impl FnOnce(&mut rastrum::Renderer, &Batch) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (pool, stop) = (threads(py)?, AtomicBool::new(false));
        let (mut batch, cores) = (batch, self.gpu.is_none().then(|| pool.current_num_threads()));
        if !signals::cut_into_frames(&mut batch, self.largest_id(), cores) {
            return self.with(py, |renderer| job(renderer, &batch));
        }
        batch.stop = Some(&stop);
        self.locked(py, |renderer| signals::watch(pool, &stop, || job(renderer, &batch)))
    }

    /// The lock is taken outside the pool, whose threads run each other's jobs while they wait.
    fn locked<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&mut rastrum::Renderer) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        let renderer = self.renderer.get()?;
        if signals::is_handling() && matches!(renderer.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(PyRuntimeError::new_err("a signal's handler cannot use a busy renderer"));
        }
        py.detach(|| {
            let mut held = renderer.lock().unwrap_or_else(PoisonError::into_inner);
            job(held.as_mut().expect("it has not been dropped"))
        })
    }

    fn borrow_worlds(
        &self,
        given: Option<worlds::Given>,
        queue: Queue,
    ) -> PyResult<Option<worlds::Arrays>> {
        let Some(given) = given else { return Ok(None) };
        let arrays = worlds::Arrays::new(given, queue.0.map_or(Stream::DEFAULT, callers_stream))?;
        arrays
            .all()
            .try_for_each(|array| self.is_on_gpu(array, "arrays of the worlds").map(drop))?;
        Ok(Some(arrays))
    }

    fn borrow_derived(
        &self,
        given: derived::Given,
        how: &Settings,
        queue: Queue,
    ) -> PyResult<Derived> {
        let derived = Derived::new(given, how, queue.0.map_or(Stream::DEFAULT, callers_stream))?;
        derived.arrays().try_for_each(|it| self.is_on_gpu(it, "arrays of flow_to").map(drop))?;
        Ok(derived)
    }

    fn is_on_gpu(&self, array: &Borrowed, noun: &str) -> PyResult<bool> {
        let Some(theirs) = array.gpu() else { return Ok(false) };
        let ours = match self.gpu {
            Some(ours) if ours == theirs => return Ok(true),
            Some(ours) => format!("on GPU {ours}"),
            None => format!("with the {} back end", self.backend),
        };
        let fault = format!("the {noun} are on GPU {theirs}, but this renderer draws {ours}");
        Err(PyValueError::new_err(fault))
    }
}

impl Drop for Renderer {
    /// Closing a device makes it current, which must not happen to the caller's thread.
    fn drop(&mut self) {
        if let Ok(renderer) = self.renderer.get() {
            let renderer = renderer.lock().unwrap_or_else(PoisonError::into_inner).take();
            let gpu = self.gpu;
            let closer = std::thread::Builder::new().spawn(move || {
                // Python may collect a renderer while another library captures a graph.
                let _relaxed = gpu.map(|_| RelaxedCapture::begin());
                drop(renderer);
            });
            drop(closer.map(|thread| thread.join()));
        }
    }
}
