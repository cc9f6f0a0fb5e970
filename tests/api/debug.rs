//! Debug information that is broken.

use spirl::{Module, TranslateOptions};

use crate::support::Folder;

const TEMPLATE: &str = r#"
    OpCapability Addresses OpCapability Kernel
    %set = OpExtInstImport "OpenCL.DebugInfo.100"
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    %name = OpString "k.cl"
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %source = OpExtInst %void %set DebugSource %name
    %unit = OpExtInst %void %set DebugCompilationUnit 65536 4 %source OpenCL_C
    BROKEN
    %k = OpFunction %void None %signature
    %entry = OpLabel
    OpReturn
    OpFunctionEnd"#;

#[test]
fn it_is_dropped_with_a_warning() {
    for (broken, cause) in [
        ("%a = OpExtInst %void %set DebugTypeQualifier %a ConstType", "depth of debug information"),
        (
            "%a = OpExtInst %void %set DebugLexicalBlock %source 1 1 %a",
            "depth of debug information",
        ),
        ("%a = OpExtInst %void %set DebugTypeQualifier %unit ConstType", "of the kind Type"),
        ("%a = OpExtInst %void %set DebugTypeQualifier %nothing ConstType", "is not defined"),
        ("%a = OpExtInst %void %set DebugTypeBasic %void %void Float", "expected a string"),
    ] {
        let folder = Folder::with_module("spvasm", &TEMPLATE.replace("BROKEN", broken));
        let module = Module::parse(&folder.read("module.spv")).unwrap();
        let translation = module.translate(&TranslateOptions::default()).unwrap();
        let (text, warnings) = (translation.text(), translation.notes());
        assert!(text.contains("define spir_kernel void @k(") && !text.contains("!DI"), "{text}");
        assert!(matches!(warnings, [only] if only.contains(cause)), "{broken}: {warnings:?}");
    }
}

#[test]
fn what_has_no_node_is_looked_at_once() {
    let variable = |i| {
        format!(
            "%v{} = OpExtInst %void %set DebugLocalVariable %name %v{i} %source 1 1 %v{i} None\n",
            i + 1
        )
    };
    let chain = "%v0 = OpExtInst %void %set DebugInfoNone\n".to_owned()
        + &(0..60).map(variable).collect::<String>();
    let folder = Folder::with_module("spvasm", &TEMPLATE.replace("BROKEN", &chain));
    let translation =
        Module::parse(&folder.read("module.spv")).unwrap().translate(&TranslateOptions::default());
    assert!(translation.unwrap().text().contains("!DICompileUnit"));
}
