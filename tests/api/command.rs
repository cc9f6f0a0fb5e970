//! The habits that all commands share.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;

use crate::support::{Folder, with_status};

const FILL: &str = "kernel void fill(global int *out) { out[get_global_id(0)] = 7; }";
const RUN: &str = "run module.spv --global 2 --arg zeros:i32:2";

#[test]
fn a_module_comes_from_standard_input() {
    let folder = Folder::with_module("cl", FILL);
    let mut command = folder.command("run - --global 2 --arg zeros:i32:2 --save 0=-");
    command.stdin(File::open(folder.path("module.spv")).unwrap());
    assert_eq!(with_status(&mut command, 0).stdout, b"7 7\n");
}

#[test]
fn a_closed_pipe_is_no_failure_and_a_full_disk_is() {
    let folder = Folder::with_module("cl", r#"kernel void hello(void) { printf("hello\n"); }"#);
    for line in ["completions bash", "run module.spv --global 3"] {
        let (_, closed) = io::pipe().unwrap();
        assert_eq!(with_status(folder.command(line).stdout(closed), 0).stderr, b"");
        let full = File::options().write(true).open("/dev/full").unwrap();
        let message = with_status(folder.command(line).stdout(full), 1).stderr;
        assert!(String::from_utf8_lossy(&message).contains("cannot write standard output"));
    }
}

#[test]
fn an_output_is_replaced_whole_or_left_alone() {
    let folder = Folder::with_module("cl", FILL);
    symlink(folder.write("older.npy", "older"), folder.path("link.npy")).unwrap();
    let message = folder.fail("run module.spv --global 100000 --arg zeros:i32:2 --save 0=link.npy");
    assert!(message.contains("outside its buffers"), "{message}");
    assert_eq!(folder.read("older.npy"), b"older");

    folder.succeed(&format!("{RUN} --save 0=link.npy"));
    assert!(
        folder.path("link.npy").is_symlink() && folder.read("older.npy").starts_with(b"\x93NUMPY")
    );
    assert!(
        folder
            .fail(&format!("{RUN} --save 0=absent/out.npy"))
            .contains("cannot write absent/out.npy")
    );
}

#[test]
fn a_damaged_or_unwritable_cache_changes_no_result() {
    let folder = Folder::with_module("cl", FILL);
    let run = |cache| {
        with_status(folder.command(&format!("{RUN} --save 0=-")).env("SPIRL_CACHE", cache), 0)
            .stdout
    };
    assert_eq!(run("cache"), b"7 7\n");
    let only = |path| fs::read_dir(path).unwrap().next().unwrap().unwrap().path();
    let entry = only(only(folder.path("cache")));
    let whole = fs::read(&entry).unwrap();
    fs::write(&entry, &whole[..whole.len() / 2]).unwrap();
    assert_eq!(run("cache"), b"7 7\n");
    assert_eq!(fs::read(&entry).unwrap(), whole);
    assert_eq!(run("module.spv"), b"7 7\n");
}

#[test]
fn every_command_shows_an_example() {
    let folder = Folder::new();
    let help = folder.succeed("--help");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> = listed
        .map_while(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    assert!(names.contains(&"run"));
    for name in names {
        assert!(folder.succeed(&format!("{name} --help")).contains("\nExample"), "{name}");
    }
}
