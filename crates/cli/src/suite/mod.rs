//! `rastrum test`: renders the scenes of a suite and checks them against reference images.

mod file;
mod junit;
mod runner;

use std::path::PathBuf;

use rastrum::unstable::image::{check_path, write_atomically};
use rastrum::{Error, Result};
use serde_json::json;

use crate::Outcome;
use crate::compare::finding::{Page, outcome, tally};
use crate::console::Console;
use crate::files::check_spared;
use crate::options::{BackendChoice, DeviceArgs, announce};
use crate::table::Table;
use file::{Suite, Test};
use runner::Runner;

#[derive(clap::Args)]
pub struct Args {
    /// A TOML file of scenes, settings, references and tolerances
    suite: PathBuf,
    /// The back ends to check; repeat it or use commas [default: the suite's, else auto]
    #[arg(long, value_delimiter = ',', value_parser = BackendChoice::parser())]
    backend: Vec<BackendChoice>,
    /// Run only this test; repeatable
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Write the first back end's images as the references
    #[arg(long)]
    update: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write one self-contained page with the pictures and figures
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: &Args, console: Console) -> Result<Outcome> {
    let suite = Suite::read(&args.suite)?;
    let tests = args.select(&suite)?;
    let title = args.suite.display().to_string();
    args.junit.iter().try_for_each(check_path)?;
    check_spared([&args.suite], [&args.junit, &args.report])?;
    let mut runner = Runner::new(Page::new(args.report.as_deref(), &title)?, args.update);
    let backends = args.backends(&suite);
    let mut renderers = args.device.open_each(&backends)?;
    backends.iter().zip(&renderers).for_each(|(&choice, renderer)| announce(choice, renderer));

    tests.into_iter().try_for_each(|test| runner.run(test, &mut renderers))?;

    let Runner { page, findings, updated, .. } = runner;
    page.write()?;
    if let Some(path) = &args.junit {
        write_atomically(path, junit::xml(&title, &findings))?;
    }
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

    fn backends(&self, suite: &Suite) -> Vec<BackendChoice> {
        match (&self.backend[..], &suite.backends[..]) {
            ([], []) => vec![BackendChoice(None)],
            ([], named) => named.iter().map(|&backend| BackendChoice(Some(backend))).collect(),
            (given, _) => given.into(),
        }
    }
}
