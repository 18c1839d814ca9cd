//! Runs the operators of `rastrum.torch` on tensors, which it knows only as Python objects.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rastrum_diff::{self as diff, Array, Plan, Processor, Sampling};

use crate::errors::OrRaise;
use crate::process::{Unforked, work};

type Object<'py> = Bound<'py, PyAny>;
type Operator<const I: usize, const O: usize, T> =
    fn(&mut Plan, &[Array; I], &[Array; O], &T) -> rastrum::Result<()>;

/// Where and how an operator runs.
#[derive(FromPyObject)]
pub struct Place(
    /// The GPU's number and a `cudaStream_t`, or nothing for tensors on the CPU.
    Option<(usize, usize)>,
    /// A seed, if the emulator is to stand in for the CPU.
    Option<u64>,
    /// Whether sums must be repeatable.
    bool,
);

struct Call<'py> {
    arguments: Vec<Object<'py>>,
    outputs: Vec<Object<'py>>,
    place: Place,
}

/// Fills `outputs`. The `arguments` are the operator's tensors, of which the first has elements of
/// four bytes and others may be None, and then its options.
#[pyfunction]
pub fn run_operator<'py>(
    name: &str,
    arguments: &Bound<'py, PyTuple>,
    outputs: &Bound<'py, PyTuple>,
    place: Place,
) -> PyResult<()> {
    let call =
        Call { arguments: arguments.iter().collect(), outputs: outputs.iter().collect(), place };
    let at = |index| arguments.get_item(index);
    let listed = |index| at(index)?.extract::<Vec<u32>>();
    let sampling = |first: usize| {
        PyResult::Ok(Sampling {
            filter: at(first)?.extract()?,
            boundary: at(first + 1)?.extract()?,
            last_level: at(first + 2)?.extract()?,
            from_base: at(first + 3)?.extract()?,
        })
    };
    match name {
        "rasterize" => {
            let ranges = at(3)?;
            let rows = if ranges.is_none() { ranges } else { ranges.call_method0("tolist")? };
            call.run(diff::rasterize, rows.extract::<Option<Vec<[i32; 2]>>>()?)
        }
        "rasterize_grad" => call.run(diff::rasterize_grad, ()),
        "interpolate" => call.run(diff::interpolate, listed(4)?),
        "interpolate_grad" => call.run(diff::interpolate_grad, listed(6)?),
        "mipmaps" => call.run(diff::mipmaps, at(1)?.extract::<u32>()?),
        "texture" => call.run(diff::texture, sampling(5)?),
        "texture_grad" => call.run(diff::texture_grad, sampling(6)?),
        "topology" => call.run(diff::topology, ()),
        "antialias" => call.run(diff::antialias, ()),
        "antialias_grad" => call.run(diff::antialias_grad, at(6)?.extract::<f32>()?),
        "edges_grad" => call.run(diff::edges_grad, ()),
        _ => Err(PyValueError::new_err(format!("there is no operator {name}"))),
    }
}

impl Call<'_> {
    fn run<const I: usize, const O: usize, T: ?Sized>(
        &self,
        operator: Operator<I, O, T>,
        options: impl Borrow<T>,
    ) -> PyResult<()> {
        // These are freed when this returns. PyTorch reuses them only for later work on the stream.
        let mut temporaries = Vec::new();
        let inputs = arrays(&self.arguments, |tensor| packed(tensor, &mut temporaries))?;
        let outputs = arrays(&self.outputs, array)?;
        let (py, Place(gpu, seed, repeatable)) = (self.arguments[0].py(), &self.place);
        let host = seed.map_or(Processor::Cpu, Processor::Emulator);
        let processor = match gpu {
            Some((ordinal, _)) => open_gpu(py, *ordinal)?,
            None => &host,
        };
        let plan_with = |scratch_address| {
            let mut plan = processor.plan(*repeatable, scratch_address);
            operator(&mut plan, &inputs, &outputs, options.borrow()).or_raise().map(|()| plan)
        };
        let mut plan = plan_with(0)?;
        if plan.scratch_bytes() > 0 {
            let words = plan.scratch_bytes() / 4;
            let scratch = self.arguments[0].call_method1(intern!(py, "new_empty"), (words,))?;
            plan = plan_with(array(temporaries.push_mut(scratch))?.address)?;
        }
        // SAFETY: the package has checked the tensors, which this holds, and names their stream.
        let run = || unsafe { processor.run(&plan, gpu.map_or(0, |(_, stream)| stream)) };
        if gpu.is_some() { py.detach(run).or_raise() } else { work(py, run) }
    }
}

/// Each GPU is opened once, and keeps its kernels for the life of the process.
fn open_gpu(py: Python, ordinal: usize) -> PyResult<&'static Processor> {
    static OPEN: Mutex<BTreeMap<usize, &Unforked<Processor>>> = Mutex::new(BTreeMap::new());
    let open = || OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(gpu) = open().get(&ordinal) {
        return gpu.get();
    }
    let gpu = Unforked::new(work(py, || Processor::gpu(ordinal))?);
    open().entry(ordinal).or_insert_with(|| Box::leak(Box::new(gpu))).get()
}

fn array(tensor: &Object) -> PyResult<Array> {
    let py = tensor.py();
    let shape = tensor.getattr(intern!(py, "shape"))?;
    Ok(Array {
        address: tensor.call_method0(intern!(py, "data_ptr"))?.extract()?,
        shape: shape
            .cast::<PyTuple>()?
            .iter()
            .map(|size| size.extract())
            .collect::<Result<_, _>>()?,
        bytes: tensor.getattr(intern!(py, "nbytes"))?.extract()?,
    })
}

/// `tensor` if it is contiguous and aligned, or else a copy that is, which `copies` keeps.
fn packed<'py>(tensor: &Object<'py>, copies: &mut Vec<Object<'py>>) -> PyResult<Array> {
    if tensor.is_none() {
        return Ok(Array::default());
    }
    let given = array(tensor)?;
    let is_contiguous = tensor.call_method0(intern!(tensor.py(), "is_contiguous"))?.is_truthy()?;
    if is_contiguous && given.address.is_multiple_of(16) {
        return Ok(given);
    }
    let copy =
        tensor.call_method1("new_empty", (given.shape,))?.call_method1("copy_", (tensor,))?;
    array(copies.push_mut(copy))
}

/// The first `N` of `tensors`.
fn arrays<'py, const N: usize>(
    tensors: &[Object<'py>],
    convert: impl FnMut(&Object<'py>) -> PyResult<Array>,
) -> PyResult<[Array; N]> {
    let all = tensors.iter().take(N).map(convert).collect::<PyResult<Vec<_>>>()?;
    all.try_into().map_err(|_| PyValueError::new_err(format!("the operator takes {N} tensors")))
}
