//! A test runner whose tests can find out, as they run, that they must be skipped.

use std::fmt::Display;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Trial};

use crate::{Need, Target};

/// How a test, or a step of one, ended. A panic fails a test too.
pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a test did not pass. `?` turns any error into a failure.
#[derive(Clone, Debug)]
pub enum Stop {
    /// This machine lacks something, for the given reason.
    Lacks(Need, String),
    /// The product is wrong.
    Failed(String),
}

impl<E: Display> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.to_string())
    }
}

impl Stop {
    /// Puts `context` before a failure's message.
    pub fn within(self, context: impl Display) -> Self {
        match self {
            Self::Failed(message) => Self::Failed(format!("{context}: {message}")),
            lack => lack,
        }
    }
}

/// Fails the test with a formatted message unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::Stop::Failed(format!($($message)+))),
        }
    };
}

/// The tests of one binary.
#[derive(Default)]
pub struct Suite {
    prefix: String,
    trials: Vec<Trial>,
}

impl Suite {
    /// Lets `register` add tests whose names begin with `name::`.
    pub fn group(&mut self, name: &str, register: impl FnOnce(&mut Self)) {
        let outer_length = self.prefix.len();
        self.prefix += &format!("{name}::");
        register(self);
        self.prefix.truncate(outer_length);
    }

    /// Like `group`, for heavy tests. They run only under `--ignored` or `--include-ignored`.
    pub fn group_on_request(&mut self, name: &str, register: impl FnOnce(&mut Self)) {
        let first = self.trials.len();
        self.group(name, register);
        let added = self.trials.split_off(first);
        self.trials.extend(added.into_iter().map(|trial| trial.with_ignored_flag(true)));
    }

    /// Adds one test.
    pub fn test(&mut self, name: &str, body: impl FnOnce() -> Outcome + Send + 'static) {
        let run = move || match body() {
            Ok(()) => Ok(Completion::Completed),
            Err(Stop::Failed(message)) => Err(message.into()),
            Err(Stop::Lacks(need, reason)) if need.is_required() => {
                Err(format!("this run requires {need}: {reason}").into())
            }
            Err(Stop::Lacks(need, reason)) => {
                Ok(Completion::ignored_with(format!("skipped, needs {need}: {reason}")))
            }
        };
        self.trials.push(Trial::ignorable_test(format!("{}{name}", self.prefix), run));
    }

    /// Adds the test `name::TARGET` for each of `targets`.
    pub fn test_on(
        &mut self,
        targets: impl IntoIterator<Item = Target>,
        name: &str,
        body: impl Fn(Target) -> Outcome + Clone + Send + 'static,
    ) {
        for target in targets {
            let body = body.clone();
            self.test(&format!("{name}::{target}"), move || body(target));
        }
    }

    /// Runs the tests that the command line selects.
    pub fn run(self) -> ExitCode {
        libtest_mimic::run(&Arguments::from_args(), self.trials).exit_code()
    }
}
