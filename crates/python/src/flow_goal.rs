//! A Ray job's `flow_to`, which is the command's `--flow-to`. It crosses as that option's text.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rastrum::unstable::FlowGoal;

fn parse(text: &str) -> PyResult<FlowGoal> {
    text.parse().map_err(|fault| PyValueError::new_err(format!("flow_to is {text:?}: {fault}")))
}

/// The goal that is `given` or else the default, and whether that is a time. Fails if a job of so
/// many `cameras` and `frames` has no such second state.
#[pyfunction]
pub fn flow_goal(given: Option<&str>, cameras: usize, frames: usize) -> PyResult<(String, bool)> {
    Err(PyValueError::new_err(match given.map_or(Ok(FlowGoal::usual(frames)), parse)? {
        FlowGoal::Frame(_) if frames < 2 => "flow to another frame needs two times or more",
        FlowGoal::View(_) if cameras < 2 => {
            "flow needs a second state: give several times or views, or seconds as flow_to"
        }
        goal => return Ok((goal.to_string(), matches!(goal, FlowGoal::Time(_)))),
    }))
}

/// The second camera and time of each of `views`, which are among `cameras`, at one `frame`.
#[pyfunction]
pub fn second_states(
    goal: &str,
    views: Vec<usize>,
    cameras: usize,
    frame: usize,
    times: Vec<f64>,
) -> PyResult<Vec<(usize, Option<f64>)>> {
    let goal = parse(goal)?;
    Ok(views.into_iter().map(|view| goal.second_state((view, cameras), (frame, &times))).collect())
}
