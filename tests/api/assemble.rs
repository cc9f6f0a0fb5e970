//! Builds modules from assembly text.

use std::io::{Seek, Write};
use std::process::Command;

use spirl::{Error, Module};

pub fn assemble(text: &str) -> Vec<u8> {
    let mut source = tempfile::tempfile().unwrap();
    source.write_all(text.as_bytes()).unwrap();
    source.rewind().unwrap();
    let output = Command::new("spirv-as")
        .args(["--target-env", "spv1.6", "-", "-o", "-"])
        .stdin(source)
        .output()
        .expect("spirv-as is installed; run scripts/setup");
    assert!(output.status.success(), "{}\n{text}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// A kernel with common types and constants, then `globals`, and `body` after its first label.
///
/// A semicolon separates instructions.
pub fn kernel(globals: &str, body: &str) -> Vec<u8> {
    let text = format!(
        r#"OpCapability Addresses; OpCapability Kernel; OpCapability Int64
        %cl = OpExtInstImport "OpenCL.std"; %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Physical64 OpenCL; OpEntryPoint Kernel %main "main"
        %void = OpTypeVoid; %bool = OpTypeBool; %int = OpTypeInt 32 0; %long = OpTypeInt 64 0
        %float = OpTypeFloat 32; %int2 = OpTypeVector %int 2; %float2 = OpTypeVector %float 2
        %pair = OpTypeStruct %int %float; %pointer = OpTypePointer CrossWorkgroup %int
        %signature = OpTypeFunction %void %pointer
        %true = OpConstantTrue %bool; %0i = OpConstant %int 0; %1i = OpConstant %int 1; %2i = OpConstant %int 2
        %1l = OpConstant %long 1; %1f = OpConstant %float 1
        %ints = OpConstantComposite %int2 %1i %2i; %floats = OpConstantNull %float2; %both = OpConstantNull %pair
        {globals}
        %main = OpFunction %void None %signature; %p = OpFunctionParameter %pointer; %entry = OpLabel
        {body}
        OpReturn; OpFunctionEnd"#
    );
    assemble(&text.replace(';', "\n"))
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The error for a module, which must have `cause` in its text.
#[track_caller]
pub fn refusal(module: &[u8], cause: &str) -> Error {
    let error = Module::parse(module).expect_err(cause);
    assert!(error.to_string().contains(cause), "expected {cause:?} in: {error}");
    error
}
