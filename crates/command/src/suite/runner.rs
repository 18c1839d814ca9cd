//! Runs the tests of a suite. A test that cannot run is recorded, and the others go on.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rastrum::unstable::image::{self, Format, Picture, Plate, write_atomically};
use rastrum::{Error, Missing, Output, Renderer, Result, SaveOptions};

use super::file::{Subject, Test};
use super::program::Program;
use crate::compare::finding::{Finding, Status};
use crate::compare::{Judge, Page};
use crate::console;
use crate::files::create_parent;
use crate::guard::{Places, check_distinct};
use crate::options::Shot;
use crate::render::{Save, all_paths, drawn, frame_settings};

/// What makes the pictures that are checked.
pub enum Source {
    Backend(Box<Renderer>),
    Program(Program),
}

impl Source {
    fn subject(&self) -> Subject {
        match self {
            Self::Backend(renderer) => Subject::Backend(renderer.device().backend),
            Self::Program(_) => Subject::Program,
        }
    }

    /// Each back end gets its own defaults, so its result does not depend on the others run.
    fn prepare(&mut self, test: &Test) -> Result<(Shot, Vec<Missing>)> {
        let Self::Backend(renderer) = self else {
            return test.options.shot.prepare(&test.scene, &[]);
        };
        let prepared = test.options.shot.prepare(&test.scene, std::slice::from_ref(renderer))?;
        renderer.set_scene(prepared.0.scene.clone())?;
        Ok(prepared)
    }

    /// The content of a file for each of the test's references. Both sides go through the file's
    /// format, so its rounding is no difference.
    fn draw(&mut self, test: &Test, shot: &Shot, view: usize) -> Result<Vec<Result<Vec<u8>>>> {
        let references = drawn(&test.references);
        match self {
            Self::Program(program) => {
                Ok(references.map(|reference| program.draw(test, shot, view, reference)).collect())
            }
            Self::Backend(renderer) => {
                let mut options = SaveOptions::default();
                options.depth_scale = test.options.depth_scale;
                let settings = frame_settings(&test.references, &shot.settings);
                shot.draw(renderer, view..view + 1, &settings)?;
                let encode = |(output, save): (Output, &Save)| {
                    let image = renderer.read(save.drawn_output(output, &settings), 0)?;
                    image::encode(Format::of(save.path(view))?, &image, output, &options)
                };
                Ok(references.map(encode).collect())
            }
        }
    }
}

/// One view of a test, as one source drew it.
struct View<'a> {
    test: &'a Test,
    subject: Subject,
    shot: &'a Shot,
    missing: &'a [Missing],
    number: usize,
    /// The source's triangle ids, if the test has a reference for them.
    ids: Option<Vec<u32>>,
}

pub struct Runner {
    pub page: Page,
    /// One for each source, output and view of each test.
    pub findings: Vec<Finding>,
    /// The references that were written.
    pub updated: Vec<String>,
    update: bool,
    allows_incomplete: bool,
    /// The references met so far. An update writes each from its first image alone.
    settled: HashSet<PathBuf>,
}

impl Runner {
    pub fn new(page: Page, update: bool, allows_incomplete: bool) -> Self {
        let (findings, updated, settled) = Default::default();
        Self { page, findings, updated, update, allows_incomplete, settled }
    }

    pub fn run(&mut self, test: &Test, sources: &mut [Source]) -> Result<()> {
        test.options.idle.iter().for_each(|it| console::warn(format_args!("{}: {it}", test.name)));
        for source in sources {
            let name = format!("{} on {}", test.name, source.subject());
            if test.skipped_on.contains(&source.subject()) {
                let finding = Finding::skipped(name);
                self.page.add(|| Ok(finding.entry().note("The test's skip-backends names it.")))?;
                self.findings.push(finding);
            } else if let Err(error) = self.run_on(source, test, &name) {
                self.record(Finding::error(name, error), None)?;
            }
        }
        Ok(())
    }

    fn run_on(&mut self, source: &mut Source, test: &Test, name: &str) -> Result<()> {
        let (subject, (shot, missing)) = (source.subject(), &source.prepare(test)?);
        let mut places = Places::default();
        check_distinct(all_paths(&test.references, shot.cameras.len())?, |path| places.of(path))?;
        for number in 0..shot.cameras.len() {
            let files = source.draw(test, shot, number)?;
            let ids = (test.references.iter().zip(&files))
                .filter(|(reference, _)| reference.is(Output::Triangle))
                .find_map(|(_, bytes)| image::decode(bytes.as_ref().ok()?).ok()?.ids());
            let view = View { test, subject, shot, missing, number, ids };
            let which =
                if shot.cameras.len() > 1 { format!(", view {number}") } else { String::new() };
            for (reference, bytes) in drawn(&test.references).zip(files) {
                let name = format!("{name}: {}{which}", reference.0);
                if let Err(error) = bytes.and_then(|it| self.check(&name, &it, reference, &view)) {
                    self.record(Finding::error(name, error), None)?;
                }
            }
        }
        Ok(())
    }

    fn check(
        &mut self,
        name: &str,
        bytes: &[u8],
        (output, save): (Output, &Save),
        view: &View,
    ) -> Result<()> {
        let rendered = image::decode(bytes)
            .map_err(|fault| Error::Invalid(format!("the picture cannot be read: {fault}")))?;
        let path = save.path(view.number);
        if self.update
            && self.settled.insert(Places::default().of(&path))
            && !image::read(&path).is_ok_and(|reference| reference == rendered)
        {
            let lack = view.missing.iter().find(|it| it.spoils(output, &view.shot.settings));
            if let Some(lack) = lack.filter(|_| !self.allows_incomplete) {
                let fault = format!(
                    "{} is not written, because the scene lacks the {lack}; --allow-incomplete \
                     accepts that",
                    path.display()
                );
                return self.record(Finding::error(name, fault), Some(&rendered));
            }
            self.write_reference(&path, bytes)?;
        }
        match image::read(&path) {
            Err(Error::Read { cause, .. }) if cause.kind() == ErrorKind::NotFound => {
                let fault =
                    format!("the reference {} is missing; --update writes it", path.display());
                self.record(Finding::failed(name, fault), Some(&rendered))
            }
            reference => self.compare(name, [&reference?, &rendered], output, view),
        }
    }

    fn write_reference(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        create_parent(path)?;
        write_atomically(path, bytes)?;
        self.updated.push(path.display().to_string());
        Ok(())
    }

    fn compare(
        &mut self,
        name: &str,
        pair: [&Picture; 2],
        output: Output,
        view: &View,
    ) -> Result<()> {
        let limits = view.test.limits(view.subject, output);
        let (mut finding, comparison) = Finding::of_pictures(name, pair, &limits);
        let is_of_interest = finding.status == Status::Failed || view.subject == Subject::Program;
        if let Some(comparison) = comparison.as_ref().filter(|it| it.figures.differing_pixels > 0)
            && is_of_interest
            && let Some(mut judge) = Judge::new(view.shot, view.number)?
        {
            finding.explanation = judge.explain(output, (pair, comparison), view.ids.as_deref())?;
        }
        let pictures = [("reference", pair[0]), ("rendered", pair[1])];
        self.page.show(&finding, pictures, comparison.as_ref())?;
        self.findings.push(finding);
        Ok(())
    }

    fn record(&mut self, finding: Finding, rendered: Option<&Picture>) -> Result<()> {
        self.page.add(|| match rendered {
            Some(picture) => Ok(finding.entry().plate(&Plate::single("rendered", picture)?)),
            None => Ok(finding.entry()),
        })?;
        self.findings.push(finding);
        Ok(())
    }
}
