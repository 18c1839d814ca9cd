//! `--limits-for`: limits for the files of a folder whose paths match a pattern.

use std::path::Path;

use clap::Parser;
use glob::{MatchOptions, Pattern};

use super::Limits;
use crate::options::usage_error;

const FORM: &str = "write PATTERN:LIMIT=VALUE,..., such as '*.exr:max-error=0.001'";

#[derive(Clone)]
pub struct PatternLimits {
    pub pattern: Pattern,
    pub limits: Limits,
}

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Options {
    #[command(flatten)]
    limits: Limits,
}

impl PatternLimits {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (pattern, limits) = text.rsplit_once(':').ok_or(FORM)?;
        let options = limits.split(',').map(str::trim).filter(|limit| !limit.is_empty());
        let options = Options::try_parse_from(options.map(|limit| format!("--{limit}")));
        let Options { limits } = options.map_err(|misuse| usage_error(&misuse).to_string())?;
        Ok(Self { pattern: Pattern::new(pattern).map_err(|fault| fault.to_string())?, limits })
    }

    /// As in `.gitignore`, a pattern without a slash is for a file's name at any depth.
    pub fn matches(&self, file: &Path) -> bool {
        let name = file.file_name().filter(|_| !self.pattern.as_str().contains('/'));
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        self.pattern.matches_with(&name.unwrap_or(file.as_os_str()).to_string_lossy(), options)
    }
}

#[test]
fn a_slash_ties_a_pattern_to_the_folder() {
    let files = ["a.png", "x/a.png", "x/y/a.png", "x/a.exr"];
    for (pattern, expected) in [
        ("*.png", [true, true, true, false]),
        ("x/*", [false, true, false, true]),
        ("x/**/*.png", [false, true, true, false]),
    ] {
        let rule = PatternLimits::parse(&format!("{pattern}:max-differing=1")).unwrap();
        assert_eq!(files.map(|file| rule.matches(file.as_ref())), expected, "{pattern}");
    }
}
