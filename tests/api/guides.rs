//! The commands of the guides run as they are written. Their Rust is a doctest, and their Python runs with
//! that package's tests.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::support::{Folder, with_status};

#[test]
fn every_command_of_a_guide_succeeds() {
    let own = Path::new(env!("CARGO_BIN_EXE_spirl")).parent().unwrap();
    let path = format!("{}:{}", own.display(), env::var("PATH").unwrap());
    for guide in ["reading-a-shader", "gating-a-compiler"] {
        let text =
            fs::read_to_string(format!("{}/docs/guides/{guide}.md", env!("CARGO_MANIFEST_DIR")));
        let text = text.unwrap();
        let blocks = text.split("```sh\n").skip(1).map(|it| it.split_once("```").unwrap().0);
        let (script, folder) = (blocks.collect::<String>(), Folder::with_samples());
        assert!(script.contains("spirl "));
        let mut shell = Command::new("sh");
        shell.args(["-exc", &script]).env("PATH", &path).env("SPIRL_CACHE", "off");
        with_status(shell.current_dir(folder.path("")), 0);
    }
}
