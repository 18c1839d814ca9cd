//! `--report`: the findings of one run as an HTML page.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use rastrum::unstable::image::{Comparison, Entry, Picture, Plate, Report, check_path};
use rastrum::{Renderer, Result};

use super::Limits;
use super::finding::Finding;

/// The HTML report, which costs nothing unless it is asked for.
pub struct Page(Option<(PathBuf, Report)>);

impl Page {
    pub fn new(path: Option<&Path>, title: &str) -> Result<Self> {
        path.iter().try_for_each(check_path)?;
        let mut page = Self(path.map(|path| (path.into(), Report::new(title))));
        let arguments =
            crate::Invocation::current().arguments.iter().map(|word| word.display().to_string());
        let arguments: Vec<String> = arguments.collect();
        let line = shlex::try_join(arguments.iter().map(String::as_str)).unwrap_or_default();
        page.fact("Command", format!("rastrum {line}"));
        page.fact("Version", env!("CARGO_PKG_VERSION"));
        Ok(page)
    }

    /// Names the devices that draw the pictures.
    pub fn name_devices(&mut self, renderers: &[Renderer]) {
        for device in renderers.iter().map(Renderer::device) {
            self.fact(device.backend.name(), device.name);
        }
    }

    fn fact(&mut self, label: &str, value: impl Display) {
        if let Some((_, report)) = &mut self.0 {
            report.fact(label, value);
        }
    }

    pub fn add(&mut self, entry: impl FnOnce() -> Result<Entry>) -> Result<()> {
        if let Some((_, report)) = &mut self.0 {
            report.add(entry()?);
        }
        Ok(())
    }

    /// Compares two labelled pictures and shows them.
    pub fn compare(
        &mut self,
        name: &str,
        pictures @ [(_, a), (_, b)]: [(&str, &Picture); 2],
        limits: &Limits,
    ) -> Result<(Finding, Option<Comparison>)> {
        let (finding, comparison) = Finding::of_pictures(name, [a, b], limits);
        self.show(&finding, pictures, comparison.as_ref())?;
        Ok((finding, comparison))
    }

    /// Shows the two labelled pictures of a finding.
    pub fn show(
        &mut self,
        finding: &Finding,
        pictures: [(&str, &Picture); 2],
        comparison: Option<&Comparison>,
    ) -> Result<()> {
        self.add(|| {
            let Some(comparison) = comparison else {
                return pictures
                    .into_iter()
                    .try_fold(finding.entry(), |entry, (label, picture)| {
                        Ok(entry.plate(&Plate::single(label, picture)?))
                    });
            };
            let plate = Plate::compared(pictures, comparison)?;
            Ok(match &finding.explanation {
                Some(explanation) => explanation.show(finding.entry(), plate),
                None => finding.entry().plate(&plate),
            })
        })
    }

    pub fn write(&self) -> Result<()> {
        self.0.iter().try_for_each(|(path, report)| report.write(path))
    }
}
