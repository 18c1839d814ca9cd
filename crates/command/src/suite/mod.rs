//! `rastrum test`: renders the scenes of a suite and checks them against reference images.

mod file;
mod process;
mod program;
mod runner;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use rastrum::unstable::image::check_path;
use rastrum::{Error, Result};
use serde_json::json;

use crate::Outcome;
use crate::compare::finding::{outcome, tally};
use crate::compare::{Page, junit};
use crate::console::Console;
use crate::guard::{Guard, Places};
use crate::options::{BackendChoice, DeviceArgs, announce, idle, values};
use crate::table::Table;
use file::{Suite, Test};
use program::Program;
use runner::{Runner, Source};

#[derive(clap::Args)]
pub struct Args {
    /// A TOML file of scenes, settings, references and tolerances
    suite: PathBuf,
    /// The back ends to check; repeat it or use commas [default: the suite's, else auto; none
    /// beside a program]
    #[arg(long, value_delimiter = ',', value_parser = BackendChoice::parser())]
    backend: Vec<BackendChoice>,
    /// Run only this test; repeatable
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Write the first back end's images as the references
    #[arg(long)]
    update: bool,
    /// Write a reference even if a texture or material library that it shows is missing
    #[arg(long, requires = "update")]
    allow_incomplete: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write one self-contained page with the pictures and figures
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// How long the program may take for one picture
    #[arg(long, value_name = "SECONDS", default_value = "60", requires = "program")]
    #[arg(value_parser = values::seconds)]
    time_limit: Duration,
    /// Another renderer to check, with its arguments. It must write {image}, and may be given
    /// {scene}, {camera}, {output}, {width} and {height}
    #[arg(last = true)]
    program: Vec<OsString>,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: &Args, console: Console) -> Result<Outcome> {
    let suite = Suite::read(&args.suite)?;
    let tests = args.select(&suite)?;
    let title = args.suite.display().to_string();
    args.junit.iter().try_for_each(check_path)?;
    args.check_files(&suite, &tests)?;
    let page = Page::new(args.report.as_deref(), &title)?;
    let mut runner = Runner::new(page, args.update, args.allow_incomplete);
    let backends = args.backends(&suite);
    idle::refuse(&backends)?;
    let renderers = args.device.open_each(&backends)?;
    backends.iter().zip(&renderers).for_each(|(&choice, renderer)| announce(choice, renderer));
    runner.page.name_devices(&renderers);

    let program = Program::new(&args.program, args.time_limit)?.map(Source::Program);
    let mut sources: Vec<Source> =
        renderers.into_iter().map(Box::new).map(Source::Backend).chain(program).collect();

    tests.into_iter().try_for_each(|test| runner.run(test, &mut sources))?;

    let Runner { page, findings, updated, .. } = runner;
    page.write()?;
    junit::write(args.junit.as_deref(), &title, &findings)?;
    let mut table = Table::new(3);
    findings.iter().for_each(|finding| table.row(finding.row()));
    updated.iter().for_each(|path| table.row(["wrote", path]));
    let status = findings.iter().map(|finding| finding.status).max();
    let summary = json!({"status": status, "tests": findings, "updated": updated});
    console.result(&summary, format!("{table}{}", tally(&findings)))?;
    outcome(&findings)
}

impl Args {
    fn select<'a>(&self, suite: &'a Suite) -> Result<Vec<&'a Test>> {
        let exists = |name: &String| suite.tests.iter().any(|test| test.name == *name);
        if let Some(name) = self.only.iter().find(|name| !exists(name)) {
            let reason = format!("there is no test named {name:?}");
            return Err(Error::File { path: self.suite.clone(), reason });
        }
        let wanted = |test: &&Test| self.only.is_empty() || self.only.contains(&test.name);
        Ok(suite.tests.iter().filter(wanted).collect())
    }

    /// What a test that is not `chosen` needs is spared too.
    fn check_files(&self, suite: &Suite, chosen: &[&Test]) -> Result<()> {
        // Tests may share a reference.
        let (mut places, mut seen) = (Places::default(), HashSet::new());
        let mut is_new = |path: &PathBuf| seen.insert(places.of(path));
        let updated = chosen.iter().filter(|_| self.update).flat_map(|test| test.reference_files());
        let reports = self.junit.iter().chain(&self.report).cloned();
        let guard = Guard::new(updated.filter(&mut is_new).chain(reports))?;
        guard.spare(|| [&self.suite])?;
        guard.spare(|| suite.tests.iter().flat_map(Test::reference_files).filter(is_new))?;
        guard.spare(|| suite.tests.iter().flat_map(Test::inputs))
    }

    fn backends(&self, suite: &Suite) -> Vec<BackendChoice> {
        match (&self.backend[..], &suite.backends[..]) {
            ([], _) if !self.program.is_empty() => Vec::new(),
            ([], []) => vec![BackendChoice(None)],
            ([], named) => named.iter().map(|&backend| BackendChoice(Some(backend))).collect(),
            (given, _) => given.into(),
        }
    }
}
