//! Identifies this build for the cache of compiled code, and chooses link options for the command.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    hash_tree(Path::new("src"), &mut hasher)?;
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=SPIRL_SOURCE_DIGEST={:x}", hasher.finish());
    if env::var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu")) {
        // LLVM's tables are relocated at every start, which takes less time if they are packed.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    Ok(())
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
