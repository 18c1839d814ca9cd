//! The suite file. Keys that it does not define are the options of `render`, read by their parser.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, FromArgMatches, Parser};
use rastrum::unstable::check_version;
use rastrum::{BackendKind, Error, Output, Result, Settings};
use serde::Deserialize;
use toml::{Spanned, Table, Value};

use crate::compare::Limits;
use crate::files::read_text;
use crate::options::{ShotArgs, idle, usage_error};
use crate::render::{Save, all_paths};

const VERSION: u32 = 1;

/// What is wrong, without the file's name.
type Fault = String;

/// What a test is run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Backend(BackendKind),
    /// The command line's. A suite can speak of it, but cannot say what it is.
    Program,
}

impl Subject {
    fn parse(name: &str) -> Result<Self, Fault> {
        match name {
            "program" => Ok(Self::Program),
            _ => name.parse().map(Self::Backend).map_err(describe),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if let Self::Backend(kind) = self { kind.name() } else { "program" })
    }
}

/// By subject, or for any with `None`, and by output.
type Tolerances = BTreeMap<(Option<Subject>, Output), Limits>;

pub struct Suite {
    /// The back ends that are used unless the command names others.
    pub backends: Vec<BackendKind>,
    pub tests: Vec<Test>,
}

pub struct Test {
    pub name: String,
    pub scene: PathBuf,
    pub options: Options,
    /// The options as the file has them.
    pub option_keys: Table,
    pub references: Vec<Save>,
    pub skipped_on: Vec<Subject>,
    tolerances: Tolerances,
}

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
pub struct Options {
    #[arg(long)]
    pub depth_scale: Option<f64>,
    #[command(flatten)]
    pub shot: ShotArgs,
    /// Names a key that has no effect. It is no error, as it may come from `[defaults]`.
    #[arg(skip)]
    pub idle: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SuiteText {
    #[allow(dead_code, reason = "`Versioned` reads it first")]
    version: Option<u32>,
    #[serde(default)]
    backends: Vec<String>,
    #[serde(default)]
    defaults: Table,
    #[serde(default)]
    test: Vec<Spanned<Table>>,
}

/// Read alone, so that a later format is refused for its version and not for its new keys.
#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

#[derive(Deserialize)]
struct TestText {
    name: String,
    scene: PathBuf,
    reference: BTreeMap<String, String>,
    #[serde(default)]
    tolerance: Table,
    #[serde(default, rename = "skip-backends")]
    skip_backends: Vec<String>,
    #[serde(flatten)]
    options: Table,
}

impl Suite {
    pub fn read(path: &Path) -> Result<Self> {
        let folder = path.parent().unwrap_or(Path::new(""));
        Self::parse(&read_text(path)?, folder)
            .map_err(|reason| Error::File { path: path.into(), reason })
    }

    fn parse(text: &str, folder: &Path) -> Result<Self, Fault> {
        let line =
            |offset: usize| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        let located = |fault: toml::de::Error| match fault.span() {
            Some(span) => format!("line {}: {}", line(span.start), fault.message()),
            None => fault.message().into(),
        };
        let Versioned { version } = toml::from_str(text).map_err(located)?;
        version.map_or(Ok(()), |found| check_version(found.into(), VERSION))?;
        let suite: SuiteText = toml::from_str(text).map_err(located)?;
        let (mut tests, mut names) = (Vec::new(), HashSet::new());
        for keys in suite.test {
            let start = keys.span().start;
            let at_test = |fault| format!("the test at line {}: {fault}", line(start));
            let test =
                Test::new(overlay(&suite.defaults, keys.into_inner()), folder).map_err(at_test)?;
            if !names.insert(test.name.clone()) {
                return Err(at_test(format!("an earlier test is also named {:?}", test.name)));
            }
            tests.push(test);
        }
        if tests.is_empty() {
            return Err("the suite has no [[test]]".into());
        }
        Ok(Self { backends: parse_backends(&suite.backends)?, tests })
    }
}

impl Test {
    pub fn limits(&self, subject: Subject, output: Output) -> Limits {
        let find = |subject| self.tolerances.get(&(subject, output)).copied();
        find(Some(subject)).or_else(|| find(None)).unwrap_or_default()
    }

    /// The files of its references. There are none if its options are at fault, as running it says.
    pub fn reference_files(&self) -> Vec<PathBuf> {
        let ShotArgs { camera, look, .. } = &self.options.shot;
        let size = look.size.unwrap_or(Settings::default().size);
        let views = camera
            .file_views_and_warnings()
            .and_then(|(views, _)| camera.view_count(views.as_deref(), size));
        views.and_then(|views| all_paths(&self.references, views)).into_iter().flatten().collect()
    }

    /// Its scene, cameras and code, with the files that they name.
    pub fn inputs(&self) -> Vec<PathBuf> {
        [self.options.shot.scene.files(&self.scene), self.options.shot.files()].concat()
    }

    fn new(keys: Table, folder: &Path) -> Result<Self, Fault> {
        let TestText { name, scene, reference, tolerance, skip_backends, options } =
            typed(Value::Table(keys))?;
        if name.trim().is_empty() {
            return Err("its `name` is empty".into());
        }
        if reference.is_empty() {
            return Err("`reference` names no output".into());
        }
        let references = reference.iter().map(|(output, path)| {
            let path = folder.join(path.replace("{name}", &name));
            Ok(Save::new(output.parse().map_err(describe)?, path))
        });
        Ok(Self {
            references: references.collect::<Result<_, Fault>>()?,
            scene: folder.join(scene),
            skipped_on: skip_backends
                .iter()
                .map(|it| Subject::parse(it))
                .collect::<Result<_, _>>()?,
            options: parse_options(&options, folder)?,
            option_keys: options,
            tolerances: parse_tolerances(tolerance)?,
            name,
        })
    }
}

/// `keys` over `defaults`. Tables are merged key by key, and `false` takes a default back.
fn overlay(defaults: &Table, keys: Table) -> Table {
    let mut merged = defaults.clone();
    for (key, value) in keys {
        let value = match (merged.get(&key), value) {
            (Some(Value::Table(under)), Value::Table(over)) => Value::Table(overlay(under, over)),
            // The scene's file may ask for a ground too, so that `false` must reach the options.
            (_, Value::Boolean(false)) if key != "ground" => {
                merged.remove(&key);
                continue;
            }
            (_, value) => value,
        };
        merged.insert(key, value);
    }
    merged
}

fn parse_backends(names: &[String]) -> Result<Vec<BackendKind>, Fault> {
    names.iter().map(|name| name.parse().map_err(describe)).collect()
}

fn parse_options(keys: &Table, folder: &Path) -> Result<Options, Fault> {
    let arguments = keys.iter().flat_map(|(key, value)| {
        let option = format!("--{}", key.replace('_', "-"));
        let text = |value: &Value| match (key.as_str(), value) {
            ("cameras" | "environment" | "shader" | "stage", Value::String(path)) => {
                folder.join(path).display().to_string()
            }
            _ => argument(value, key == "size"),
        };
        match value {
            Value::Boolean(false) if key == "ground" => vec![option + "=off"],
            Value::Boolean(given) => Vec::from_iter(given.then_some(option)),
            Value::Table(named) => named
                .iter()
                .map(|(name, value)| format!("{option}={name}={}", text(value)))
                .collect(),
            value => vec![format!("{option}={}", text(value))],
        }
    });
    let options = Options::command().try_get_matches_from(arguments).and_then(|matches| {
        Ok(Options { idle: idle::in_suite(&matches), ..Options::from_arg_matches(&matches)? })
    });
    options.map_err(|misuse| describe(usage_error(&misuse)))
}

fn argument(value: &Value, is_size: bool) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(|item| argument(item, false)).collect();
            items.join(if is_size { "x" } else { "," })
        }
        other => other.to_string(),
    }
}

fn parse_tolerances(keys: Table) -> Result<Tolerances, Fault> {
    let mut tolerances = BTreeMap::new();
    for (key, value) in keys {
        let subject = Subject::parse(&key).ok();
        let by_output =
            if subject.is_some() { typed(value)? } else { Table::from_iter([(key, value)]) };
        for (output, limits) in by_output {
            let output = output.parse().map_err(|error| format!("`tolerance`: {error}"))?;
            tolerances.insert((subject, output), typed(limits)?);
        }
    }
    Ok(tolerances)
}

fn typed<T: serde::de::DeserializeOwned>(value: Value) -> Result<T, Fault> {
    value.try_into().map_err(|fault: toml::de::Error| fault.to_string().trim().replace('\n', " "))
}

fn describe(error: Error) -> Fault {
    error.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SUITE: &str = r#"
        [defaults]
        size = [64, 48]
        reference.color = "good/{name}.png"
        tolerance.color = { max-differing = 5 }

        [[test]]
        name = "one"
        scene = "a.obj"
        eye = [-1, 2.5, 3]
        no-materials = true
        tolerance.wgpu.color = { max-differing = 9 }
    "#;

    fn parse(text: &str) -> Result<Suite, Fault> {
        Suite::parse(text, Path::new("here"))
    }

    #[test]
    fn keys_are_options_over_defaults() {
        let test = parse(SUITE).unwrap().tests.remove(0);
        let flags = ["--size", "64x48", "--eye", "-1,2.5,3", "--no-materials"];
        assert_eq!(test.options.shot, Options::parse_from(flags).shot);
        assert_eq!(test.references, [Save::new(Output::Color, "here/good/one.png".into())]);
        let allowed =
            |backend, output| test.limits(Subject::Backend(backend), output).max_differing;
        assert_eq!(allowed(BackendKind::Cpu, Output::Color), Some(5));
        assert_eq!(allowed(BackendKind::Wgpu, Output::Color), Some(9));
        assert_eq!(allowed(BackendKind::Wgpu, Output::Triangle), None);
    }

    #[test]
    fn code_is_found_beside_the_suite() {
        let keys = "shader = 's.cu'\nstage.bin = 'b.cu'\nuniform = { a = 1, b = [2, 3] }";
        let test = parse(&SUITE.replace("no-materials = true", keys)).unwrap().tests.remove(0);
        let flags = "--size 64x48 --eye -1,2.5,3 --shader here/s.cu --stage bin=here/b.cu \
                     --uniform a=1 --uniform b=2,3";
        assert_eq!(test.options.shot, Options::parse_from(flags.split(' ')).shot);
    }

    #[test]
    fn faults_are_named_with_their_line() {
        for (old, new, fault) in [
            ("eye =", "eyes =", "line 7: unexpected argument '--eyes'"),
            ("2.5, 3]", "2.5]", "line 7: invalid value '-1,2.5'"),
            ("\"a.obj\"", "a.obj", "line 9: "),
            ("\"one\"", "\"\"", "line 7: its `name` is empty"),
            ("scene =", "# ", "missing field `scene`"),
            ("max-differing = 9", "differing = 9", "unknown field `differing`"),
            ("reference.color", "reference.colour", "unknown output \"colour\""),
            ("[defaults]", "version = 2\nnew = 1\n[defaults]", "version is 2"),
        ] {
            let message = parse(&SUITE.replace(old, new)).err().unwrap();
            assert!(message.contains(fault), "{message}");
        }
    }
}
