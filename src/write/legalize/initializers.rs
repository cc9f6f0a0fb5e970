//! What has to run once before any kernel: LLVM's constructors, and the initialisers that SPIR-V
//! cannot state, such as one that holds its own variable's address. Both go into an entry point with
//! the mode `Initializer`.

use spirv::ExecutionMode;

use super::{Legalizer, alignment_at};
use crate::llvm::{Item, Linkage, Opcode, Value};
use crate::model::CONSTRUCTOR_LISTS;
use crate::write::address::Order;
use crate::write::place::blame_symbol;
use crate::write::target::{CONSTANT, GLOBAL, LOCAL, SPIR_KERNEL, is_kernel};
use crate::{Error, Result};

pub(super) fn defer(it: &Legalizer) -> Result<()> {
    let [constructors, mut destructors] = CONSTRUCTOR_LISTS.map(|name| take_list(it, name));
    let variables = Order::of(it.module).unstatable;
    // Destructors run from the highest priority down.
    destructors.iter_mut().for_each(|list| list.reverse());
    run_once(it, ExecutionMode::Initializer, &variables, constructors?)?;
    run_once(it, ExecutionMode::Finalizer, &[], destructors?)
}

/// Removes one of LLVM's lists, and gives its functions by their priority.
fn take_list<'c>(it: &Legalizer<'_, 'c>, name: &str) -> Result<Vec<Value<'c>>> {
    let Some(list) = it.module.global(name) else { return Ok(Vec::new()) };
    let mut rows = Vec::new();
    for row in list.initializer().iter().flat_map(|rows| rows.operands()) {
        let field = |index| row.constant_member(index).expect("the IR is verified");
        let mut function = field(1);
        while function.expression_opcode() == Some(Opcode::AddrSpaceCast) {
            function = function.operand(0);
        }
        if function.is_function() && function.value_type() == it.context.void().function(&[], false)
        {
            rows.push((field(0).as_unsigned(), function));
        } else if !function.is_zero() {
            let error = Error::unsupported("an entry that is no function without parameters");
            return Err(blame_symbol(list, error));
        }
    }
    list.erase_global();
    rows.sort_by_key(|&(priority, _)| priority);
    Ok(rows.into_iter().map(|(_, function)| function).collect())
}

/// Makes an entry point that sets these variables, and then runs these functions. It is only one, since
/// SPIR-V gives several no order.
fn run_once<'c>(
    it: &Legalizer<'_, 'c>,
    mode: ExecutionMode,
    variables: &[Value<'c>],
    functions: Vec<Value<'c>>,
) -> Result<()> {
    let give_mode = |kernel: Value<'c>| {
        let node = it.context.node(&[kernel.as_metadata(), it.context.number(mode as u32)]);
        it.module.add_metadata("spirv.ExecutionMode", node);
    };
    match (variables, &functions[..]) {
        // IR that was translated from SPIR-V lists the entry points that it had.
        ([], all) if all.iter().all(|&function| has_mode(it, function, mode)) => return Ok(()),
        ([], &[only]) if is_kernel(only) => {
            give_mode(only);
            return Ok(());
        }
        _ => {}
    }
    // Modules that are linked must not share the name, and they share no strong symbol.
    let is_strong = |it: &Value<'_>| !it.is_declaration() && it.linkage() == Linkage::External;
    let own = it.module.globals().chain(it.module.functions()).find(is_strong);
    let name = format!("spirl.{mode:?}.{}", own.map(Value::name).unwrap_or_default());
    let entry = it.module.add_function(&name, it.context.void().function(&[], false));
    entry.set_convention(SPIR_KERNEL);
    entry.set_linkage(Linkage::Internal);
    it.builder.at_end(it.context.append_block(entry, ""));
    it.builder.in_place_of(it.builder.ret(None));
    for &variable in variables {
        set_at_run_time(it, variable).map_err(|error| blame_symbol(variable, error))?;
    }
    for function in functions {
        // C++ for OpenCL makes each constructor a kernel, and nothing may call one.
        function.set_convention(0);
        it.builder.call(function, &[]);
    }
    give_mode(entry);
    Ok(())
}

fn has_mode<'c>(it: &Legalizer<'_, 'c>, function: Value<'c>, mode: ExecutionMode) -> bool {
    let states = |node: &Vec<Item<'c>>| {
        matches!(&node[..], [kernel, number]
            if kernel.constant() == Some(function) && number.number() == Some(mode as u32))
    };
    is_kernel(function)
        && it.module.metadata("spirv.ExecutionMode").unwrap_or_default().iter().any(states)
}

fn set_at_run_time<'c>(it: &Legalizer<'_, 'c>, old: Value<'c>) -> Result<()> {
    let variable = match old.ty().space() {
        Some(LOCAL) => return Err(Error::unsupported("an initialiser of local memory")),
        // Nothing can write constant memory. So the variable moves to global memory, and its address
        // is taken for one of constant memory, which it is wherever the two are the same.
        Some(CONSTANT) => {
            let new = it.module.redeclare_global(old, old.value_type(), GLOBAL);
            new.set_initializer(old.initializer().expect("it has an initialiser"));
            let address = it.builder.cast(Opcode::PtrToInt, new, it.size_type());
            old.replace_uses(it.builder.cast(Opcode::IntToPtr, address, old.ty()));
            old.erase_global();
            new
        }
        _ => old,
    };
    let value = variable.initializer().expect("it has an initialiser");
    let alignment = variable.alignment().max(1);
    store_parts(it, value, (variable, alignment), 0)?;
    variable.set_initializer(value.ty().zero());
    variable.set_read_only(false);
    Ok(())
}

/// Stores each scalar or vector of a constant that is not zero.
fn store_parts<'c>(
    it: &Legalizer<'_, 'c>,
    value: Value<'c>,
    (variable, alignment): (Value<'c>, u32),
    offset: u64,
) -> Result<()> {
    let ty = value.ty();
    if value.is_zero() || value.is_undefined() {
        return Ok(());
    }
    if !ty.is_aggregate() {
        it.builder.store_aligned(
            value,
            it.advance(variable, offset),
            alignment_at(alignment, offset),
        );
        return Ok(());
    }
    it.spend_all(ty.member_count())?;
    for index in 0..ty.member_count() as u32 {
        let member = value.constant_member(index).expect("an aggregate is no expression");
        store_parts(
            it,
            member,
            (variable, alignment),
            offset + it.module.layout().member_offset(ty, index),
        )?;
    }
    Ok(())
}
