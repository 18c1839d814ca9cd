//! The JSON Lines log. Holding it also gives a job the right to its folder of drafts.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use rastrum::{Error, Result};
use serde::Serialize;

use super::inputs::Asset;
use super::messages::{Verdict, send};
use super::shard::Shard;

const VERSION: u32 = 1;

pub struct Log {
    file: File,
    path: PathBuf,
    drafts: PathBuf,
}

#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    /// Seconds since 1970.
    time: f64,
    input: &'a str,
    folder: &'a str,
    #[serde(flatten)]
    verdict: &'a Verdict,
    host_bytes: u64,
}

impl Log {
    /// Each shard has its own, since appending from several machines to one file is not safe.
    pub fn open(out: &Path, shard: Option<Shard>) -> Result<Self> {
        let path = Self::path(out, shard);
        let unwritable = |cause| Error::Write { path: path.clone(), cause };
        let file = File::options().read(true).append(true).create(true).open(&path);
        let file = file.map_err(unwritable)?;
        // Some cluster file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let reason = "another job is writing it: wait for that, or give each its own --shard";
            return Err(Error::File { path, reason: reason.into() });
        }
        drop_torn_line(&file).map_err(unwritable)?;
        Ok(Self { file, path, drafts: out.join(format!(".drafts{}", suffix(shard))) })
    }

    pub fn path(out: &Path, shard: Option<Shard>) -> PathBuf {
        out.join(format!("log{}.jsonl", suffix(shard)))
    }

    /// An empty place for the drafts of this process's worker number `worker`. No other process
    /// has the same, so one that outlives its job does no harm.
    pub fn fresh_drafts(&self, worker: usize) -> PathBuf {
        _ = fs::remove_dir_all(&self.drafts);
        self.drafts.join(format!("{}-{worker}", std::process::id()))
    }

    pub fn append(&mut self, asset: &Asset, verdict: &Verdict, host_bytes: u64) -> Result<()> {
        let time = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as f64 / 1e3;
        let (input, folder) = (&asset.path.to_string_lossy(), &asset.name);
        let line = Line { version: VERSION, time, input, folder, verdict, host_bytes };
        send(&self.file, &line).map_err(|cause| {
            _ = drop_torn_line(&self.file);
            Error::Write { path: self.path.clone(), cause }
        })
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.drafts);
    }
}

fn suffix(shard: Option<Shard>) -> String {
    shard.map_or(String::new(), |it| format!("-{}-of-{}", it.index, it.count))
}

/// Cuts off what follows the last line break.
fn drop_torn_line(mut file: &File) -> io::Result<()> {
    let length = file.metadata()?.len();
    let (mut end, mut block) = (length, [0; 4096]);
    while end > 0 {
        let start = file.seek(SeekFrom::Start(end.saturating_sub(block.len() as u64)))?;
        let block = &mut block[..(end - start) as usize];
        file.read_exact(block)?;
        if let Some(place) = block.iter().rposition(|&byte| byte == b'\n') {
            end = start + place as u64 + 1;
            break;
        }
        end = start;
    }
    if end < length { file.set_len(end) } else { Ok(()) }
}
