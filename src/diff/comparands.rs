//! The constants that a module compares with. Random inputs would hardly ever meet them.

use std::collections::BTreeSet;

use spirv::Op;

use crate::model::number::{Float, sign_extend};
use crate::model::{ConstantValue, Id, Instruction, Module, Type};

#[derive(Default)]
pub(super) struct Comparands {
    /// Those that only one of the modules has come first, since that is where the two differ.
    pub ints: Vec<i64>,
    pub floats: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Number {
    Int(i64),
    /// The bits of a double.
    Float(u64),
}

impl Comparands {
    pub fn new(modules: [&Module; 2]) -> Self {
        let ([first, second], mut this) = (modules.map(|it| numbers(it, None)), Self::default());
        for &number in first.symmetric_difference(&second).chain(first.intersection(&second)) {
            match number {
                Number::Int(value) => this.ints.push(value),
                Number::Float(bits) => this.floats.push(f64::from_bits(bits)),
            }
        }
        this
    }

    /// The numbers that a specialisation constant is compared with, or that are subtracted from it.
    pub fn of_constant(module: &Module, spec_id: u32) -> Vec<String> {
        let is_it = |id| module.decoration_value(id, spirv::Decoration::SpecId) == Some(spec_id);
        let Some(constant) = module.constants.iter().find(|it| is_it(it.id)) else {
            return Vec::new();
        };
        let spell = |number| match number {
            Number::Int(value) => value.to_string(),
            Number::Float(bits) => f64::from_bits(bits).to_string(),
        };
        numbers(module, Some(constant.id)).into_iter().map(spell).collect()
    }
}

/// What `with` is compared with, or anything.
fn numbers(module: &Module, with: Option<Id>) -> BTreeSet<Number> {
    let mut found = BTreeSet::new();
    for instruction in module.all_instructions() {
        let instruction =
            instruction.result.and_then(|id| module.expression(id)).unwrap_or(instruction);
        let mut ids = instruction.ids(0).take(if instruction.op == Op::Switch { 1 } else { 2 });
        if !with.is_none_or(|with| ids.any(|id| id == with)) {
            continue;
        }
        if instruction.op == Op::Switch {
            found.extend(cases(module, instruction));
        } else if instruction.is_comparison()
            || with.is_some() && matches!(instruction.op, Op::ISub | Op::FSub)
        {
            let operands = instruction.ids(0).filter(|&id| Some(id) != with);
            found.extend(operands.filter_map(|id| constant(module, id)));
        }
    }
    found
}

fn cases(module: &Module, switch: Instruction) -> Vec<Number> {
    let &Type::Int { width: width @ ..=64, .. } = module.value_type(switch.id(0)) else {
        return Vec::new();
    };
    module.cases(switch).map(|(value, _)| Number::Int(sign_extend(value, width))).collect()
}

fn constant(module: &Module, id: Id) -> Option<Number> {
    let (ConstantValue::Int(bits) | ConstantValue::Float(bits)) = module.constant(id)?.value else {
        return None;
    };
    match *module.value_type(id) {
        Type::Int { width: width @ ..=64, .. } => Some(Number::Int(sign_extend(bits, width))),
        Type::Float { width, encoding } => {
            Some(Number::Float(Float::new(width, encoding).decode(bits).to_bits()))
        }
        _ => None,
    }
}
