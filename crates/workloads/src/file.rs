//! The workload file: a JSON object of workloads by name, with an optional `version`.

use std::collections::HashSet;
use std::fmt;

use rastrum_core::{Error, Result, check_version};
use serde::de::{Deserializer, Error as _, MapAccess, Visitor};

use crate::Workload;

const VERSION: u32 = 1;

/// The workloads of one file, in its order.
#[derive(Clone, Debug, PartialEq)]
pub struct Workloads(Vec<Workload>);

impl Workloads {
    /// The project's own workloads, from `bench/workloads.json`.
    pub fn builtin() -> Self {
        Self::parse(include_str!("workloads.json")).expect("a test parses it")
    }

    /// Checks the text of a workload file, or says what is wrong with it and where.
    pub fn parse(text: &str) -> Result<Self, String> {
        // Another version's workloads may not parse, and may come before the key.
        let root: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
        root["version"].as_i64().map_or(Ok(()), |found| check_version(found, VERSION))?;
        let mut json = serde_json::Deserializer::from_str(text);
        let workloads = json.deserialize_map(FileVisitor).and_then(|all| json.end().map(|()| all));
        workloads.map_err(|fault| fault.to_string())
    }

    /// Every workload.
    pub fn iter(&self) -> impl Iterator<Item = &Workload> {
        self.0.iter()
    }

    /// The workload called `name`.
    pub fn get(&self, name: &str) -> Result<&Workload> {
        self.iter().find(|workload| workload.name == name).ok_or_else(|| {
            let names: Vec<&str> = self.iter().map(|workload| workload.name.as_str()).collect();
            Error::Invalid(format!("unknown workload {name:?}: use one of {}", names.join(", ")))
        })
    }
}

/// Checks each entry as it is read, so that a fault comes with its line.
struct FileVisitor;

impl<'de> Visitor<'de> for FileVisitor {
    type Value = Workloads;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object of workloads by name")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Workloads, A::Error> {
        let mut workloads = Vec::new();
        let mut names = HashSet::new();
        while let Some(name) = entries.next_key::<String>()? {
            if !names.insert(name.clone()) {
                return Err(A::Error::custom(format!("{name:?} is defined twice")));
            }
            if name == "version" {
                entries.next_value::<u32>()?;
                continue;
            }
            let workload = Workload { name, ..entries.next_value()? };
            let named = |error| A::Error::custom(format!("workload {:?}: {error}", workload.name));
            workload.validate().map_err(named)?;
            workloads.push(workload);
        }
        if workloads.is_empty() {
            return Err(A::Error::custom("the file holds no workloads"));
        }
        Ok(Workloads(workloads))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAT: &str = r#"{"mesh": {"quads": 2, "height": 0}, "size": [8, 8],
        "eye": [0, 1, 1], "target": [0, 0, 0], "yfov": 40, "near": 0.1, "far": 10}"#;

    fn parse(text: &str) -> Result<Workloads, String> {
        Workloads::parse(&text.replace("FLAT", FLAT))
    }

    #[test]
    fn the_built_in_file_keeps_its_order() {
        let workloads = Workloads::builtin();
        let names: Vec<&str> = workloads.iter().map(|workload| workload.name.as_str()).collect();
        assert_eq!((names.len(), &names[..3]), (21, &["sponza", "sponza-4k", "sibenik"][..]));
    }

    #[test]
    fn the_version_is_optional() {
        let plain = parse(r#"{"a": FLAT}"#).unwrap();
        assert_eq!(parse("{\"version\": 1,\r\n\"a\": FLAT}").unwrap(), plain);
    }

    #[test]
    fn faults_are_named() {
        let edited = |old, new| format!(r#"{{"a": {}}}"#, FLAT.replace(old, new));
        for (text, fault) in [
            (r#"{"version": 2, "a": FLAT}"#.into(), "version is 2"),
            (r#"{"a": {"new": 1}, "version": 2}"#.into(), "version is 2"),
            (r#"{"a": FLAT, "a": FLAT}"#.into(), "defined twice at line 2"),
            (r#"{"../a": FLAT}"#.into(), "must be usable as a file name"),
            ("{}".into(), "no workloads"),
            (edited("yfov", "fov"), "unknown field `fov`"),
            (edited("quads", "quad"), "a mesh must be"),
            (edited("[8, 8]", "[0, 8]"), "\"a\": the size 0x8"),
            (edited("[0, 1, 1]", "[0, 0, 0]"), "same point"),
            (edited("\"size\"", r#""views": {"count": 0, "turn": "eye"}, "size""#), "one view"),
            (edited("\"size\"", r#""worlds": 0, "size""#), "among 0 worlds"),
            (edited("\"size\"", r#""worlds": 1, "size""#), "need the mesh {rings}"),
            (edited(r#""quads": 2, "height": 0"#, r#""rings": 9999"#), "number of rings"),
        ] {
            let message = parse(&text).unwrap_err();
            assert!(message.contains(fault), "{message}");
        }
    }
}
