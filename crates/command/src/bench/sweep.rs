//! `--sweep`: the same command line, once for each value of one more option.

use std::ffi::OsString;
use std::fmt;

use clap::parser::ValueSource;
use clap::{Arg, CommandFactory, FromArgMatches};
use rastrum::{Error, Renderer, Result};
use serde::Serialize;

use super::Args;
use super::plan::Plan;
use super::report::{Report, VERSION};
use super::rows::Labelled;
use crate::chart::Chart;
use crate::console::{self, as_object};
use crate::options::idle::cuda_only;
use crate::options::usage_error;

const MAX_VALUES: usize = 64;
/// Options that say what to do with the figures, and cannot change them.
const NOT_SWEPT: [&str; 7] = ["sweep", "title", "baseline", "save-", "all-views", "json", "help"];

#[derive(Clone)]
pub struct Sweep {
    option: String,
    values: Vec<String>,
}

/// A report for each value.
#[derive(Serialize)]
pub struct Swept {
    version: u32,
    sweep: String,
    #[serde(serialize_with = "as_object")]
    values: Vec<(String, Report)>,
}

impl Sweep {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (option, values) = text.split_once('=').ok_or("write OPTION=A,B,C, as in msaa=1,4")?;
        let values: Vec<String> = values.split(',').map(|value| value.trim().into()).collect();
        if values.len() > MAX_VALUES {
            return Err(format!("a sweep has at most {MAX_VALUES} values"));
        }
        for (index, value) in values.iter().enumerate() {
            if value.is_empty() || values[..index].contains(value) {
                return Err("write each value once, with commas between".into());
            }
        }
        Ok(Self { option: option.trim().trim_start_matches('-').replace('_', "-"), values })
    }

    /// Checks every value before it times the first.
    pub fn run(&self, idle: &mut Vec<Renderer>) -> Result<Swept> {
        let option = self.find_option()?;
        let lines = self.values.iter().map(|value| self.args_with(&option, value));
        let lines: Vec<Args> = lines.collect::<Result<_>>()?;
        let plans: Vec<Plan> =
            lines.iter().map(|args| Plan::new(args, idle)).collect::<Result<_>>()?;
        if cuda_only().any(|name| name == *self.option) && !plans.iter().any(Plan::uses_cuda) {
            console::warn(format_args!("only the cuda back end heeds --{}", self.option));
        }
        let mut values = Vec::new();
        for (value, plan) in self.values.iter().zip(&plans) {
            console::note(format_args!("{}={value}", self.option));
            values.push((value.clone(), plan.run()?));
        }
        Ok(Swept { version: VERSION, sweep: self.option.clone(), values })
    }

    fn find_option(&self) -> Result<Arg> {
        let command = <Args as clap::Args>::augment_args(clap::Command::new("bench"));
        let can_change = |name: &&str| !NOT_SWEPT.iter().any(|other| name.starts_with(other));
        let options = || {
            command
                .get_arguments()
                .filter_map(|arg| Some((arg.get_long().filter(can_change)?, arg)))
        };
        let found = options().find(|(name, _)| *name == self.option);
        found.map(|(_, arg)| arg.clone()).ok_or_else(|| {
            let names = options().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
            Error::Invalid(format!("cannot sweep {:?}: use one of {names}", self.option))
        })
    }

    /// This process's command line, with `option` set to `value`.
    fn args_with(&self, option: &Arg, value: &str) -> Result<Args> {
        let name = &self.option;
        let word = match (option.get_action().takes_values(), value) {
            (true, _) => Some(format!("--{name}={value}")),
            (false, "on" | "true" | "1") => Some(format!("--{name}")),
            (false, "off" | "false" | "0") => None,
            _ => {
                return Err(Error::Invalid(format!(
                    "sweep --{name} with off and on, not {value:?}"
                )));
            }
        };
        let mut line = crate::Invocation::current().line();
        // Of these there may be one for each uniform or stage.
        let may_repeat = matches!(name.as_str(), "uniform" | "stage");
        let is_given = |line: &[OsString]| {
            let matches = crate::Cli::command().ignore_errors(true).get_matches_from(line);
            let source = matches
                .subcommand()
                .and_then(|(_, own)| own.value_source(option.get_id().as_str()));
            source == Some(ValueSource::CommandLine)
        };
        if !may_repeat && is_given(&line) {
            return Err(Error::Invalid(format!("--{name} is swept, so it cannot also be given")));
        }
        let end = line.iter().position(|word| word == "--").unwrap_or(line.len());
        line.splice(end..end, word.map(OsString::from));
        let matches = crate::Cli::command().try_get_matches_from(line);
        let args = matches.and_then(|matches| {
            Args::from_arg_matches(matches.subcommand().map_or(&matches, |(_, own)| own))
        });
        args.map_err(|misuse| usage_error(&misuse))
    }
}

impl Swept {
    pub fn reports(&self) -> Vec<Labelled<'_>> {
        self.values.iter().map(|(value, report)| (Some((&*self.sweep, &**value)), report)).collect()
    }

    /// A panel for each workload, and a line for each back end and pipeline.
    pub fn chart(&self) -> Chart {
        let mut devices: Vec<&str> = Vec::new();
        for run in self.values.iter().flat_map(|(_, report)| report.runs()) {
            devices.extend((!devices.contains(&&*run.device)).then_some(&*run.device));
        }
        let title = format!("Frame time by {}", self.sweep);
        let mut chart = Chart::new(devices.join(", "), &self.sweep, "ms").titled(Some(title));
        for (value, report) in &self.values {
            for run in report.runs() {
                for (name, measured) in &run.workloads {
                    let spread = [measured.min_ms, measured.max_ms];
                    chart.add_with_spread((name, run.label(), value), measured.ms, Some(spread));
                }
            }
        }
        chart
    }
}

impl fmt::Display for Swept {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.chart().fmt(formatter)?;
        for (value, report) in &self.values {
            for (name, reason) in report.runs().flat_map(|run| &run.failures) {
                let line = format_args!("{name} failed with {}={value}: {reason}", self.sweep);
                writeln!(formatter, "{}", console::one_line(line))?;
            }
        }
        Ok(())
    }
}
