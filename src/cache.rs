//! The results of compilers, on disk.
//!
//! An entry is a checksum and its contents. It is written under a temporary name and
//! renamed, so processes need no lock. The cache only saves time: whatever fails is a miss.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use xxhash_rust::xxh3::xxh3_128_with_seed;

/// Entries spread over folders that are each bounded, so that a write lists only a few of them.
const SHARDS: u128 = 16;
/// Ends the name of every file of ours. Nothing else is ever deleted.
const SUFFIX: &str = ".spirl";

/// A bounded folder that keeps compiled code between processes. A [`Runtime`](crate::runtime::Runtime) has one.
#[derive(Clone, Debug)]
pub struct Cache {
    pub(crate) folder: PathBuf,
    pub(crate) max_bytes: u64,
}

/// The place of one entry.
pub(crate) struct CacheEntry {
    key: u128,
    shard: PathBuf,
    max_shard_bytes: u64,
}

impl Cache {
    pub(crate) fn slot(&self, key: u128) -> CacheEntry {
        let shard = self.folder.join(format!("{:x}", key % SHARDS));
        CacheEntry { key, shard, max_shard_bytes: self.max_bytes / SHARDS as u64 }
    }
}

impl CacheEntry {
    pub fn read(&self) -> Option<Vec<u8>> {
        let (mut file, metadata) = open_regular(&self.path())?;
        // An entry is code that we will run, so take none that another user has left.
        if metadata.uid() != user() || metadata.len() > self.max_shard_bytes {
            return None;
        }
        let (mut checksum, mut contents) = ([0; 16], Vec::new());
        file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut contents)).ok()?;
        if checksum != self.checksum(&contents) {
            return None;
        }
        // The time orders entries for eviction; a read-only cache does without.
        let _ = file.set_modified(SystemTime::now());
        Some(contents)
    }

    pub fn write(&self, contents: &[u8]) {
        // A full or read-only disk must not fail a launch.
        let _ = self.store(contents).and_then(|()| self.evict());
    }

    fn path(&self) -> PathBuf {
        self.shard.join(format!("{:032x}{SUFFIX}", self.key))
    }

    /// It is seeded with the key, so a file that is renamed to another entry's name does not pass.
    fn checksum(&self, contents: &[u8]) -> [u8; 16] {
        xxh3_128_with_seed(contents, self.key as u64).to_le_bytes()
    }

    fn store(&self, contents: &[u8]) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.shard)?;
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.shard)?;
        file.write_all(&self.checksum(contents))?;
        file.write_all(contents)?;
        file.persist(self.path()).map(drop).map_err(|failure| failure.error)
    }

    /// Deletes the least recently used entries that do not fit.
    fn evict(&self) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry =
                entry.ok().filter(|entry| entry.file_name().to_string_lossy().ends_with(SUFFIX))?;
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let mut entries: Vec<_> = fs::read_dir(&self.shard)?.filter_map(describe).collect();
        entries.sort();
        let mut total = 0;
        for (_, bytes, path) in entries.iter().rev() {
            total += bytes;
            if total > self.max_shard_bytes {
                // Another process may have deleted it first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[allow(unsafe_code)]
fn user() -> u32 {
    // SAFETY: the call has no preconditions, and cannot fail.
    unsafe { libc::geteuid() }
}

/// Opens a file for reading, unless it is a pipe, a device or a folder, on which a read could wait for ever.
pub(crate) fn open_regular(path: &Path) -> Option<(File, Metadata)> {
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok()?;
    let metadata = file.metadata().ok().filter(Metadata::is_file)?;
    Some((file, metadata))
}

/// Joins fields, each after its length.
pub(crate) fn pack(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for field in fields {
        bytes.extend((field.as_ref().len() as u64).to_le_bytes());
        bytes.extend(field.as_ref());
    }
    bytes
}

pub(crate) fn unpack(mut bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let mut fields = Vec::new();
    while !bytes.is_empty() {
        let (length, rest) = bytes.split_first_chunk()?;
        let (field, rest) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        fields.push(field);
        bytes = rest;
    }
    Some(fields)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_pipe_or_a_device_in_place_of_an_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let slot = Cache { folder: folder.path().into(), max_bytes: 1 << 20 }.slot(7);
        fs::create_dir(&slot.shard).unwrap();
        for command in [&["mkfifo"][..], &["ln", "-sf", "/dev/zero"]] {
            let mut make = std::process::Command::new(command[0]);
            assert!(make.args(&command[1..]).arg(slot.path()).status().unwrap().success());
            assert_eq!(slot.read(), None);
            slot.write(b"object");
            assert_eq!(slot.read().unwrap(), b"object");
            fs::remove_file(slot.path()).unwrap();
        }
    }

    #[test]
    fn an_entry_comes_back_unless_it_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let slot = Cache { folder: folder.path().into(), max_bytes: 1 << 20 }.slot(7);
        slot.write(b"object");
        assert_eq!(slot.read(), Some(b"object".to_vec()));
        let entry = fs::read(slot.path()).unwrap();
        for index in 0..entry.len() {
            let mut changed = entry.clone();
            changed[index] ^= 1;
            for damaged in [&changed, &entry[..index]] {
                fs::write(slot.path(), damaged).unwrap();
                assert_eq!(slot.read(), None);
            }
        }
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_a_miss() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let slot = Cache { folder: file.path().join("cache"), max_bytes: 1 << 20 }.slot(7);
        slot.write(b"object");
        assert_eq!(slot.read(), None);
    }

    #[test]
    fn a_reader_among_writers_always_finds_a_whole_entry() {
        let folder = tempfile::tempdir().unwrap();
        let slot = &Cache { folder: folder.path().into(), max_bytes: 1 << 30 }.slot(7);
        let write_and_read = |byte: u8| {
            for _ in 0..50 {
                slot.write(&vec![byte; 1 << 16]);
                let object = slot.read().unwrap();
                assert_eq!(object, vec![object[0]; 1 << 16]);
            }
        };
        std::thread::scope(|scope| {
            (0..4).for_each(|byte| _ = scope.spawn(move || write_and_read(byte)))
        });
        assert_eq!(fs::read_dir(&slot.shard).unwrap().count(), 1);
    }

    #[test]
    fn the_least_recently_used_entry_goes_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), max_bytes: 2500 * SHARDS as u64 };
        let slots = [0, 1, 2].map(|index| cache.slot(index * SHARDS));
        for (age, slot) in [(20, &slots[0]), (10, &slots[1])] {
            slot.write(&[0; 1000]);
            let then = SystemTime::now() - Duration::from_secs(age);
            File::open(slot.path()).unwrap().set_modified(then).unwrap();
        }
        let other = slots[0].shard.join("notes");
        fs::write(&other, [0; 9000]).unwrap();
        slots[0].read().unwrap();
        slots[2].write(&[0; 1000]);
        assert_eq!(slots.map(|slot| slot.read().is_some()), [true, false, true]);
        assert!(other.exists());
    }
}
