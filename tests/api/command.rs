//! The habits that all commands share.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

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
fn an_input_that_cannot_be_read_says_why() {
    let folder = Folder::with_module("cl", FILL);
    File::create(folder.path("huge.spv")).unwrap().set_len(1 << 36).unwrap();
    assert!(folder.fail("inspect huge.spv").contains("past the limit of 268435456 bytes"));
    let mut command = folder.command("diff - -");
    command.stdin(File::open(folder.path("module.spv")).unwrap());
    assert!(with_status(&mut command, 1).stderr.ends_with(b"only one input can be -\n"));
}

#[test]
fn counts_may_be_hexadecimal_and_paths_anything() {
    let folder = Folder::with_module("cl", FILL);
    folder.write("mon entrée.SPV", folder.read("module.spv"));
    let counts = "--global 0x2 --local 0X1 --threads 0x2 --repeat 0x2 --width 0x4 --ulp 0x10";
    folder
        .succeed(&format!("run 'mon entrée.SPV' {counts} --arg zeros:I32:0x2 --save '0=é =.NPY'"));
    assert_eq!(folder.succeed("run module.spv --global 0 --arg 'é =.NPY' --save 0=-"), "7 7\n");
    folder.succeed("translate 'mon entrée.SPV' -o 'é .BC'");
    assert!(folder.read("é .BC").starts_with(b"BC"));
    for (argument, cause) in [
        ("0x10", "needs its type"),
        ("-1", "needs its type"),
        ("True", "needs its type"),
        ("float:2", "`float` is not one of"),
    ] {
        let line = format!("run module.spv --global 1 --arg {argument}");
        let message = with_status(&mut folder.command(&line), 2).stderr;
        assert!(String::from_utf8_lossy(&message).contains(cause), "{argument}");
    }
}

#[test]
fn names_stay_text() {
    const NAME: &str = "a\x1b[2J\u{9b}\x07\u{202e}<&]]>/../'b";
    let source = format!(
        r#"OpCapability Addresses OpCapability Kernel OpCapability Int64
        OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %k "{NAME}" %id
        OpName %k "{NAME}" OpName %p "{NAME}" OpName %place "{NAME}"
        OpDecorate %id BuiltIn GlobalLinearId
        %void = OpTypeVoid %long = OpTypeInt 64 0 %pointer = OpTypePointer CrossWorkgroup %long
        %input = OpTypePointer Input %long %id = OpVariable %input Input
        %type = OpTypeFunction %void %pointer
        %k = OpFunction %void None %type %p = OpFunctionParameter %pointer %entry = OpLabel
        %i = OpLoad %long %id %square = OpIMul %long %i %i
        %place = OpPtrAccessChain %pointer %p %square OpStore %place %i OpReturn OpFunctionEnd"#
    );
    let folder = Folder::with_module("spvasm", &source);
    let spoil = "--via \"sh -c 'cp other.spv $1' {in} {out}\"";
    let other = Folder::with_module("spvasm", &source.replace("OpIMul", "OpIAdd"));
    folder.write("other.spv", other.read("module.spv"));
    for (line, status) in [
        ("inspect module.spv", 0),
        ("inspect module.spv --json", 0),
        ("translate module.spv", 0),
        ("run module.spv --global 2 --arg zeros:i64:1 --explain --checked", 1),
        ("run module.spv --global 2", 1),
        ("diff module.spv other.spv", 1),
        ("diff module.spv other.spv --json", 1),
        (&format!("roundtrip module.spv {spoil} --junit -"), 1),
        (&format!("roundtrip module.spv {spoil} --json"), 1),
    ] {
        let output = with_status(&mut folder.command(line), status);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains("[2J"), "{line}: {text}");
        assert!(!text.contains(|it: char| it.is_control() && it != '\n'), "{line}: {text:?}");
        assert!(!text.contains('\u{202e}'), "{line}: {text:?}");
        assert!(!text.lines().any(|it| it.contains("<testcase") && it.contains("<&")), "{text}");
    }
    let report: Value = serde_json::from_str(&folder.succeed("inspect module.spv --json")).unwrap();
    assert_eq!(report["entry_points"][0]["name"], NAME);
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
    assert_eq!(fs::read(&entry).unwrap().len(), whole.len());
    assert_eq!(run("module.spv"), b"7 7\n");
}

/// Runs a script in `folder`, with the command on its `PATH`.
fn bash(folder: &Folder, script: &str) -> String {
    let programs = Path::new(env!("CARGO_BIN_EXE_spirl")).parent().unwrap();
    let mut command = Command::new("bash");
    command.args(["-ec", &format!("PATH=$0:$PATH\n{script}")]).arg(programs);
    command.env("SPIRL_CACHE", "off").current_dir(folder.path(""));
    String::from_utf8(with_status(&mut command, 0).stdout).unwrap()
}

#[test]
#[cfg(feature = "llvm22")]
fn every_command_has_examples_that_work() {
    let folder = Folder::with_samples();
    let help = folder.succeed("--help");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> = listed
        .map_while(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    assert!(names.contains(&"run"));
    for name in names {
        let help = folder.succeed(&format!("{name} --help"));
        let (_, examples) = help.split_once("\nExample").unwrap().1.split_once('\n').unwrap();
        assert!(examples.contains(&format!("spirl {name} ")), "{help}");
        bash(&folder, examples);
    }
}

#[test]
fn bash_completes_commands_and_options() {
    let complete = |words: &str| {
        let script = format!(
            r#"source <(spirl completions bash)
            COMP_WORDS=(spirl {words}) && COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _spirl spirl "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}" || true
            echo "${{COMPREPLY[@]}}""#
        );
        bash(&Folder::new(), &script)
    };
    assert_eq!(["tr", "back", "run --glo"].map(complete), ["translate\n", "\n", "--global\n"]);
}

#[test]
fn a_hint_that_llvm_cannot_take_prints_nothing() {
    let source = "kernel void chase(global int *links) {
        int at = 0;
        #pragma unroll
        while (links[at]) at = links[at];
        links[0] = at;
    }";
    let folder = Folder::with_module("cl", source);
    let output = with_status(&mut folder.command("translate module.spv -O"), 0);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}
