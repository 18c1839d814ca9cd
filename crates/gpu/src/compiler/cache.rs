//! Compiled kernels on disk. A cache that is missing, read-only or corrupt only costs time.

use std::io::{self, Write};
use std::path::PathBuf;
use std::{env, fs};

use blake3::{Hash, OUT_LEN};
use rastrum_core::Result;

/// Each file is a checksum of its key and content, and then the content.
pub struct Cache {
    folder: Option<PathBuf>,
}

impl Cache {
    /// The cache in `RASTRUM_CACHE_DIR`, or else in the user's cache folder.
    pub fn for_user() -> Self {
        let root = (env::var_os("RASTRUM_CACHE_DIR").map(PathBuf::from))
            .or_else(|| Some(dirs::cache_dir()?.join("rastrum")));
        Self { folder: root.map(|root| root.join("kernels")) }
    }

    /// What `make` returns, or returned before for the same `inputs`.
    pub fn get_or_make(
        &self,
        inputs: &str,
        make: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let key = blake3::hash(inputs.as_bytes());
        if let Some(content) = self.get(&key) {
            return Ok(content);
        }
        let content = make()?;
        // Without a cache the next run compiles again, which is no reason to stop this one.
        self.put(&key, &content).ok();
        Ok(content)
    }

    fn get(&self, key: &Hash) -> Option<Vec<u8>> {
        let bytes = fs::read(self.folder.as_ref()?.join(key.to_string())).ok()?;
        let (stored, content) = bytes.split_first_chunk::<OUT_LEN>()?;
        (checksum(key, content) == *stored).then(|| content.to_vec())
    }

    /// The file appears by a rename, so other runs see it whole or not at all.
    fn put(&self, key: &Hash, content: &[u8]) -> io::Result<()> {
        let folder = self.folder.as_ref().ok_or(io::ErrorKind::NotFound)?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(checksum(key, content).as_bytes())?;
        file.write_all(content)?;
        file.persist(folder.join(key.to_string()))?;
        Ok(())
    }
}

fn checksum(key: &Hash, content: &[u8]) -> Hash {
    blake3::keyed_hash(key.as_bytes(), content)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_file_is_a_miss_and_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: Some(folder.path().into()) };
        let key = blake3::hash(b"key");
        cache.put(&key, b"machine code").unwrap();
        let path = folder.path().join(key.to_string());
        let whole = fs::read(&path).unwrap();
        for length in 0..whole.len() {
            fs::write(&path, &whole[..length]).unwrap();
            assert_eq!(cache.get(&key), None);
        }
        cache.put(&key, b"machine code").unwrap();
        assert_eq!(cache.get(&key).unwrap(), b"machine code");
    }

    #[test]
    fn readers_never_miss_while_others_write() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: Some(folder.path().join("new")) };
        let (key, content) = (blake3::hash(b"key"), vec![7; 100_000]);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..20 {
                        cache.put(&key, &content).unwrap();
                        assert_eq!(cache.get(&key).as_ref(), Some(&content));
                    }
                });
            }
        });
    }
}
