//! Refuses what no legalising can help, and what is past a limit, while the IR is still as the user
//! knows it. The later steps may then recurse over types and constants.

use rustc_hash::FxHashMap;

use super::place::{blame, blame_symbol};
use super::target::{self, Target};
use crate::llvm::{AttributePlace, Module, Opcode, Type, TypeKind, Value};
use crate::parse::{MOST_COMPONENTS, MOST_INTEGER_BITS};
use crate::{Error, Limits, Result};

/// The attributes of a parameter that name what it points at.
pub(super) const POINTEE_ATTRIBUTES: [&str; 3] = ["byval", "sret", "byref"];

pub(super) fn check<'c>(module: &Module<'c>, target: Target, limits: &Limits) -> Result<()> {
    if !module.assembly().trim().is_empty() {
        return Err(Error::unsupported("assembly language in a module"));
    }
    let mut checker = ModuleChecker {
        module,
        target,
        limits,
        types: FxHashMap::default(),
        constants: FxHashMap::default(),
    };
    let is_needed = |symbol: &Value<'_>| symbol.is_used() || !symbol.is_declaration();
    for global in module.globals().filter(is_needed) {
        checker.global(global).map_err(|error| blame_symbol(global, error))?;
    }
    for alias in module.aliases() {
        checker.constant(alias.operand(0), 0).map_err(|error| blame_symbol(alias, error))?;
    }
    for function in module.functions().filter(|function| !function.is_declaration()) {
        checker.signature(function).map_err(|error| blame_symbol(function, error))?;
        for instruction in function.instructions() {
            checker.instruction(instruction).map_err(|error| blame(instruction, error))?;
        }
    }
    Ok(())
}

/// How large a type is.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: u64,
    /// Its scalars and composites.
    parts: u64,
    /// Its size without padding. Unlike LLVM's count, this does not wrap.
    bytes: u64,
}

struct ModuleChecker<'a, 'c> {
    module: &'a Module<'c>,
    target: Target,
    limits: &'a Limits,
    types: FxHashMap<Type<'c>, Extent>,
    /// For each constant that has operands: its depth, and the operations in it if it is an expression.
    constants: FxHashMap<Value<'c>, (u64, u64)>,
}

impl<'c> ModuleChecker<'_, 'c> {
    fn global(&mut self, global: Value<'c>) -> Result<()> {
        if global.is_thread_local() {
            return Err(Error::unsupported("a thread-local variable"));
        }
        self.ty(global.ty(), 0)?;
        self.ty(global.value_type(), 0)?;
        global.initializer().map_or(Ok(()), |value| self.constant(value, 0).map(drop))
    }

    fn signature(&mut self, function: Value<'c>) -> Result<()> {
        if function.value_type().is_variadic() {
            return Err(Error::unsupported("a variadic function"));
        }
        if target::is_kernel(function) && !function.has_name() {
            return Err(Error::unsupported("a kernel without a name"));
        }
        self.declaration(function)
    }

    fn declaration(&mut self, function: Value<'c>) -> Result<()> {
        self.value_type(function.value_type().result())?;
        for (index, parameter) in (0..).zip(function.parameters()) {
            self.value_type(parameter.ty())?;
            for name in POINTEE_ATTRIBUTES.iter().filter(|_| parameter.ty().is_pointer()) {
                if let Some(attribute) = function.attribute(AttributePlace::Parameter(index), name)
                {
                    self.ty(attribute.ty(), 0)?;
                }
            }
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: Value<'c>) -> Result<()> {
        use Opcode::*;
        match instruction.opcode().expect("it is an instruction") {
            Invoke | Resume | LandingPad | CatchPad | CatchRet | CatchSwitch | CleanupPad
            | CleanupRet => return Err(Error::unsupported("handling exceptions")),
            IndirectBr | CallBr => {
                return Err(Error::unsupported("a branch to a computed address"));
            }
            VAArg => return Err(Error::unsupported("reading variadic arguments")),
            Call if instruction.callee().is_assembly() => {
                return Err(Error::unsupported("inline assembly"));
            }
            Alloca => drop(self.ty(instruction.allocated_type(), 0)?),
            GetElementPtr => drop(self.ty(instruction.source_type(), 0)?),
            _ => {}
        }
        self.value_type(instruction.ty())?;
        for operand in instruction.operands().filter(|operand| operand.is_constant()) {
            self.value_type(operand.ty())?;
            self.constant(operand, 0)?;
        }
        Ok(())
    }

    fn value_type(&mut self, ty: Type<'c>) -> Result<()> {
        let parts = self.ty(ty, 0)?.parts;
        Limits::check("the number of parts in a value", parts, self.limits.value_parts)
    }

    /// `above` is the depth at which the type stands in another.
    fn ty(&mut self, ty: Type<'c>, above: u64) -> Result<Extent> {
        let known = self.types.get(&ty).copied();
        let depth = above + known.map_or(1, |extent| extent.depth);
        Limits::check("the depth of a type", depth, self.limits.nesting_depth)?;
        if let Some(extent) = known {
            return Ok(extent);
        }
        let (inner, count) = self.inner_types(ty)?;
        let mut extent = Extent::default();
        for inner in inner {
            let part = self.ty(inner, above + 1)?;
            extent.depth = extent.depth.max(part.depth);
            extent.parts = extent.parts.saturating_add(part.parts.saturating_mul(count));
            extent.bytes = extent.bytes.saturating_add(part.bytes.saturating_mul(count));
        }
        if !ty.is_composite() {
            extent.bytes = ty.bits().unwrap_or(self.target.pointer_bits).div_ceil(8).into();
        }
        Limits::check("the size of a type in bytes", extent.bytes, self.limits.type_bytes)?;
        let extent =
            Extent { depth: extent.depth + 1, parts: extent.parts.saturating_add(1), ..extent };
        self.types.insert(ty, extent);
        Ok(extent)
    }

    /// The types that one is made of, and how often it holds each.
    fn inner_types(&self, ty: Type<'c>) -> Result<(Vec<Type<'c>>, u64)> {
        match ty.kind() {
            TypeKind::Int { bits } => {
                Limits::check("the width of an integer", bits.into(), MOST_INTEGER_BITS.into())?;
            }
            TypeKind::Pointer { space } => {
                if space != target::INPUT {
                    target::storage_class(space)?;
                }
                let (bits, expected) =
                    (8 * self.module.layout().size(ty), self.target.pointer_bits);
                if bits != u64::from(expected) {
                    return Err(Error::unsupported(format_args!(
                        "a pointer of {bits} bits on a target whose pointers have {expected}"
                    )));
                }
            }
            TypeKind::Vector { length } => {
                Limits::check("the number of components", length.into(), MOST_COMPONENTS.into())?;
                return Ok((vec![ty.element()], length.into()));
            }
            TypeKind::Array { length } => return Ok((vec![ty.element()], length)),
            TypeKind::Struct => return Ok((ty.members().collect(), 1)),
            TypeKind::Other if !ty.is_marker() => {
                let handle = ty.as_target_type().filter(|it| it.name.starts_with("spirv."));
                let handle =
                    handle.ok_or_else(|| Error::unsupported(format_args!("the type {ty:?}")))?;
                return Ok((handle.types, 1));
            }
            _ => {}
        }
        Ok((Vec::new(), 1))
    }

    /// The depth of a constant, and its operations. One that comes twice counts twice.
    fn constant(&mut self, constant: Value<'c>, above: u64) -> Result<(u64, u64)> {
        if constant.is_symbol() {
            self.symbol(constant)?;
            return Ok((0, 0));
        }
        let opcode = constant.expression_opcode();
        if opcode.is_none() && !constant.ty().is_composite() && constant.ty().is_pointer() {
            let is_plain = constant.is_zero() || constant.is_undefined();
            let what = "the address of a block, or a pointer of a like kind,";
            return if is_plain { Ok((0, 0)) } else { Err(Error::unsupported(what)) };
        }
        if constant.operand_count() == 0 {
            return Ok((0, 0));
        }
        let known = self.constants.get(&constant).copied();
        let deepest = above + known.map_or(1, |(depth, _)| depth);
        Limits::check("the depth of a constant", deepest, self.limits.chain_depth())?;
        if let Some(known) = known {
            return Ok(known);
        }
        if opcode == Some(Opcode::GetElementPtr) {
            self.ty(constant.source_type(), 0)?;
        }
        let (mut depth, mut operations) = (0, 0);
        for operand in constant.operands() {
            self.ty(operand.ty(), 0)?;
            let inner = self.constant(operand, above + 1)?;
            (depth, operations) = (depth.max(inner.0), operations + inner.1);
        }
        let operations = if opcode.is_some() { operations + 1 } else { 0 };
        Limits::check(
            "the number of operations in a constant",
            operations,
            self.limits.chain_depth(),
        )?;
        self.constants.insert(constant, (depth + 1, operations));
        Ok((depth + 1, operations))
    }

    /// A function that is only declared is checked where it is first used.
    fn symbol(&mut self, symbol: Value<'c>) -> Result<()> {
        if symbol.is_function()
            && symbol.is_declaration()
            && self.constants.insert(symbol, (0, 0)).is_none()
        {
            self.declaration(symbol)?;
        }
        Ok(())
    }
}
