//! Host code that launches a compute shader through the calls of MLIR's Vulkan runtime.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::str::FromStr;

use spirv::StorageClass;

use super::names::Names;
use crate::abi::{self, Binding, Parameter, ParameterKind, Scalar, Signature};
use crate::llvm::{self, Builder, Context, IntPredicate, Linkage, Machine, Value};
use crate::model::{EntryPoint, Type};
use crate::{Error, Module, Result};

const MAX_RANK: u32 = 3;

/// A type that the elements of a memref can have.
struct ElementType {
    scalar: Scalar,
    /// Its name in the runtime's calls, as in `bindMemRef1DFloat`.
    in_calls: &'static str,
    in_c: &'static str,
}

const ELEMENTS: [ElementType; 5] = [
    ElementType { scalar: Scalar::Float(32), in_calls: "Float", in_c: "float" },
    ElementType { scalar: Scalar::Float(16), in_calls: "Half", in_c: "uint16_t" },
    ElementType { scalar: Scalar::Signed(32), in_calls: "Int32", in_c: "int32_t" },
    ElementType { scalar: Scalar::Signed(16), in_calls: "Int16", in_c: "int16_t" },
    ElementType { scalar: Scalar::Signed(8), in_calls: "Int8", in_c: "int8_t" },
];

/// The runtime's functions, apart from those that bind memrefs. The last is spirl's own.
const CALLS: [&str; 7] = [
    "initVulkan",
    "setBinaryShader",
    "setEntryPoint",
    "setNumWorkGroups",
    "runOnVulkan",
    "deinitVulkan",
    "spirlLaunchStatus",
];

/// The rank and element type of a memref. It is read and written as `2:f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MemRefType {
    rank: u32,
    /// A row of `ELEMENTS`.
    element: usize,
}

/// What [`Module::stub`] makes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StubOptions {
    /// The compute shader, if the module has several entry points.
    pub entry: Option<String>,
    /// The function's name, which C must be able to declare. By default it is `launch_ENTRY`.
    pub name: Option<String>,
    /// Types in place of those that the shader suggests.
    pub memrefs: BTreeMap<Binding, MemRefType>,
}

/// A function that launches a shader, in each form that a build may want.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stub {
    /// LLVM IR for the host, as text.
    pub text: String,
    /// The same as bitcode.
    pub bitcode: Vec<u8>,
    /// The same as a relocatable object.
    pub object: Vec<u8>,
    /// A C header that declares it.
    pub header: String,
}

/// A memref parameter of the stub.
struct Buffer {
    name: String,
    binding: Binding,
    ty: MemRefType,
}

impl Module {
    /// Writes `i32 NAME(i64 x, i64 y, i64 z, ptr memref...)`, which runs that many groups of a compute
    /// shader and returns 0 on success. It has a memref for each buffer, in the order of their bindings.
    pub fn stub(&self, options: &StubOptions) -> Result<Stub> {
        let entry = self.entry_point(options.entry.as_deref())?;
        entry.require_compute()?;
        let (name, buffers) = (function_name(entry, options)?, buffers(self, entry, options)?);
        let (context, machine) = (Context::new(), Machine::baseline().map_err(Error::internal)?);
        let module = llvm::Module::new(&context, &name, &machine.triple(), &machine.layout());
        define(&module, &name, &self.specialized_words(), &entry.name, &buffers);
        module.verify().map_err(Error::internal)?;
        Ok(Stub {
            text: module.text(),
            bitcode: module.bitcode(),
            object: machine.object(&module).map_err(Error::internal)?,
            header: header(&name, &buffers).map_err(Error::internal)?,
        })
    }
}

fn function_name(entry: &EntryPoint, options: &StubOptions) -> Result<String> {
    let nearest = |wanted: &str| Names::of_functions().claim(wanted, &[]);
    let Some(name) = &options.name else { return Ok(nearest(&format!("launch_{}", entry.name))) };
    // MLIR's wrappers start with an underscore, which C keeps for such tools.
    let stem = name.strip_prefix("_mlir_ciface_").map_or(name.clone(), |rest| format!("f{rest}"));
    let is_runtime = CALLS.contains(&name.as_str())
        || ["bindMemRef", "MemRef", "mgpu", "spirlLaunch"].iter().any(|it| name.starts_with(it));
    if is_runtime || nearest(&stem) != stem {
        return Err(Error::usage(format_args!("{name:?} is no free name for a C function")));
    }
    Ok(name.clone())
}

fn buffers(module: &Module, entry: &EntryPoint, options: &StubOptions) -> Result<Vec<Buffer>> {
    let mut parameters = Signature::new(module, entry)?.parameters;
    if let Some(other) =
        parameters.iter().find(|it| it.kind != ParameterKind::Buffer || it.array_index.is_some())
    {
        let place = other.binding.map_or("push constants".into(), |it| format!("resource {it}"));
        let what = format_args!("a memref for the {place}, {other},");
        return Err(Error::unsupported(what));
    }
    // A caller passes every buffer of its kernel, used or not, so the unused ones become parameters too.
    // With several entry points nothing says whose an unused buffer is, and only those in `options` count.
    let sizes = module.explicit_sizes();
    let declared = (module.variables.iter())
        .filter(|it| matches!(it.storage, StorageClass::StorageBuffer | StorageClass::Uniform))
        .filter_map(|variable| abi::resource(module, variable, &sizes).ok()?);
    let is_wanted = |it: &Parameter| {
        module.entry_points.len() == 1
            || it.binding.is_some_and(|at| options.memrefs.contains_key(&at))
    };
    parameters.extend(declared.filter(is_wanted));
    let mut by_binding = BTreeMap::new();
    for parameter in &parameters {
        if let Some(binding) = parameter.binding {
            by_binding.entry(binding).or_insert(parameter);
        }
    }
    if let Some(binding) = options.memrefs.keys().find(|it| !by_binding.contains_key(it)) {
        return Err(Error::usage(format_args!("the shader has no buffer at {binding}")));
    }
    let buffer = |(binding, parameter): (Binding, &Parameter)| {
        let ty =
            options.memrefs.get(&binding).copied().or_else(|| MemRefType::of(module, parameter));
        let ty = ty.ok_or_else(|| {
            Error::usage(format_args!(
                "no memref has the elements or the rank of buffer {binding}, {}; give it another type",
                parameter.name
            ))
        })?;
        Ok(Buffer { name: parameter.name.clone(), binding, ty })
    };
    by_binding.into_iter().map(buffer).collect()
}

impl MemRefType {
    /// The type that a buffer suggests. If its block has one member, each level of arrays in that is a
    /// dimension, so `float m[][4]` is `2:f32`. A buffer that mixes types of number is a row of bytes.
    fn of(module: &Module, parameter: &Parameter) -> Option<Self> {
        let element = match parameter.element {
            None => return Self::new(1, Scalar::Signed(8)),
            Some(Scalar::Unsigned(bits)) => Scalar::Signed(bits),
            Some(scalar) => scalar,
        };
        let inside = |&ty: &_| match *module.ty(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
            _ => None,
        };
        let rank = match *module.members(module.variable(parameter.id)?.contents?) {
            [only] => std::iter::successors(inside(&only), inside).count(),
            _ => 1,
        };
        Self::new(rank.max(1) as u32, element)
    }

    fn new(rank: u32, element: Scalar) -> Option<Self> {
        let element = ELEMENTS.iter().position(|row| row.scalar == element)?;
        (1..=MAX_RANK).contains(&rank).then_some(Self { rank, element })
    }

    /// Such as `MemRef2DFloat`: the name of its struct, and the end of its binder's.
    fn c_name(self) -> String {
        format!("MemRef{}D{}", self.rank, ELEMENTS[self.element].in_calls)
    }
}

impl FromStr for MemRefType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (rank, name) = text.split_once(':')?;
            let element = ELEMENTS.iter().find(|row| row.scalar.to_string() == name)?;
            Self::new(rank.parse().ok()?, element.scalar)
        };
        parse().ok_or_else(|| {
            Error::usage("a memref is RANK:TYPE, of rank 1 to 3 and f32, f16, i32, i16 or i8")
        })
    }
}

impl fmt::Display for MemRefType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.rank, ELEMENTS[self.element].scalar)
    }
}

fn define<'c>(
    module: &llvm::Module<'c>,
    name: &str,
    words: &[u32],
    entry: &str,
    buffers: &[Buffer],
) {
    let context = module.context;
    let (pointer, void, int) = (context.pointer(0), context.void(), context.int(32));
    let types = [vec![context.int(64); 3], vec![pointer; buffers.len()]].concat();
    let function = module.add_function(name, int.function(&types, false));
    let constant = |suffix: &str, bytes: &[u8]| {
        let global = module.add_constant(&format!("{name}.{suffix}"), context.bytes(bytes), 0);
        global.set_alignment(4);
        global
    };
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
    let (spirv, entry) =
        (constant("spirv", &bytes), constant("entry", &[entry.as_bytes(), &[0]].concat()));

    let builder = Builder::new(context);
    builder.at_end(context.append_block(function, "start"));
    let call = |name: &str, result: llvm::Type<'c>, arguments: &[Value<'c>]| {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        builder.call(builder.declare(name, result.function(&types, false)), arguments)
    };
    let [init, set_shader, set_entry, set_groups, run, deinit, get_status] = CALLS;
    let runtime = call(init, pointer, &[]);
    let number = |value: u32| int.const_int(value.into());
    for (Buffer { binding, ty, .. }, memref) in buffers.iter().zip(function.parameters().skip(3)) {
        let arguments = [runtime, number(binding.set), number(binding.binding), memref];
        call(&format!("bind{}", ty.c_name()), void, &arguments);
    }
    call(set_shader, void, &[runtime, spirv, number(bytes.len() as u32)]);
    call(set_entry, void, &[runtime, entry]);
    // The runtime reads 32 bits of a count. A larger one must not wrap round to one that it accepts.
    let most = context.i64(u32::MAX.into());
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let count = function.parameter(axis);
        builder.select(builder.icmp(IntPredicate::ULT, count, most), count, most)
    });
    call(set_groups, void, &[runtime, x, y, z]);
    call(run, void, &[runtime]);
    // Weak, so that the stub also links with a runtime that has only MLIR's calls.
    let get_status = builder.declare(get_status, int.function(&[pointer], false));
    get_status.set_linkage(Linkage::ExternalWeak);
    let status = builder.either(
        builder.icmp(IntPredicate::NE, get_status, pointer.zero()),
        || vec![builder.call(get_status, &[runtime])],
        || vec![int.zero()],
    );
    call(deinit, void, &[runtime]);
    builder.ret(Some(status[0]));
}

fn header(name: &str, buffers: &[Buffer]) -> Result<String, fmt::Error> {
    let mut out =
        String::from("/* Generated by spirl. */\n#pragma once\n\n#include <stdint.h>\n\n");
    let types: BTreeSet<_> = buffers.iter().map(|buffer| buffer.ty).collect();
    for ty in types {
        let (name, rank, element) = (ty.c_name(), ty.rank, ELEMENTS[ty.element].in_c);
        writeln!(out, "#ifndef SPIRL_{name}\n#define SPIRL_{name}\ntypedef struct {name} {{")?;
        writeln!(out, "    {element} *allocated, *aligned;")?;
        writeln!(out, "    int64_t offset, sizes[{rank}], strides[{rank}];\n}} {name};\n#endif\n")?;
    }
    writeln!(out, "/* Runs the shader and waits for it. Returns 0 on success. */")?;
    writeln!(out, "#ifdef __cplusplus\nextern \"C\"\n#endif")?;
    write!(out, "int32_t {name}(\n    int64_t groups_x, int64_t groups_y, int64_t groups_z")?;
    for Buffer { name, binding, ty } in buffers {
        // The name goes in a comment, where it cannot clash with a macro or a type.
        let name = Names::of_parameters().claim(name, &[]);
        write!(out, ",\n    const {} * /* {binding}: {name} */", ty.c_name())?;
    }
    Ok(out + ");\n")
}
