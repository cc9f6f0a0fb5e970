//! The work-group memory that a shader asks to find cleared, in code that runs here.

use spirv::{BuiltIn, MemorySemantics, Op, Scope, StorageClass};

use crate::Result;
use crate::builtin::Operation;
use crate::llvm::{Linkage, Value};
use crate::model::EntryPoint;
use crate::translate::call::{Call, Operand};
use crate::translate::{Output, Types, Variable};

/// The function to start in: `main`, or one that first has the whole group clear its variables.
pub fn wrap<'c>(
    types: &Types<'_, 'c>,
    variables: &[Variable<'c>],
    entry: &EntryPoint,
    main: Value<'c>,
) -> Result<Value<'c>> {
    let is_cleared = |variable: &&Variable<'c>| {
        variable.storage == StorageClass::Workgroup
            && variable.global.initializer().is_some_and(Value::is_zero)
    };
    let cleared: Vec<_> = variables.iter().filter(is_cleared).collect();
    if cleared.is_empty() || types.source.is_kernel() {
        return Ok(main);
    }
    let out = types.out;
    let start = out.module.add_function("spirl.start", main.value_type());
    main.set_linkage(Linkage::Internal);
    out.enter(out.context.append_block(start, ""));
    let index = Operation::Variable(BuiltIn::LocalInvocationIndex);
    let index = out.call_builtin(&Call::new(index, Vec::new(), out.size_type()))?;
    let size = types.source.group_size(entry).unwrap_or([1; 3]);
    let invocations = size.into_iter().fold(1, u32::saturating_mul);
    for variable in cleared {
        clear_share(out, variable.global, index, invocations);
    }
    barrier(out)?;
    out.builder.call(main, &[]);
    out.builder.ret(None);
    Ok(start)
}

/// Clears the words `index`, `index + invocations` and so on, in place of the initialiser.
fn clear_share<'c>(out: &Output<'c>, global: Value<'c>, index: Value<'c>, invocations: u32) {
    let (b, long) = (&out.builder, out.size_type());
    global.set_initializer(global.value_type().undef());
    let bytes = out.module.layout().size(global.value_type());
    let word_bytes = if bytes.is_multiple_of(4) && global.alignment() >= 4 { 4 } else { 1 };
    let (word, words) = (out.context.int(8 * word_bytes), bytes / u64::from(word_bytes));
    b.repeat(index, long.const_int(words), long.const_int(invocations.into()), |at| {
        b.store(word.zero(), b.gep(word, global, &[at]));
    });
}

fn barrier<'c>(out: &Output<'c>) -> Result<Value<'c>> {
    let order = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
    let words = [Scope::Workgroup as u32, Scope::Workgroup as u32, order.bits()];
    let operands = words.map(|word| Operand::literal(out.context, word)).into();
    out.call_builtin(&Call::new(Operation::Core(Op::ControlBarrier), operands, out.context.void()))
}
