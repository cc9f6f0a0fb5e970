//! Links LLVM, identifies this build for the cache of compiled code, and chooses link options.
//!
//! llvm-sys could link LLVM. But where there is none, it stops the build before this script can say
//! what to install, and it remembers that failure afterwards.

use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    for version in ["19", "22"] {
        let prefix = format!("LLVM_SYS_{version}1_PREFIX");
        println!("cargo::rerun-if-env-changed={prefix}");
        if env::var_os(format!("CARGO_FEATURE_LLVM{version}")).is_some()
            && let Err(problem) = llvm_config(version, &prefix).and_then(|it| link_llvm(&it))
        {
            println!(
                "cargo::error=spirl needs LLVM {version}, and {problem}. On Debian, install \
                llvm-{version}-dev, libpolly-{version}-dev, zlib1g-dev and libzstd-dev. Elsewhere, \
                install it with its libraries, and set {prefix} to its folder."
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

/// The `llvm-config` of a version: in the folder that the variable `prefix` names, or else on `PATH`.
fn llvm_config(version: &str, prefix: &str) -> Result<PathBuf, String> {
    let folder = env::var_os(prefix).map(|it| Path::new(&it).join("bin"));
    let names = ["llvm-config-N", "llvm-configN", "llvmN-config", "llvm-config-N.1", "llvm-config"];
    let programs =
        names.map(|it| folder.clone().unwrap_or_default().join(it.replace('N', version)));
    let is_right =
        |it: &PathBuf| output(it, &["--version"]).is_some_and(|it| it.starts_with(version));
    let place = folder.map_or("on PATH".into(), |it| format!("in {}", it.display()));
    programs.into_iter().find(is_right).ok_or(format!("no llvm-config of that version is {place}"))
}

/// Links statically, unless LLVM is installed only as a shared library.
fn link_llvm(config: &Path) -> Result<(), String> {
    let ask = |kind| output(config, &[kind, "--libnames", "--system-libs"]);
    let libraries = ask("--link-static").or_else(|| ask("--link-shared"));
    let (libraries, folder) =
        libraries.zip(output(config, &["--libdir"])).ok_or("its libraries are missing")?;
    let folder = Path::new(folder.trim());
    println!("cargo::rustc-link-search=native={}", folder.display());
    for word in libraries.split_whitespace().chain(["-lstdc++"]) {
        if let Some(name) = word.strip_prefix("-l") {
            println!("cargo::rustc-link-lib={name}");
            continue;
        }
        // One of LLVM's own, or the whole path of one of the system's.
        let file = folder.join(word);
        let parts = file.parent().zip(file.file_name()).filter(|_| file.exists());
        let (parent, name) = parts.ok_or_else(|| format!("{} is missing", file.display()))?;
        if parent != folder {
            println!("cargo::rustc-link-search=native={}", parent.display());
        }
        // Unlike `static`, this kind goes after every crate that calls LLVM, and into no rlib.
        println!("cargo::rustc-link-lib=dylib:+verbatim={}", name.display());
    }
    Ok(())
}

fn glibc_version() -> Option<(u32, u32)> {
    let text = output("getconf", &["GNU_LIBC_VERSION"])?;
    let (major, minor) = text.trim().strip_prefix("glibc ")?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// What a program prints, if it succeeds.
fn output(program: impl AsRef<OsStr>, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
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
