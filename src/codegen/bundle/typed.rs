//! Functions that C can call, and the memory that they take from the heap.

use super::header::Declaration;
use crate::abi::SCRATCH_ALIGNMENT;
use crate::llvm::{Builder, IntPredicate, Module, Type, Value};

const NO_MEMORY: i32 = 3;

/// A parameter of a typed function.
#[derive(Clone)]
pub(super) struct CParameter<'c> {
    pub ty: Type<'c>,
    pub c_type: String,
    pub name: String,
}

impl<'c> CParameter<'c> {
    pub fn new(ty: Type<'c>, c_type: impl Into<String>, name: impl Into<String>) -> Self {
        Self { ty, c_type: c_type.into(), name: name.into() }
    }

    pub fn count(module: &Module<'c>, name: impl Into<String>) -> Self {
        Self::new(module.context.int(64), "uint64_t", name)
    }
}

/// Starts a function that returns an integer, and describes it for C.
pub(super) fn start<'c>(
    builder: &Builder<'c>,
    module: &Module<'c>,
    name: &str,
    bits: u32,
    parameters: &[CParameter<'c>],
) -> (Vec<Value<'c>>, Declaration) {
    let types: Vec<_> = parameters.iter().map(|it| it.ty).collect();
    let function = module.add_function(name, module.context.int(bits).function(&types, false));
    builder.at_end(module.context.append_block(function, ""));
    let parameters = parameters.iter().map(|it| (it.c_type.clone(), it.name.clone())).collect();
    (
        function.parameters().collect(),
        Declaration { result: format!("uint{bits}_t"), name: name.into(), parameters },
    )
}

/// Runs `work` with aligned memory from the heap, and gives its status.
pub(super) fn with_memory<'c>(
    builder: &Builder<'c>,
    bytes: Value<'c>,
    work: impl FnOnce(Value<'c>) -> Value<'c>,
) -> Value<'c> {
    let (context, pointer) = (builder.context, builder.context.pointer(0));
    if bytes.is_zero() {
        return work(pointer.zero());
    }
    let allocate = builder.declare("aligned_alloc", pointer.function(&[context.int(64); 2], false));
    let memory =
        builder.call(allocate, &[context.i64(SCRATCH_ALIGNMENT as i64), aligned(builder, bytes)]);
    let run = || {
        let status = work(memory);
        builder
            .call(builder.declare("free", context.void().function(&[pointer], false)), &[memory]);
        vec![status]
    };
    builder.either(builder.icmp(IntPredicate::NE, memory, pointer.zero()), run, || {
        vec![context.i32(NO_MEMORY)]
    })[0]
}

pub(super) fn aligned<'c>(builder: &Builder<'c>, bytes: Value<'c>) -> Value<'c> {
    let low_bits = bytes.ty().const_int(SCRATCH_ALIGNMENT - 1);
    builder.and(builder.add(bytes, low_bits), builder.not(low_bits))
}
