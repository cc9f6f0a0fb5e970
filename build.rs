//! Identifies this build for the cache of compiled code, and chooses link options for the command.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    hash_tree(Path::new("src"), &mut hasher)?;
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=SPIRL_SOURCE_DIGEST={:x}", hasher.finish());
    if env::var("TARGET") == env::var("HOST") && glibc_version() >= Some((2, 36)) {
        // LLVM's tables are relocated at every start, which takes less time if the relocations
        // are packed. An older C library cannot load those.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    Ok(())
}

fn glibc_version() -> Option<(u32, u32)> {
    let output = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    let (major, minor) =
        str::from_utf8(&output).ok()?.trim().strip_prefix("glibc ")?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        let mut paths =
            fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        return paths.iter().try_for_each(|path| hash_tree(path, hasher));
    }
    // An editor's lock may be a link to nowhere.
    if path.is_file() {
        fs::read(path)?.hash(hasher);
    }
    Ok(())
}
