//! The addresses in initialisers: which of them SPIR-V can state, and in what order.

use rustc_hash::{FxHashMap, FxHashSet};

use super::target::{GLOBAL, PRIVATE, can_cast};
use crate::llvm::{Layout, Module, Opcode, Type, TypeKind, Value};

/// What a linker can write: a symbol's address, or none, plus a number.
#[derive(Clone, Copy)]
pub(super) struct Address<'c> {
    pub symbol: Option<Value<'c>>,
    pub offset: i64,
}

impl<'c> Address<'c> {
    /// The address that a constant pointer, or an integer as wide as one, holds.
    pub fn of(constant: Value<'c>, layout: Layout<'_>) -> Option<Self> {
        if constant.is_symbol() {
            return Some(Self { symbol: Some(constant), offset: 0 });
        }
        let Some(opcode) = constant.expression_opcode() else {
            let offset = if constant.is_zero() { 0 } else { constant.as_unsigned()? as i64 };
            return Some(Self { symbol: None, offset });
        };
        let (operand, ty) = (constant.operand(0), constant.ty());
        let moved = match opcode {
            _ if ty.lanes().is_some() => return None,
            Opcode::AddrSpaceCast if can_cast(operand.ty(), ty) => 0,
            // Such a private pointer becomes a generic one.
            Opcode::AddrSpaceCast if is_flat(operand.ty(), ty) || is_flat(ty, operand.ty()) => 0,
            Opcode::PtrToInt | Opcode::IntToPtr if layout.size(operand.ty()) == layout.size(ty) => {
                ty.bits().or(operand.ty().bits()).filter(|bits| bits % 32 == 0).map(|_| 0)?
            }
            Opcode::GetElementPtr => constant_offset(constant, layout)?,
            _ => return None,
        };
        let start = Self::of(operand, layout)?;
        Some(Self { offset: start.offset.wrapping_add(moved), ..start })
    }
}

fn is_flat(private: Type<'_>, global: Type<'_>) -> bool {
    private.space() == Some(PRIVATE) && global.space() == Some(GLOBAL)
}

/// One index of a `getelementptr`.
pub(super) enum Step<'c> {
    /// To a struct's member, at this offset.
    Member(u64),
    /// Over so many elements of this size.
    Elements(Value<'c>, u64),
}

/// The steps of a `getelementptr`, instruction or constant, and the type that it arrives at.
pub(super) fn steps<'c>(chain: Value<'c>, layout: Layout<'_>) -> (Vec<Step<'c>>, Type<'c>) {
    let (mut ty, mut indices) = (chain.source_type(), chain.operands().skip(1));
    let mut steps = Vec::from_iter(indices.next().map(|it| Step::Elements(it, layout.size(ty))));
    for index in indices {
        if ty.kind() == TypeKind::Struct {
            // In a vector of addresses, the index may be a vector of equal numbers.
            let number = if index.ty().is_int() { Some(index) } else { index.constant_member(0) };
            let member = number.and_then(Value::as_unsigned).expect("the IR is verified") as u32;
            steps.push(Step::Member(layout.member_offset(ty, member)));
            ty = ty.member(member);
        } else {
            ty = ty.element();
            steps.push(Step::Elements(index, layout.size(ty)));
        }
    }
    (steps, ty)
}

fn constant_offset(chain: Value<'_>, layout: Layout<'_>) -> Option<i64> {
    let mut offset = 0i64;
    for step in steps(chain, layout).0 {
        offset = offset.wrapping_add(match step {
            Step::Member(bytes) => bytes as i64,
            Step::Elements(count, size) => count.as_signed()?.wrapping_mul(size as i64),
        });
    }
    Some(offset)
}

/// The symbols and the expressions in a constant, each once.
pub(super) fn computed_parts(constant: Value<'_>) -> Vec<Value<'_>> {
    let (mut pending, mut seen, mut found) = (vec![constant], FxHashSet::default(), Vec::new());
    while let Some(part) = pending.pop() {
        if part.is_symbol() || part.expression_opcode().is_some() {
            found.push(part);
        } else {
            let is_plain = |it: Value<'_>| it.operand_count() == 0 && !it.is_symbol();
            pending.extend(part.operands().filter(|&it| !is_plain(it) && seen.insert(it)));
        }
    }
    found
}

/// The symbols whose addresses a variable starts with, if SPIR-V can state them all.
pub(super) fn held_symbols<'c>(variable: Value<'c>, layout: Layout<'_>) -> Option<Vec<Value<'c>>> {
    let mut symbols = Vec::new();
    for part in variable.initializer().map(computed_parts).unwrap_or_default() {
        symbols.extend(Address::of(part, layout)?.symbol);
    }
    Some(symbols)
}

/// SPIR-V declares a variable after those whose addresses it starts with.
pub(super) struct Order<'c> {
    pub variables: Vec<Value<'c>>,
    /// Those whose initialisers fit no such order, or hold what is no plain address.
    pub unstatable: Vec<Value<'c>>,
}

impl<'c> Order<'c> {
    pub fn of(module: &Module<'c>) -> Self {
        let mut order = Self { variables: Vec::new(), unstatable: Vec::new() };
        // Whether each variable that has been met is placed, or else still on the path.
        let mut is_placed = FxHashMap::default();
        for root in module.globals() {
            let (mut path, mut next) =
                (Vec::new(), Some(root).filter(|it| !is_placed.contains_key(it)));
            while next.is_some() || !path.is_empty() {
                if let Some(variable) = next.take() {
                    is_placed.insert(variable, false);
                    let held = held_symbols(variable, module.layout());
                    let held =
                        held.filter(|all| all.iter().all(|it| is_placed.get(it) != Some(&false)));
                    order.unstatable.extend(held.is_none().then_some(variable));
                    path.push((variable, held.unwrap_or_default()));
                }
                let (variable, held) = path.last_mut().expect("the path has a variable");
                match held.pop() {
                    Some(symbol) => {
                        next = Some(symbol)
                            .filter(|it| it.is_global_variable() && !is_placed.contains_key(it));
                    }
                    None => {
                        is_placed.insert(*variable, true);
                        order.variables.push(*variable);
                        path.pop();
                    }
                }
            }
        }
        order
    }
}
