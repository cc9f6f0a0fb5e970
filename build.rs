//! Looks for LLVM, identifies this build for the cache of compiled code, and chooses link options.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    for version in ["19", "22"] {
        if env::var_os(format!("CARGO_FEATURE_LLVM{version}")).is_some() && !has_llvm(version) {
            println!(
                "cargo::error=LLVM {version} is missing. On Debian, install llvm-{version}-dev, \
                libpolly-{version}-dev, zlib1g-dev and libzstd-dev. Elsewhere, set \
                LLVM_SYS_{version}1_PREFIX to its folder. Then run `cargo clean -p llvm-sys`, as \
                that crate remembers its failure."
            );
        }
    }
    let mut hasher = DefaultHasher::new();
    hash_tree(Path::new("src"), &mut hasher)?;
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=SPIRL_SOURCE_DIGEST={:x}", hasher.finish());
    if env::var("TARGET") == env::var("HOST") && glibc_version() >= Some((2, 36)) {
        // LLVM's tables are relocated at every start, which takes less time if the relocations
        // are packed. An older C library cannot load those.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
        // Its 650 constructors touch fewer pages if they lie together.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,keep-text-section-prefix");
    }
    Ok(())
}

/// Looks where llvm-sys does, whose own message names no package.
fn has_llvm(version: &str) -> bool {
    let names = [
        "llvm-config",
        "llvm-config-N",
        "llvm-configN",
        "llvmN-config",
        "llvm-config-N.1",
        "llvm-configN1",
    ];
    let is_right = |name: &&str| {
        output(&name.replace('N', version), "--version")
            .is_some_and(|found| found.starts_with(version))
    };
    env::var_os(format!("LLVM_SYS_{version}1_PREFIX")).is_some() || names.iter().any(is_right)
}

fn glibc_version() -> Option<(u32, u32)> {
    let text = output("getconf", "GNU_LIBC_VERSION")?;
    let (major, minor) = text.trim().strip_prefix("glibc ")?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

fn output(program: &str, argument: &str) -> Option<String> {
    String::from_utf8(Command::new(program).arg(argument).output().ok()?.stdout).ok()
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
