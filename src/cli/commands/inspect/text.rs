//! The report for people.

use std::fmt::Display;

use spirl::reflect::{
    BuiltIn, EntryPoint, ExecutionMode, InterfaceVariable, Member, Reflection, Resource,
    SpecConstant, Symbol,
};

pub fn report(version: &str, module: &Reflection) -> String {
    let mut lines = vec![format!("SPIR-V {version} from {}", module.producer)];
    if let Some(source) = &module.source {
        lines.push(format!("source: {source}"));
    }
    lines.push(format!("model: {:?} {:?}", module.addressing, module.memory_model));
    let capabilities: Vec<_> = module.capabilities.iter().map(|it| format!("{it:?}")).collect();
    for (title, names) in [("capabilities", &capabilities), ("extensions", &module.extensions)] {
        if !names.is_empty() {
            lines.push(format!("{title}: {}", names.join(" ")));
        }
    }
    for entry in &module.entry_points {
        let parameters: Vec<_> =
            entry.parameters.iter().map(|it| declaration(&it.ty, it.name.as_deref())).collect();
        let heading = format!("{:?} {}({})", entry.stage, entry.name, parameters.join(", "));
        section(&mut lines, heading, entry_point(entry));
    }
    let lists: [(_, Vec<_>); 4] = [
        ("specialisation constants:", module.spec_constants.iter().map(spec_constant).collect()),
        ("resources:", module.resources.iter().map(resource).collect()),
        ("imports:", module.imports.iter().map(symbol).collect()),
        ("exports:", module.exports.iter().map(symbol).collect()),
    ];
    for (heading, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        section(&mut lines, heading.to_owned(), items);
    }
    for structure in &module.structs {
        let size = if structure.bytes == 0 {
            String::new()
        } else {
            format!(" {} bytes", structure.bytes)
        };
        section(
            &mut lines,
            format!("struct {}:{size}", structure.name),
            structure.members.iter().map(member),
        );
    }
    crate::text::lines(lines)
}

fn section(lines: &mut Vec<String>, heading: String, items: impl IntoIterator<Item = String>) {
    lines.extend([String::new(), heading]);
    lines.extend(items.into_iter().map(|item| format!("  {item}")));
}

fn declaration(ty: &str, name: Option<&str>) -> String {
    name.map_or_else(|| ty.to_owned(), |name| format!("{ty} {name}"))
}

fn note(label: &str, value: Option<impl Display>) -> Option<String> {
    value.map(|value| format!("{label} {value}"))
}

fn built_in_note(built_in: Option<BuiltIn>) -> Option<String> {
    built_in.map(|built_in| format!("built-in {built_in:?}"))
}

/// Adds the notes that there are, in brackets.
fn with_notes<const N: usize>(text: String, notes: [Option<String>; N]) -> String {
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    if notes.is_empty() { text } else { format!("{text} ({})", notes.join(", ")) }
}

fn entry_point(entry: &EntryPoint) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some([x, y, z]) = entry.group_size {
        lines.push(format!("group size: {x},{y},{z}"));
    }
    for mode in entry.modes.iter().filter(|mode| mode.kind != ExecutionMode::LocalSize) {
        let values: String = mode.values.iter().map(|value| format!(" {value}")).collect();
        lines.push(format!("mode: {:?}{values}", mode.kind));
    }
    if entry.local_bytes > 0 {
        lines.push(format!("local memory: {} bytes", entry.local_bytes));
    }
    if !entry.gpu_parameters.is_empty() {
        lines.push(format!("parameters on a GPU: {}", entry.gpu_parameters.join(", ")));
    }
    lines.extend(entry.inputs.iter().map(|input| interface_variable("input", input)));
    lines.extend(entry.outputs.iter().map(|output| interface_variable("output", output)));
    lines
}

fn interface_variable(direction: &str, it: &InterfaceVariable) -> String {
    let notes = [
        note("location", it.location),
        note("component", it.component),
        built_in_note(it.built_in),
    ];
    with_notes(format!("{direction}: {}", declaration(&it.ty, it.name.as_deref())), notes)
}

fn spec_constant(it: &SpecConstant) -> String {
    format!("{}: {} = {}", it.id, declaration(&it.ty.to_string(), it.name.as_deref()), it.value)
}

/// The place is written as `--bind` takes it.
fn resource(it: &Resource) -> String {
    let place = it
        .binding
        .map_or_else(String::new, |binding| format!("{}.{binding}: ", it.set.unwrap_or(0)));
    let name = it.name.as_deref().filter(|&name| name != it.ty);
    let notes = [Some(format!("{:?}", it.kind)), it.read_only.then(|| "read-only".to_owned())];
    with_notes(place + &declaration(&it.ty, name), notes)
}

fn member(it: &Member) -> String {
    let notes = [
        note("offset", it.offset),
        note("array stride", it.array_stride),
        note("matrix stride", it.matrix_stride),
        it.row_major.then(|| "row-major".to_owned()),
        note("location", it.location),
        built_in_note(it.built_in),
    ];
    with_notes(declaration(&it.ty, it.name.as_deref()), notes)
}

fn symbol(it: &Symbol) -> String {
    format!("{}: {}", it.name, it.ty)
}
