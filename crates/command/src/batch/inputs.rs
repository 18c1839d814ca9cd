//! The assets that the command line names.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use rastrum::unstable::{MODEL_EXTENSIONS, encoding};
use rastrum::{Error, Result};
use walkdir::WalkDir;

use super::names;
use crate::console;
use crate::files::{absolute, has_extension};

const LIST_EXTENSIONS: [&str; 3] = ["txt", "lst", "list"];

/// One scene file of a job.
#[derive(Debug)]
pub struct Asset {
    pub path: PathBuf,
    /// Its path from the deepest folder that holds all inputs, with `/` between the parts. It is
    /// the same wherever that folder is mounted.
    pub key: Vec<u8>,
    /// What decides its shard: its key, or if it was named, that name, which others cannot move.
    pub shard_key: Vec<u8>,
    /// The name of its folder of outputs.
    pub name: String,
    /// The source that this folder's state names, if an earlier run made it of this asset.
    pub known_as: Option<String>,
}

/// Every asset once, in the order of their keys.
pub fn find(inputs: &[PathBuf]) -> Result<Vec<Asset>> {
    let mut search = Search::default();
    inputs.iter().try_for_each(|input| search.add_input(input))?;
    let Search { mut files, root, listed } = search;
    if files.is_empty() {
        let kinds = MODEL_EXTENSIONS.join(", ");
        return Err(Error::Invalid(format!("the inputs hold no model ({kinds})")));
    }
    let given = files.len();
    files.sort_by_cached_key(|path| (absolute(path), path.clone()));
    files.dedup_by_key(|path| absolute(path));
    if files.len() < given {
        let repeats = given - files.len();
        console::warn(format_args!("each file is rendered once; repeats left out: {repeats}"));
    }
    let depth = root.unwrap_or_default().len();
    let asset = |path: PathBuf| {
        let key = joined(parts(&path).skip(depth));
        let shard_key = listed.get(&path).unwrap_or(&key).clone();
        Asset { path, key, shard_key, name: String::new(), known_as: None }
    };
    let mut assets: Vec<Asset> = files.into_iter().map(asset).collect();
    assets.sort_by(|a, b| a.key.cmp(&b.key));
    names::assign(&mut assets);
    Ok(assets)
}

#[derive(Default)]
struct Search {
    files: Vec<PathBuf>,
    /// The parts of the deepest folder that holds all inputs so far.
    root: Option<Vec<OsString>>,
    /// The shard keys of the files that were named, in a list or on the command line.
    listed: HashMap<PathBuf, Vec<u8>>,
}

impl Search {
    fn add_input(&mut self, input: &Path) -> Result<()> {
        let unreadable = |cause| Error::Read { path: input.into(), cause };
        let list = if input.as_os_str() == "-" {
            let mut list = Vec::new();
            io::copy(&mut io::stdin(), &mut list).map_err(unreadable)?;
            list
        } else if has_extension(input, &LIST_EXTENSIONS) && !input.is_dir() {
            fs::read(input).map_err(unreadable)?
        } else {
            // A missing model fails alone. Any other missing name is likely a mistyped folder.
            if !has_extension(input, &MODEL_EXTENSIONS) {
                fs::metadata(input).map_err(unreadable)?;
            }
            self.listed.insert(input.into(), joined(parts(input)));
            return self.add(input.into());
        };
        let list = encoding::decode(&list);
        if list.contains(&0) {
            let reason = "a list holds one path on each line, but this has NUL bytes";
            return Err(Error::File { path: input.into(), reason: reason.into() });
        }
        let folder = input.with_file_name("");
        for entry in entries(&list) {
            let (beside_list, first) = (folder.join(&entry), self.files.len());
            self.add(if !beside_list.exists() && entry.exists() { entry } else { beside_list })?;
            for path in &self.files[first..] {
                let shard_key = joined(parts(path.strip_prefix(&folder).unwrap_or(path)));
                self.listed.insert(path.clone(), shard_key);
            }
        }
        Ok(())
    }

    fn add(&mut self, path: PathBuf) -> Result<()> {
        if !path.is_dir() {
            self.widen_root(path.parent().unwrap_or(&path));
            self.files.push(path);
            return Ok(());
        }
        self.widen_root(&path);
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in WalkDir::new(&path).follow_links(true).into_iter().filter_entry(is_shown) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => self.add_if_model(entry.path()),
                Err(fault) if fault.depth() == 0 => {
                    return Err(Error::Read { path, cause: fault.into() });
                }
                Err(fault) => match fault.path().filter(|path| !path.exists()) {
                    Some(broken_link) => self.add_if_model(broken_link),
                    None => console::warn(format_args!("a folder is left out: {fault}")),
                },
            }
        }
        Ok(())
    }

    fn add_if_model(&mut self, path: &Path) {
        self.files.extend(has_extension(path, &MODEL_EXTENSIONS).then(|| path.into()));
    }

    fn widen_root(&mut self, folder: &Path) {
        let own = || parts(folder).map(Component::as_os_str);
        let root = self.root.get_or_insert_with(|| own().map(Into::into).collect());
        root.truncate(root.iter().zip(own()).take_while(|(known, part)| known == part).count());
    }
}

/// The paths of a list, without blank lines and comments.
fn entries(list: &[u8]) -> impl Iterator<Item = PathBuf> {
    let lines = list.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    lines.filter(|line| !matches!(line, [] | [b'#', ..])).map(|line| match line {
        [b'"', quoted @ .., b'"'] => path_of(quoted),
        _ => path_of(line),
    })
}

#[cfg(unix)]
fn path_of(bytes: &[u8]) -> PathBuf {
    <OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes.into()).into()
}

#[cfg(not(unix))]
fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

fn parts(path: &Path) -> impl Iterator<Item = Component<'_>> {
    path.components().filter(|part| !matches!(part, Component::CurDir))
}

fn joined<'a>(parts: impl Iterator<Item = Component<'a>>) -> Vec<u8> {
    parts.map(|part| part.as_os_str().as_encoded_bytes()).collect::<Vec<_>>().join(&b'/')
}
