//! The one error type. Every message names the cause, in one line unless it is a compiler's.

use std::path::PathBuf;

/// The result of anything in Rastrum that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file's content is wrong, cut off or of an unknown format.
    #[error("{}: {reason}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The fault, with its line or byte offset where there is one.
        reason: String,
    },
    /// A scene, camera or setting makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// Something is larger than a stated limit.
    #[error("{what} is {value}, over the limit of {limit}")]
    Limit {
        /// The quantity, as a noun phrase.
        what: String,
        /// What was asked for.
        value: u64,
        /// The most that is allowed.
        limit: u64,
    },
    /// A back end cannot start on this machine.
    #[error("the {backend} back end is not available: {reason}")]
    Unavailable {
        /// The back end.
        backend: crate::BackendKind,
        /// What is missing, and how to mend it.
        reason: String,
    },
    /// A back end cannot do what the scene or settings ask.
    #[error("the {backend} back end does not support {what}")]
    Unsupported {
        /// The back end.
        backend: crate::BackendKind,
        /// The feature, as a noun phrase.
        what: String,
    },
    /// The device has too little free memory.
    #[error("out of memory: {bytes} more bytes are needed")]
    OutOfMemory {
        /// The size of the allocation that failed.
        bytes: u64,
    },
    /// Not even one image fits in the memory limits, or in what the device has free.
    #[error("{reason}")]
    Memory {
        /// A memory limit, in bytes, under which it would fit.
        needed: u64,
        /// What is needed, and what there is.
        reason: String,
    },
    /// A kernel faulted or never ended. Every later use of CUDA in this process fails alike.
    #[error("{0}; CUDA cannot be used again until the process restarts")]
    DeviceLost(String),
    /// CUDA code did not compile. The message is the compiler's, and has several lines.
    #[error("{0}")]
    Compile(String),
    /// A checked stage broke its contract.
    #[error("{0}")]
    Contract(String),
    /// The device or its driver failed.
    #[error("{0}")]
    Device(String),
}

impl Error {
    /// Fails with [`Error::Limit`] if `value` is over `limit`.
    #[doc(hidden)]
    pub fn check_limit(what: &str, value: u64, limit: u64) -> Result<()> {
        if value > limit {
            return Err(Error::Limit { what: what.to_owned(), value, limit });
        }
        Ok(())
    }
}

/// Refuses a file whose format is not the version that this release knows.
pub fn check_version(found: i64, known: u32) -> Result<(), String> {
    if found == i64::from(known) {
        return Ok(());
    }
    Err(format!("the format's version is {found}, but this release reads {known}"))
}

/// A size for people to read, in the form that `--memory-limit` takes.
pub fn megabytes(bytes: u64) -> String {
    match bytes {
        0..100_000 => format!("{bytes} B"),
        _ => format!("{} MB", (bytes / 100_000) as f64 / 10.0),
    }
}
