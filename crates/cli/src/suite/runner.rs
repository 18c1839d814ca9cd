//! Runs the tests of a suite. A test that cannot run is recorded, and the others go on.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rastrum::unstable::image::{self, Format, Picture, Plate, write_atomically};
use rastrum::{Error, Missing, Renderer, Result, SaveOptions};

use super::file::Test;
use crate::compare::finding::Finding;
use crate::compare::{Limits, Page};
use crate::console;
use crate::files::create_parent;
use crate::guard::{Places, check_distinct};
use crate::options::Shot;
use crate::render::{all_paths, frame_settings};

pub struct Runner {
    pub page: Page,
    /// One for each back end, output and view of each test.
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

    pub fn run(&mut self, test: &Test, renderers: &mut [Renderer]) -> Result<()> {
        test.options.idle.iter().for_each(|it| console::warn(format_args!("{}: {it}", test.name)));
        for renderer in renderers {
            let backend = renderer.device().backend;
            let name = format!("{} on {backend}", test.name);
            if test.skip_backends.contains(&backend) {
                let finding = Finding::skipped(name);
                self.page.add(|| Ok(finding.entry().note("The test's skip-backends names it.")))?;
                self.findings.push(finding);
                continue;
            }
            // Each back end gets its own defaults, so its result does not depend on the others run.
            let shot = test.options.shot.prepare(&test.scene, std::slice::from_ref(renderer));
            let run = |(shot, missing): (_, Vec<_>)| {
                self.run_on(renderer, test, (&shot, &missing), &name)
            };
            if let Err(error) = shot.and_then(run) {
                let finding = Finding::error(name, error);
                self.page.add(|| Ok(finding.entry()))?;
                self.findings.push(finding);
            }
        }
        Ok(())
    }

    fn run_on(
        &mut self,
        renderer: &mut Renderer,
        test: &Test,
        (shot, missing): (&Shot, &[Missing]),
        name: &str,
    ) -> Result<()> {
        let files = all_paths(&test.references, shot.cameras.len())?;
        let mut places = Places::default();
        check_distinct(files, |path| places.of(path))?;
        renderer.set_scene(shot.scene.clone())?;
        let mut options = SaveOptions::default();
        options.depth_scale = test.options.depth_scale;
        let settings = frame_settings(&test.references, &shot.settings);
        for view in 0..shot.cameras.len() {
            shot.draw(renderer, view..view + 1, &settings)?;
            let which =
                if shot.cameras.len() > 1 { format!(", view {view}") } else { String::new() };
            for reference in &test.references {
                let (output, path) = (reference.output, reference.path(view));
                // Both sides go through the file's format, so its rounding is no difference.
                let image = renderer.read(reference.drawn_output(&settings), 0)?;
                let bytes = image::encode(Format::of(&path)?, &image, output, &options)?;
                let limits = test.limits(renderer.device().backend, output);
                let lack = missing.iter().find(|it| it.spoils(output, &shot.settings));
                self.check(&format!("{name}: {output}{which}"), (&bytes, lack), &path, &limits)?;
            }
        }
        Ok(())
    }

    /// The image in `bytes` may be spoilt by a `lack`.
    fn check(
        &mut self,
        name: &str,
        (bytes, lack): (&[u8], Option<&Missing>),
        path: &Path,
        limits: &Limits,
    ) -> Result<()> {
        let rendered = image::decode(bytes)?;
        let mut reference = image::read(path);
        if self.update
            && self.settled.insert(Places::default().of(path))
            && !is_same(&reference, &rendered)
        {
            if let Some(lack) = lack.filter(|_| !self.allows_incomplete) {
                let fault = format!(
                    "{} is not written, because the scene lacks the {lack}; --allow-incomplete \
                     accepts that",
                    path.display()
                );
                let finding = Finding::error(name, fault);
                self.page
                    .add(|| Ok(finding.entry().plate(&Plate::single("rendered", &rendered)?)))?;
                self.findings.push(finding);
                return Ok(());
            }
            create_parent(path)?;
            write_atomically(path, bytes)?;
            self.updated.push(path.display().to_string());
            reference = image::read(path);
        }
        let finding = match reference {
            Err(Error::Read { cause, .. }) if cause.kind() == ErrorKind::NotFound => {
                let fault =
                    format!("the reference {} is missing; --update writes it", path.display());
                let finding = Finding::failed(name, fault);
                self.page
                    .add(|| Ok(finding.entry().plate(&Plate::single("rendered", &rendered)?)))?;
                finding
            }
            reference => {
                let pictures = [("reference", &reference?), ("rendered", &rendered)];
                self.page.compare(name, pictures, limits)?.0
            }
        };
        self.findings.push(finding);
        Ok(())
    }
}

fn is_same(reference: &Result<Picture>, rendered: &Picture) -> bool {
    reference.as_ref().is_ok_and(|reference| reference == rendered)
}
