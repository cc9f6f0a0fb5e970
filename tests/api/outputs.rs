//! What every command that writes does when writing goes wrong.

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::process::Command;

use crate::support::{Folder, with_status};

/// Each command's line, and the file that it writes in the folder `out`.
const WRITERS: [(&str, &str); 11] = [
    ("translate saxpy.spv -o out/a.bc", "out/a.bc"),
    ("translate saxpy.spv elements.spv --link -o out/a.spv", "out/a.spv"),
    ("translate saxpy.spv --out-dir out", "out/saxpy.ll"),
    ("lower saxpy.spv --explain -o out/a.ll", "out/a.ll"),
    ("compile saxpy.spv -o out/a.o", "out/a.o"),
    ("stub scale.spv -o out/a.o", "out/a.o"),
    ("run hello.spv --global 1 --emit out/a.s", "out/a.s"),
    (
        "run mandelbrot.spv --global 4,4 --arg zeros:u8:4x4x4 --arg i32:9 --explain --save 0=out/a.png",
        "out/a.png",
    ),
    ("map elements.spv --call square counting.npy --explain -o out/a.npy", "out/a.npy"),
    ("render contours.spv --size 4x4 --json -o out/a.png", "out/a.png"),
    ("roundtrip hello.spv --via 'cp {in} {out}' --junit out/a.xml", "out/a.xml"),
];

const SAXPY: &str = "run saxpy.spv --global 4 --arg f32:2 --arg counting.npy --arg zeros:f32:99999";

fn folder() -> Folder {
    let folder = Folder::with_samples();
    fs::create_dir(folder.path("out")).unwrap();
    folder
}

fn files_in_out(folder: &Folder) -> usize {
    fs::read_dir(folder.path("out")).unwrap().count()
}

/// The message of a command that must fail when `wrapper` starts it.
fn fail_under(folder: &Folder, wrapper: &str, line: &str) -> String {
    let words = [wrapper, line].map(|words| shlex::split(words).unwrap());
    let mut command = Command::new("env");
    command.args(&words[0]).arg(env!("CARGO_BIN_EXE_spirl")).args(&words[1]);
    command.env("SPIRL_CACHE", "off").current_dir(folder.path(""));
    String::from_utf8(with_status(&mut command, 1).stderr).unwrap()
}

#[test]
fn a_full_disk_leaves_the_older_file() {
    for (line, file) in WRITERS {
        let folder = folder();
        folder.write(file, "older");
        let message = fail_under(&folder, "prlimit --fsize=16", line);
        assert!(message.contains("cannot write") && message.contains("too large"), "{message}");
        assert_eq!((folder.read(file), files_in_out(&folder)), (b"older".into(), 1), "{line}");
    }
}

#[test]
fn what_is_protected_is_not_replaced() {
    let folder = folder();
    let is_root = folder.path("out").metadata().unwrap().uid() == 0;
    let as_user = if is_root { "setpriv --bounding-set=-dac_override" } else { "" };
    let ((line, file), mode) = (WRITERS[0], Permissions::from_mode);
    folder.write(file, "older");
    for protected in [file, "out"] {
        fs::set_permissions(folder.path(protected), mode(0o555)).unwrap();
        let message = fail_under(&folder, as_user, line);
        assert!(message.contains(file) && message.contains("Permission denied"), "{message}");
        assert_eq!(folder.read(file), b"older");
        fs::set_permissions(folder.path(protected), mode(0o755)).unwrap();
    }
}

#[test]
fn a_closed_pipe_loses_no_file_and_no_mode() {
    for (line, file) in WRITERS {
        let (folder, (_, closed)) = (folder(), io::pipe().unwrap());
        fs::set_permissions(folder.write(file, ""), Permissions::from_mode(0o640)).unwrap();
        with_status(folder.command(line).stdout(closed), 0);
        let written = folder.path(file).metadata().unwrap();
        assert!(written.len() > 16 && written.mode() & 0o777 == 0o640, "{line}");
    }
}

#[test]
fn a_full_standard_output_is_a_failure() {
    for line in ["--help", "completions bash", "inspect hello.spv", "run hello.spv --global 3"] {
        let (folder, full) = (folder(), File::options().write(true).open("/dev/full").unwrap());
        let message = with_status(folder.command(line).stdout(full), 1).stderr;
        assert!(String::from_utf8_lossy(&message).contains("cannot write standard output"));
    }
}

#[test]
fn files_that_belong_together_change_together() {
    let folder = folder();
    folder.write("out/a", "older");
    for start in [
        "compile saxpy.spv -o out/a --header ",
        "stub scale.spv --header out/a -o ",
        &format!("{SAXPY} --save 1=out/a --save 2="),
    ] {
        assert!(folder.fail(&format!("{start}/dev/full")).contains("No space left"));
        assert!(folder.fail(&format!("{start}absent/b")).contains("cannot write absent/b"));
        with_status(&mut folder.command(&format!("{start}./out/a")), 2);
        assert_eq!((folder.read("out/a"), files_in_out(&folder)), (b"older".into(), 1));
    }
}

#[test]
fn no_output_replaces_a_module_that_was_read() {
    let folder = folder();
    let module = folder.read("scale.spv");
    folder.write("out/a", &module);
    symlink("a", folder.path("out/link")).unwrap();
    for line in [
        "translate out/a -o out/a",
        "lower out/link -o out/../out/a",
        "compile out/a -o out/b.o --header out/link",
        "stub out/a -o out/b.o --header out/a",
        "roundtrip out/a --via 'cp {in} {out}' --junit out/a",
    ] {
        let message = with_status(&mut folder.command(line), 2).stderr;
        assert!(String::from_utf8_lossy(&message).contains("it is an input"), "{line}");
        assert_eq!((&folder.read("out/a"), files_in_out(&folder)), (&module, 2), "{line}");
    }
}

#[test]
fn a_fault_or_a_kill_leaves_the_older_file() {
    let folder = folder();
    folder.write("out/a.npy", "older");
    let too_far = SAXPY.replace("--global 4", "--global 99999");
    assert!(folder.fail(&format!("{too_far} --save 2=out/a.npy")).contains("outside its buffers"));

    // The array does not fit in the pipe, so the command waits with its first file written.
    folder.tool("mkfifo pipe");
    let line = format!("{SAXPY} --save 2=out/a.npy --save 2=pipe");
    let mut child = folder.command(&line).spawn().unwrap();
    let mut pipe = File::open(folder.path("pipe")).unwrap();
    pipe.read_exact(&mut [0]).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(folder.read("out/a.npy"), b"older");
    let nameless = File::options().write(true).custom_flags(libc::O_TMPFILE).open(folder.path(""));
    assert_eq!(files_in_out(&folder), if nameless.is_ok() { 1 } else { 2 });
}

#[test]
fn links_stay_and_an_open_file_is_added_to() {
    let folder = folder();
    let text = folder.succeed("translate saxpy.spv");
    symlink("../target.ll", folder.path("out/link.ll")).unwrap();
    for _ in ["to nowhere", "to a file"] {
        folder.succeed("translate saxpy.spv -o out/link.ll");
        assert!(folder.path("out/link.ll").is_symlink());
        assert_eq!(folder.read("target.ll"), text.as_bytes());
    }
    let log = File::options().append(true).open(folder.write("log", "older\n")).unwrap();
    with_status(folder.command("translate saxpy.spv -o /dev/stdout").stdout(log), 0);
    assert_eq!(folder.read("log"), format!("older\n{text}").as_bytes());
}
