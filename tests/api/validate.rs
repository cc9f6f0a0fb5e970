//! Each rule of the validator refuses a module that breaks it, and producers' liberties pass.

use spirl::Module;

use crate::assemble::{kernel, refusal};

const IMAGE: &str =
    "%image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly; %picture = OpUndef %image
    %float4 = OpTypeVector %float 4";
const MATRIX: &str = "%matrix = OpTypeMatrix %float2 3; %m = OpUndef %matrix";
const DIAMOND: &str = "OpBranchConditional %true %yes %no; %yes = OpLabel; %y = OpIAdd %int %1i %1i
    OpBranch %join; %no = OpLabel; OpBranch %join; %join = OpLabel";

#[test]
#[rustfmt::skip]
fn wrong_declarations_are_refused() {
    for (globals, cause) in [
        ("%t = OpTypeVector %pair 2", "expected a scalar type"),
        ("%t = OpTypeStruct %t", "is not defined yet"),
        ("%t = OpTypeStruct %void", "expected a type of data"),
        ("%t = OpTypeArray %int %1f", "expected an integer constant"),
        ("%t = OpTypeFloat 24", "a float of 24 bits is not supported"),
        ("%r = OpTypeRuntimeArray %int; %t = OpTypeStruct %r %int", "not the last member"),
        ("OpTypeForwardPointer %t Generic; %t = OpTypePointer Generic %t", "must lead to a struct"),
        ("%t = OpTypePointer PushConstant %pair", "a kernel cannot use the storage class PushConstant"),
        ("OpTypeForwardPointer %t CrossWorkgroup; %z = OpConstantNull %t; %c = OpSpecConstantOp %pointer AccessChain %z %1i
            %t = OpTypePointer CrossWorkgroup %pair", "expected a pointer to f32"),
        ("OpExecutionModeId %main LocalSize 1 1 1", "ids where numbers are due"),
        ("%c = OpConstantTrue %int", "expected bool"),
        ("%c = OpConstantComposite %int2 %1i", "has 2 parts, not 1"),
        ("%c = OpConstantComposite %pair %1i %1i", "expected f32"),
        ("%c = OpConstantComposite %int2 %1i %c", "is not defined yet"),
        ("%c = OpSpecConstantOp %int IAdd %1i %1l", "of type i64, expected i32"),
        ("%v = OpVariable %pointer Workgroup", "not that of its type"),
        ("%v = OpVariable %pointer CrossWorkgroup %1f", "expected i32"),
        ("OpDecorate %p Alignment 3", "not a power of two"),
        ("OpDecorate %p FuncParamAttr Sret", "no result for an Sret"),
        ("OpDecorate %int Block", "only a struct can be decorated as Block"),
        ("OpDecorate %pointer BufferBlock", "only a struct can be decorated as BufferBlock"),
        ("OpMemberDecorate %pair 2 Offset 0", "no member 2"),
        ("OpDecorate %v BuiltIn GlobalSize; %v = OpVariable %pointer CrossWorkgroup", "expected 3 x i32 or i64"),
        (r#"OpEntryPoint Kernel %main "main""#, "the same name"),
        (r#"OpEntryPoint Kernel %int "other""#, "expected a function"),
        ("%f = OpFunction %void None %signature; OpFunctionEnd", "has 1 parameters, but it declares 0"),
        ("OpStore %1i %1i", "cannot stand outside a function"),
    ] {
        refusal(&kernel(globals, ""), cause);
    }
}

#[test]
#[rustfmt::skip]
fn wrong_types_are_refused() {
    for (globals, body, cause) in [
        ("", "%x = OpLoad %int %int", "is the type i32, expected a value"),
        ("", "%x = OpLoad %int %nothing", "is not defined"),
        ("", "%x = OpLoad %float %p", "expected a pointer to f32"),
        ("", "OpStore %p %1f", "expected i32"),
        ("", "OpStore %p %1i Aligned 6", "not a power of two"),
        ("", "%x = OpFAdd %int %1i %1i", "the result type is i32"),
        ("", "%x = OpIEqual %bool %ints %ints", "expected one integer"),
        ("", "%x = OpSelect %int %1i %1i %1i", "expected one bool"),
        ("", "%x = OpBitcast %long %1i", "cannot be read as i64"),
        ("", "%x = OpConvertFToU %int2 %1f", "expected <2 x float>"),
        ("", "%x = OpCompositeExtract %int %ints 2", "index 2 is past the 2 parts"),
        ("", "%x = OpCompositeInsert %pair %1i %both 1", "expected f32"),
        ("", "%x = OpCompositeConstruct %int2 %ints %1i", "expected 3 components"),
        ("", "%x = OpVectorShuffle %int2 %ints %ints 0 4", "component 4 is past"),
        ("", "%x = OpAccessChain %pointer %p %0i", "which has no parts"),
        ("", "%x = OpPtrAccessChain %pointer %p %1f", "expected one integer"),
        ("", "%x = OpVariable %pointer CrossWorkgroup", "storage class Function"),
        ("", "%x = OpAtomicIAdd %int %p %1f %0i %1i", "expected an integer"),
        ("", "%x = OpAtomicIAdd %long %p %1i %0i %1l", "expected a pointer to i64"),
        ("", "%x = OpGroupFAdd %int %2i Reduce %1i", "the result type is i32"),
        ("", "%x = OpFunctionCall %void %main", "takes 1 arguments, not 0"),
        ("", "%x = OpFunctionCall %void %main %p; OpStore %p %x", "expected a value with a size"),
        ("", "%x = OpVariableLengthArrayINTEL %pointer %1i", "expected a Function pointer"),
        ("%queue = OpTypeQueue; %q = OpUndef %queue", "%x = OpEnqueueKernel %int %q %0i %both %0i %p %p %main %p %1i %1i %1f", "expected one integer"),
        ("%endless = OpTypeRuntimeArray %int", "%x = OpUndef %endless; %y = OpCompositeExtract %int %x 0", "expected a value with a size"),
        ("%other = OpTypeStruct %float %int", "%x = OpCopyLogical %other %both", "expected a type built like"),
        // OpCompositeConstructReplicateEXT.
        ("", "OpNoLine; !0x0004116f %pair %x %1i", "expected f32"),
        ("", "%x = OpExtInst %float %cl fmax %1f %1i", "expected f32"),
        ("", "%x = OpExtInst %int2 %cl vloadn %1l %p 4", "expected <4 x number>"),
        ("", "%x = OpExtInst %int %cl u_upsample %1i %1i", "expected one i16"),
        ("", "%x = OpExtInst %float2 %glsl Cross %floats %floats", "expected <3 x float>"),
        (MATRIX, "%x = OpMatrixTimesVector %float2 %m %floats", "cannot make <2 x f32>"),
        (MATRIX, "%x = OpExtInst %float %glsl Determinant %m", "cannot make f32"),
        (IMAGE, "%x = OpImageRead %float4 %picture %1i", "N from 2 to 4"),
        (IMAGE, "%x = OpImageRead %float4 %picture %ints Sample %1f", "expected one integer"),
        (IMAGE, "%x = OpImageQuerySize %int %picture", "expected <2 x integer>"),
    ] {
        refusal(&kernel(globals, body), cause);
    }
}

#[test]
#[rustfmt::skip]
fn wrong_control_flow_is_refused() {
    for (start, end, cause) in [
        ("%next = OpLabel", "", "has no terminator"),
        ("OpReturn", "", "not in a block"),
        ("%t = OpTypeInt 8 0", "", "cannot stand in a block"),
        ("OpBranch %entry; %next = OpLabel", "", "the first block"),
        ("OpBranch %1i; %next = OpLabel", "", "expected a label"),
        ("OpReturnValue %1i; %next = OpLabel", "", "expected void"),
        ("OpSwitch %1i %next 1 %next 1 %next; %next = OpLabel", "", "two cases for 1"),
        ("%x = OpIAdd %int %x %1i", "", "used before it is defined"),
        (DIAMOND, "OpStore %p %y", "does not dominate"),
        (DIAMOND, "%x = OpPhi %int %y %yes %y %no", "does not dominate"),
        (DIAMOND, "%x = OpPhi %int %y %yes", "no value for block"),
        (DIAMOND, "%x = OpPhi %int %y %yes %1f %no", "expected i32"),
        (DIAMOND, "%x = OpPhi %int %y %yes %1i %no %1i %entry", "does not branch here"),
        (DIAMOND, "%x = OpPhi %int %y %yes %1i %no %2i %no", "two values for block"),
        (DIAMOND, "OpStore %p %1i; %x = OpPhi %int %y %yes %1i %no", "at the start of a block"),
    ] {
        refusal(&kernel("", &format!("{start}; {end}")), cause);
    }
    let other = "%f = OpFunction %void None %signature; %q = OpFunctionParameter %pointer; %l = OpLabel; OpReturn
        OpFunctionEnd";
    refusal(&kernel(other, "OpStore %q %1i"), "belongs to another function");
}

#[test]
#[rustfmt::skip]
fn what_producers_emit_is_accepted() {
    for (globals, body) in [
        ("OpDecorate %p Alignment 4; OpDecorate %p Alignment 4; OpName %gone \"x\"", ""),
        ("%again = OpTypeInt 32 0", "%x = OpIAdd %again %1i %1i"),
        ("%other = OpTypePointer CrossWorkgroup %float; %q = OpUndef %other", "%x = OpFunctionCall %void %main %q"),
        ("%empty = OpTypeArray %int %0i; %single = OpTypeVector %int 1", "%x = OpBitcast %single %1i"),
        ("OpTypeForwardPointer %next Generic; %node = OpTypeStruct %next; %next = OpTypePointer Generic %node", ""),
        ("%endless = OpTypeRuntimeArray %int", "%x = OpUndef %endless"),
        ("%twin = OpTypeStruct %int %float; %a = OpTypeArray %pair %2i; %b = OpTypeArray %twin %2i; %v = OpUndef %a", "%x = OpCopyLogical %b %v"),
        // A block before its dominator.
        ("", "OpBranch %b; %a = OpLabel; OpStore %p %x; OpReturn; %b = OpLabel; %x = OpLoad %int %p; OpBranch %a
            %dead = OpLabel"),
        // One input for each edge, and a 64-bit case.
        ("", "OpSwitch %1l %a 0x100000000 %a 0 %a; %a = OpLabel; %x = OpPhi %int %1i %entry %1i %entry"),
    ] {
        Module::parse(&kernel(globals, body)).unwrap_or_else(|error| panic!("{globals} {body}: {error}"));
    }
}
