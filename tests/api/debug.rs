//! Debug information that is broken.

use spirl::{Module, TranslateOptions, Translation};

use crate::assemble::{assemble, bytes, words};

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
    BODY
    OpReturn
    OpFunctionEnd"#;

fn translate(broken: &str) -> Translation {
    translate_with(broken, "")
}

fn translate_with(broken: &str, body: &str) -> Translation {
    let text = TEMPLATE.replace("BROKEN", broken).replace("BODY", body);
    let module = Module::parse(&assemble(&text)).unwrap();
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
fn llvm_spirv_numbers_parameters_by_literals() {
    // The third id is a constant, and the second is not.
    let text = r#"OpCapability Addresses OpCapability Kernel OpCapability Linkage
        %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
        OpMemoryModel Physical64 OpenCL
        %int = OpTypeInt 32 0
        %zero = OpConstant %int 0
        %name = OpString "x"
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %none = OpExtInst %void %set DebugInfoNone
        %source = OpExtInst %void %set DebugSource %name
        %unit = OpExtInst %void %set DebugCompilationUnit %zero %zero %source %zero
        %f = OpExtInst %void %set DebugFunction %name %none %source %zero %zero %unit %name %zero %zero
        %empty = OpExtInst %void %set DebugExpression
        %a = OpExtInst %void %set DebugLocalVariable %name %none %source %zero %zero %f %zero !2
        %b = OpExtInst %void %set DebugLocalVariable %name %none %source %zero %zero %f %zero !3
        %k = OpFunction %void None %signature
        %entry = OpLabel
        %1 = OpExtInst %void %set DebugFunctionDefinition %f %k
        %2 = OpExtInst %void %set DebugValue %a %zero %empty
        %3 = OpExtInst %void %set DebugValue %b %zero %empty
        OpReturn
        OpFunctionEnd"#;
    let mut words = words(&assemble(text));
    words[2] = 6 << 16;
    let module = Module::parse(&bytes(&words)).unwrap();
    for module in [Module::link(&[&module]).unwrap(), module] {
        let translation = module.translate(&TranslateOptions::default()).unwrap();
        let (text, notes) = (translation.text(), translation.notes());
        assert!(text.contains("arg: 2,") && text.contains("arg: 3,"), "{notes:?}\n{text}");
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

#[test]
fn what_llvm_would_reject_is_left_out_and_the_rest_stays() {
    let declarations = "
        %int = OpTypeInt 32 0  %32 = OpConstant %int 32
        %type = OpExtInst %void %set DebugTypeBasic %name %32 Unsigned
        %action = OpExtInst %void %set DebugTypeFunction None %void
        %f = OpExtInst %void %set DebugFunction %name %action %source 1 1 %unit %name FlagTypePassByValue|FlagTypePassByReference 1 %k
        %block = OpExtInst %void %set DebugLexicalBlock %source 0 5 %f
        %a = OpExtInst %void %set DebugLocalVariable %name %type %source 1 1 %f None 1
        %b = OpExtInst %void %set DebugLocalVariable %name %type %source 2 1 %f None 1
        %end = OpExtInst %void %set DebugOperation StackValue
        %bare = OpExtInst %void %set DebugOperation !8
        %beyond = OpExtInst %void %set DebugOperation Fragment 16 32
        %plain = OpExtInst %void %set DebugExpression
        %e1 = OpExtInst %void %set DebugExpression %end %end
        %e2 = OpExtInst %void %set DebugExpression %bare
        %e3 = OpExtInst %void %set DebugExpression %beyond";
    let values = ["%a %32 %plain", "%b %32 %plain", "%a %32 %e1", "%a %32 %e2", "%a %32 %e3"];
    let record =
        |(index, operands)| format!("%r{index} = OpExtInst %void %set DebugValue {operands}\n");
    let records: String = values.into_iter().enumerate().map(record).collect();
    let body = format!("%s = OpExtInst %void %set DebugScope %block\n{records}");
    let translation = translate_with(declarations, &body);
    assert_eq!(translation.notes(), [""; 0]);
    assert_eq!(translation.text().matches("#dbg_value").count(), 1);
}

#[test]
fn a_value_of_another_function_is_left_out() {
    let declarations = "
        %int = OpTypeInt 32 0  %pointer = OpTypePointer Function %int
        %none = OpExtInst %void %set DebugInfoNone
        %f = OpExtInst %void %set DebugFunction %name %none %source 1 1 %unit %name None 1 %other
        %a = OpExtInst %void %set DebugLocalVariable %name %none %source 1 1 %f None
        %plain = OpExtInst %void %set DebugExpression
        %other = OpFunction %void None %signature  %start = OpLabel
        %record = OpExtInst %void %set DebugDeclare %a %foreign %plain
        OpReturn OpFunctionEnd";
    let translation = translate_with(declarations, "%foreign = OpVariable %pointer Function");
    assert_eq!(translation.notes(), [""; 0]);
    assert!(translation.text().contains("!DISubprogram"));
}
