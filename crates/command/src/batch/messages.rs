//! What the supervisor and its worker tell each other, as a line of JSON each.

use std::ffi::OsString;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

/// The worker's first line of input.
#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub lanes: usize,
    pub renderers: usize,
    /// Whether memory that one asset frees is kept for the next, rather than given back.
    pub keeps_memory: bool,
    /// What `auto` chose for the first worker, so that a job never changes its back end.
    pub backend: Option<String>,
    /// The folder in which to make the assets' folders, until they are whole.
    pub drafts: OsString,
}

/// Each further line.
#[derive(Serialize, Deserialize)]
pub struct Task {
    pub index: usize,
    pub path: OsString,
    pub name: String,
    /// As `Asset::known_as`.
    pub known_as: Option<String>,
}

/// A line of the worker's output.
#[derive(Serialize, Deserialize)]
pub enum Report {
    Ready {
        backend: String,
        device: String,
        /// A hash of the settings, with the content of the files that they name.
        settings: String,
    },
    /// The asset is alive, and has this many views by now.
    Progress {
        index: usize,
        views: usize,
    },
    Finished {
        index: usize,
        verdict: Verdict,
    },
    /// The worker cannot go on, but another might.
    Fault(Fault),
    /// No worker could go on.
    Fatal(String),
    /// Likewise, with the lines of a compiler's.
    Uncompiled(String),
    /// Likewise, because an asset shows the command line to be at fault.
    Refused(String),
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Verdict {
    Done {
        #[serde(flatten)]
        remarks: Remarks,
        ms: Times,
        device_bytes: u64,
    },
    Skipped(Remarks),
    /// It was not rendered, because an output needs files that it lacks.
    Incomplete {
        missing: Vec<String>,
        warnings: Vec<String>,
    },
    Failed {
        error: String,
    },
    /// It was in flight at a fault. Another verdict will follow.
    Retried {
        error: String,
    },
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Remarks {
    pub views: usize,
    pub empty_views: Vec<usize>,
    pub warnings: Vec<String>,
    /// The files that `--allow-incomplete` has done without.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

/// An asset's milliseconds on the clock. `device` is the part of `draw` that the device timed.
#[derive(Serialize, Deserialize)]
pub struct Times {
    pub load: f64,
    /// For a renderer to become free.
    pub wait: f64,
    pub draw: f64,
    pub device: f64,
    pub read: f64,
    pub save: f64,
}

/// Why a worker ended early.
#[derive(Serialize, Deserialize)]
pub struct Fault {
    pub reason: String,
    /// Whether fewer lanes would have helped.
    pub is_shortage: bool,
}

impl Fault {
    pub fn new(reason: impl ToString) -> Self {
        Self { reason: reason.to_string(), is_shortage: false }
    }

    pub fn shortage(reason: impl ToString) -> Self {
        Self { is_shortage: true, ..Self::new(reason) }
    }
}

/// Writes the whole line with one call.
pub fn send(mut sink: impl Write, message: &impl Serialize) -> io::Result<()> {
    sink.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}
