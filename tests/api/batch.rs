//! `translate` over many files.

use std::fs;

use crate::support::{Folder, sample, with_status};

/// A folder with two samples at these paths.
fn folder_with(saxpy: &str, sum: &str) -> Folder {
    let folder = Folder::new();
    for (path, name) in [(saxpy, "saxpy"), (sum, "sum")] {
        fs::create_dir_all(folder.path(path).parent().unwrap()).unwrap();
        folder.write(path, sample(name).to_bytes());
    }
    folder
}

#[test]
fn a_tree_is_mirrored_past_a_bad_file() {
    let folder = folder_with("in/a.spv", "in/deep/b.bin");
    folder.write("in/notes.txt", "not a module");
    folder.write("in/cut.spv", &folder.read("in/a.spv")[..8]);
    let message = folder.fail("translate in --out-dir out");
    assert!(message.contains("in/cut.spv: the module is cut off"), "{message}");
    assert!(message.ends_with("translated 2 of 3 modules; 1 failed\n"), "{message}");
    assert_eq!(folder.read("out/a.ll"), folder.succeed("translate in/a.spv").as_bytes());
    assert_eq!(
        folder.read("out/deep/b.bin.ll"),
        folder.succeed("translate in/deep/b.bin").as_bytes()
    );
    assert_eq!(fs::read_dir(folder.path("out")).unwrap().count(), 2);
}

#[test]
fn named_files_become_bitcode() {
    let folder = folder_with("a.spv", "deep/b.spv");
    folder.succeed("translate a.spv ./a.spv deep/b.spv --out-dir out --emit bc");
    assert!(["out/a.bc", "out/b.bc"].iter().all(|name| folder.read(name).starts_with(b"BC")));
}

#[test]
fn nothing_is_written_where_a_file_would_be_lost() {
    for (second, line, expected) in [
        ("y/a.spv", "x y --out-dir out", "x/a.spv and y/a.spv would both be out/a.ll"),
        ("x/a.ll", "x --out-dir x", "x/a.spv would replace the input x/a.ll"),
        ("x/b.spv", "x/a.spv x/b.spv", "several modules need --out-dir or --link"),
    ] {
        let folder = folder_with("x/a.spv", second);
        let message = with_status(&mut folder.command(&format!("translate {line}")), 2).stderr;
        assert_eq!(String::from_utf8_lossy(&message), format!("spirl: {expected}\n"));
        assert!(!folder.path("out").exists());
        assert_eq!(folder.read(second), sample("sum").to_bytes());
    }
}
