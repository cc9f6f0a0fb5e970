//! The report for scripts. Every key is always there, with `null` for what a module does not say.

use std::fmt::Debug;

use serde_json::{Value, json};

use super::{EntryPoint, InterfaceVariable, Member, Reflection, Resource, SpecConstant, Symbol};

impl crate::Module {
    /// Its [reflection](Self::reflect), as `spirl inspect --json` prints it.
    pub fn reflect_json(&self) -> Value {
        let (major, minor) = self.version();
        report(&format!("{major}.{minor}"), &self.reflect())
    }
}

fn report(version: &str, module: &Reflection) -> Value {
    json!({
        "version": version,
        "producer": module.producer,
        "source": module.source,
        "addressing": name(module.addressing),
        "memory_model": name(module.memory_model),
        "capabilities": each(&module.capabilities, |it| name(it)),
        "extensions": module.extensions,
        "entry_points": each(&module.entry_points, entry_point),
        "spec_constants": each(&module.spec_constants, spec_constant),
        "resources": each(&module.resources, resource),
        "structs": each(&module.structs, |it| json!({"name": it.name, "bytes": it.bytes, "members": each(&it.members, member)})),
        "imports": each(&module.imports, symbol),
        "exports": each(&module.exports, symbol),
    })
}

fn each<T>(items: &[T], describe: impl Fn(&T) -> Value) -> Value {
    items.iter().map(describe).collect()
}

/// An enumerant, by its name.
fn name(enumerant: impl Debug) -> Value {
    format!("{enumerant:?}").into()
}

fn entry_point(it: &EntryPoint) -> Value {
    json!({
        "name": it.name,
        "stage": name(it.stage),
        "parameters": each(&it.parameters, |it| json!({"name": it.name, "type": it.ty})),
        "gpu_parameters": it.gpu_parameters,
        "modes": each(&it.modes, |it| json!({"name": name(it.kind), "values": it.values})),
        "group_size": it.group_size,
        "local_bytes": it.local_bytes,
        "inputs": each(&it.inputs, interface_variable),
        "outputs": each(&it.outputs, interface_variable),
    })
}

fn interface_variable(it: &InterfaceVariable) -> Value {
    json!({
        "name": it.name,
        "type": it.ty,
        "location": it.location,
        "component": it.component,
        "built_in": it.built_in.map(name),
        "struct": it.structure,
    })
}

/// The value is a string, since JSON has no infinity and loses the digits of large integers.
fn spec_constant(it: &SpecConstant) -> Value {
    json!({"id": it.id, "name": it.name, "type": it.ty.to_string(), "bytes": it.bytes, "value": it.value})
}

fn resource(it: &Resource) -> Value {
    json!({
        "name": it.name,
        "kind": name(it.kind),
        "type": it.ty,
        "set": it.set,
        "binding": it.binding,
        "count": it.count,
        "read_only": it.read_only,
        "struct": it.structure,
    })
}

fn member(it: &Member) -> Value {
    json!({
        "name": it.name,
        "type": it.ty,
        "offset": it.offset,
        "array_stride": it.array_stride,
        "matrix_stride": it.matrix_stride,
        "row_major": it.row_major,
        "location": it.location,
        "built_in": it.built_in.map(name),
        "struct": it.structure,
    })
}

fn symbol(it: &Symbol) -> Value {
    json!({"name": it.name, "kind": if it.is_function { "function" } else { "variable" }, "type": it.ty})
}
