//! How the command was started. Under Python, the process's own arguments and program are the
//! interpreter's, so the command asks here and never `std::env`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, io, iter};

/// What the command is to do, and how it starts another process of itself.
pub struct Invocation {
    /// The words after `rastrum`.
    pub arguments: Vec<OsString>,
    /// The interpreter and the script that stand for `rastrum`, unless it is a program of its own.
    pub script: Option<(PathBuf, PathBuf)>,
}

static CURRENT: OnceLock<Invocation> = OnceLock::new();

impl Invocation {
    /// That of a program which is nothing but the command.
    pub fn of_this_process() -> Self {
        Self { arguments: env::args_os().skip(1).collect(), script: None }
    }

    pub(crate) fn make_current(self) {
        assert!(CURRENT.set(self).is_ok(), "a process runs one command");
    }

    pub(crate) fn current() -> &'static Self {
        CURRENT.get_or_init(Self::of_this_process)
    }

    /// `rastrum` and the arguments.
    pub(crate) fn line(&self) -> Vec<OsString> {
        iter::once("rastrum".into()).chain(self.arguments.iter().cloned()).collect()
    }

    /// The program and the arguments that run the same command again.
    pub(crate) fn again(&self) -> io::Result<Vec<OsString>> {
        let start = match &self.script {
            Some((interpreter, script)) => vec![interpreter.into(), script.into()],
            None => vec![env::current_exe()?.into()],
        };
        Ok([start, self.arguments.clone()].concat())
    }
}
