//! Runs the Python tests on the package, put together as a wheel would have it.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

#[test]
fn pytest_passes() {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    let python = own.join("../../target/venv/bin/python");
    assert!(python.exists(), "`scripts/setup test` installs pytest");
    let folder = tempfile::tempdir().unwrap();
    let package = folder.path().join("spirl");
    fs::create_dir(&package).unwrap();
    for file in fs::read_dir(own.join("python/spirl")).unwrap().map(Result::unwrap) {
        if file.path().is_file() {
            fs::copy(file.path(), package.join(file.file_name())).unwrap();
        }
    }
    let library = env::current_exe().unwrap().with_file_name("libspirl_python.so");
    std::os::unix::fs::symlink(library, package.join("_native.abi3.so")).unwrap();

    let output = Command::new(python)
        .args(["-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"])
        .arg(own.join("tests"))
        .env("PYTHONPATH", folder.path())
        .env("SPIRL_CACHE", "off")
        .output()
        .unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{out}{errors}");
}
