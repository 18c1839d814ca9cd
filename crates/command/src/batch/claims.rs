//! Gives each asset the folder that an earlier run made of it, and any other a name that is free.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::inputs::Asset;
use super::names;
use super::sources::{Sources, Stamp};
use super::state::{State, source_name};

/// A folder of `--out` that has a state.
struct Folder {
    name: String,
    source: String,
    inputs: Sources,
}

struct Claims<'a, 'b> {
    assets: &'b mut [Asset],
    /// Those that no asset has claimed yet, by their names.
    free: HashMap<&'a str, &'a Folder>,
}

/// The `assets` are those of all shards, and have the names that they would get in an empty `out`.
/// Only those that are `ours` get their final names, as that may take reading them.
pub fn settle(assets: &mut [Asset], out: &Path, is_ours: impl Fn(&Asset) -> bool + Sync) {
    let folders = folders_in(out);
    if folders.is_empty() {
        return;
    }
    let free = folders.iter().map(|folder| (&*folder.name, folder)).collect();
    let mut claims = Claims { assets, free };
    claims.by_key(|asset| Some(source_name(&asset.path)), |it| Some(it.source.clone()));
    // The same file by another path.
    let real = |path: &Path| -> Option<PathBuf> { path.canonicalize().ok() };
    claims.by_key(|asset| real(&asset.path), |folder| real(folder.source.as_ref()));
    claims.by_content(&is_ours);

    let mut taken: HashSet<String> = folders.iter().map(|it| it.name.to_lowercase()).collect();
    let unmatched = |asset: &&mut Asset| asset.known_as.is_none();
    let displaced: Vec<&mut Asset> = (assets.iter_mut().filter(unmatched))
        .filter(|asset| !taken.insert(asset.name.to_lowercase()))
        .collect();
    for asset in displaced {
        let is_free = |name: &String| !taken.contains(&name.to_lowercase());
        let name = names::spare(&asset.path).find(|it| is_free(it) && !out.join(it).exists());
        asset.name = name.expect("the names do not end");
        taken.insert(asset.name.to_lowercase());
    }
}

fn folders_in(out: &Path) -> Vec<Folder> {
    let entries = out.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|it| it.file_name().into_string().ok()).collect();
    names.sort();
    let folder = |name: String| {
        let State { source, inputs, .. } = State::read(&out.join(&name)).ok()??;
        Some(Folder { name, source, inputs })
    };
    names.into_par_iter().filter_map(folder).collect()
}

impl<'a> Claims<'a, '_> {
    fn unmatched(&self) -> Vec<usize> {
        let is_unmatched = |&index: &usize| self.assets[index].known_as.is_none();
        (0..self.assets.len()).filter(|_| !self.free.is_empty()).filter(is_unmatched).collect()
    }

    /// The free folders by `key`, in the order of their names.
    fn grouped<Key: Eq + std::hash::Hash>(
        &self,
        key: impl Fn(&'a Folder) -> Option<Key>,
    ) -> HashMap<Key, Vec<&'a Folder>> {
        let mut folders: Vec<&Folder> = self.free.values().copied().collect();
        folders.sort_by_key(|folder| &folder.name);
        let mut groups: HashMap<Key, Vec<&Folder>> = HashMap::new();
        for (key, folder) in folders.into_iter().filter_map(|it| Some((key(it)?, it))) {
            groups.entry(key).or_default().push(folder);
        }
        groups
    }

    fn claim(&mut self, index: usize, folder: &Folder) {
        if self.assets[index].known_as.is_none() && self.free.remove(&*folder.name).is_some() {
            let asset = &mut self.assets[index];
            (asset.name, asset.known_as) = (folder.name.clone(), Some(folder.source.clone()));
        }
    }

    fn by_key<Key: Eq + std::hash::Hash>(
        &mut self,
        of_asset: impl Fn(&Asset) -> Option<Key>,
        of_folder: impl Fn(&'a Folder) -> Option<Key>,
    ) {
        let unmatched = self.unmatched();
        if unmatched.is_empty() {
            return;
        }
        let groups = self.grouped(of_folder);
        for index in unmatched {
            let asset = &self.assets[index];
            let Some(found) = of_asset(asset).and_then(|key| groups.get(&key)) else { continue };
            // Release 0.1 could make several folders of one asset, and used the one of this name.
            let named = found.iter().find(|folder| folder.name == asset.name);
            self.claim(index, named.unwrap_or(&found[0]));
        }
    }

    /// An asset that was moved or copied is still itself, if it has its name and content.
    fn by_content(&mut self, is_ours: &(impl Fn(&Asset) -> bool + Sync)) {
        let unmatched = self.unmatched();
        let holds = |folder: &Folder, asset: &Asset| {
            let path = &asset.path;
            // Another shard's asset is not read, but is left the folder that is likely its own.
            !is_ours(asset) || folder.inputs.have_content_of(path)
        };
        let (assets, free) = (&*self.assets, &self.free);
        let namesakes = unmatched.par_iter().filter_map(|&index| {
            let folder = *free.get(&*assets[index].name)?;
            holds(folder, &assets[index]).then_some((index, folder))
        });
        namesakes.collect::<Vec<_>>().into_iter().for_each(|(index, it)| self.claim(index, it));

        let unmatched = self.unmatched();
        let groups = self.grouped(|folder| {
            Some((Path::new(&folder.source).file_name()?.to_owned(), folder.inputs.scene?.bytes))
        });
        let groups: HashMap<_, _> =
            groups.into_iter().map(|(key, folders)| (key, by_files(folders))).collect();
        let assets = &*self.assets;
        let copies = unmatched.into_par_iter().filter_map(|index| {
            let path = &Some(&assets[index]).filter(|asset| is_ours(asset))?.path;
            let alike = groups.get(&(path.file_name()?.into(), Stamp::of(path)?.bytes))?;
            let found = alike
                .values()
                .find_map(|(sample, folders)| folders.get(&*sample.inputs.content_beside(path)?));
            Some((index, found?))
        });
        for (index, folders) in copies.collect::<Vec<_>>() {
            if let Some(folder) = folders.iter().find(|it| self.free.contains_key(&*it.name)) {
                self.claim(index, folder);
            }
        }
    }
}

type ByContent<'a> = HashMap<&'a str, Vec<&'a Folder>>;

/// Folders whose scenes name the same files, so that an asset is hashed once for all of them.
fn by_files(folders: Vec<&Folder>) -> BTreeMap<Vec<PathBuf>, (&Folder, ByContent<'_>)> {
    let mut groups = BTreeMap::new();
    for folder in folders {
        let files = folder.inputs.others("scene".as_ref());
        let (_, by_content) = groups.entry(files).or_insert((folder, ByContent::new()));
        by_content.entry(&folder.inputs.content).or_default().push(folder);
    }
    groups
}
