//! The constants that a module compares with. Random inputs would hardly ever meet them.

use std::collections::BTreeSet;

use spirv::Op;

use crate::model::number::{Float, sign_extend};
use crate::model::{ConstantValue, Id, Instruction, Module, Operand, Type};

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
        let ([first, second], mut this) = (modules.map(numbers), Self::default());
        for &number in first.symmetric_difference(&second).chain(first.intersection(&second)) {
            match number {
                Number::Int(value) => this.ints.push(value),
                Number::Float(bits) => this.floats.push(f64::from_bits(bits)),
            }
        }
        this
    }
}

fn numbers(module: &Module) -> BTreeSet<Number> {
    let mut found = BTreeSet::new();
    for instruction in module.all_instructions() {
        if instruction.op == Op::Switch {
            found.extend(cases(module, instruction));
        } else if (Op::IEqual as u32..=Op::FUnordGreaterThanEqual as u32)
            .contains(&(instruction.op as u32))
        {
            let operands = module.operands(instruction).filter_map(Operand::id);
            found.extend(operands.filter_map(|id| constant(module, id)));
        }
    }
    found
}

/// Each case is a literal of the selector's width, and then a label.
fn cases(module: &Module, switch: Instruction) -> Vec<Number> {
    let &Type::Int { width: width @ ..=64, .. } = module.value_type(switch.id(0)) else {
        return Vec::new();
    };
    let words = width.div_ceil(32) as usize;
    let literal = |case: &[u32]| {
        case[..words].iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
    };
    switch.operands[2..]
        .chunks_exact(words + 1)
        .map(|case| Number::Int(sign_extend(literal(case), width)))
        .collect()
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
