//! Debug information that is broken.

use spirl::{Module, TranslateOptions, Translation};

use crate::assemble::assemble;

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

fn translate(broken: &str) -> Translation {
    let module = Module::parse(&assemble(&TEMPLATE.replace("BROKEN", broken))).unwrap();
    module.translate(&TranslateOptions::default()).unwrap()
}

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
        let translation = translate(broken);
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
    let chain: String = (0..60).map(variable).collect();
    let translation = translate(&format!("%v0 = OpExtInst %void %set DebugInfoNone {chain}"));
    assert!(translation.text().contains("!DICompileUnit"));
}

/// Structs in the shape of a comb, where each tooth ends in the struct before its own. No path from
/// the first is long, but one from the last goes through them all.
fn comb(teeth: usize) -> String {
    let mut text = "%none = OpExtInst %void %set DebugInfoNone\n".to_owned();
    for (tooth, step) in
        (0..teeth).flat_map(|tooth| (0..teeth - tooth).map(move |step| (tooth, step)))
    {
        let is_end = step + 1 == teeth - tooth;
        let along = if is_end { (tooth.saturating_sub(1), 0) } else { (tooth, step + 1) };
        let across = if step == 0 && !is_end { (tooth + 1, 0) } else { along };
        let own = format!("{tooth}_{step}");
        text += &format!(
            "%s{own} = OpExtInst %void %set DebugTypeComposite %name Structure %source 1 1 %unit %name %none None %a{own} %b{own}\n"
        );
        for (member, (tooth, step)) in [("a", along), ("b", across)] {
            text += &format!(
                "%{member}{own} = OpExtInst %void %set DebugTypeMember %name %s{tooth}_{step} %source 1 1 %s{own} %none %none None\n"
            );
        }
    }
    let last = teeth - 1;
    text + &format!(
        "%v = OpExtInst %void %set DebugGlobalVariable %name %s{last}_0 %source 1 1 %unit %name %none None"
    )
}

#[test]
fn cycles_do_not_lead_llvm_past_the_stack() {
    assert_eq!(translate(&comb(50)).notes(), [""; 0]);
    let notes = translate(&comb(120)).notes().concat();
    assert!(notes.contains("the size of the cycles in debug information"), "{notes}");
}
