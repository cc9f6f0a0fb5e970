//! Instructions and types as text, for messages. Nothing here trusts the module.

use rspirv::grammar::OperandKind;
use spirv::Op;

use super::{Extended, Id, Instruction, Module, Operand, Type, TypeId, decode_string, grammar};

/// Longer instructions and strings are cut, so that a message stays readable.
const SHOWN_OPERANDS: usize = 16;
const SHOWN_CHARACTERS: usize = 80;

impl Module {
    /// One instruction, much as `spirv-dis --raw-id` spells it.
    pub(crate) fn disassemble(&self, instruction: Instruction) -> String {
        let mut words = Vec::new();
        if let Some(id) = instruction.result {
            words.push(format!("{id} ="));
        }
        words.push(format!("Op{:?}", instruction.op));
        words.extend(instruction.result_type.map(|ty| ty.to_string()));
        let mut operands = self.operands(instruction).enumerate();
        words.extend(operands.by_ref().take(SHOWN_OPERANDS).map(|(index, operand)| {
            match (index, operand, self.extended(instruction)) {
                (1, _, Some(Extended::OpenCl(op))) => format!("{op:?}"),
                (1, _, Some(Extended::Glsl(op))) => format!("{op:?}"),
                (0, Operand::Literal(word), _) if instruction.op == Op::SpecConstantOp => {
                    Op::from_u32(word).map_or_else(|| word.to_string(), |op| format!("{op:?}"))
                }
                _ => spell(operand),
            }
        }));
        if operands.next().is_some() {
            words.push("...".to_owned());
        }
        words.join(" ")
    }

    /// A type in a few words, such as `<4 x f32>`.
    pub(crate) fn describe(&self, ty: TypeId) -> String {
        let Some(ty) = self.as_type(ty.into()) else { return ty.to_string() };
        match *self.ty(ty) {
            Type::Void => "void".to_owned(),
            Type::Bool => "bool".to_owned(),
            Type::Int { width, .. } => format!("i{width}"),
            Type::Float { width, encoding: None } => format!("f{width}"),
            Type::Float { encoding: Some(encoding), .. } => format!("{encoding:?}"),
            Type::Vector { element, count } => format!("<{count} x {}>", self.describe(element)),
            Type::Matrix { column, count } => {
                format!("matrix of {count} x {}", self.describe(column))
            }
            Type::Array { element, length, .. } => {
                format!("[{length} x {}]", self.describe(element))
            }
            Type::RuntimeArray { element } => format!("[{}]", self.describe(element)),
            Type::Struct { .. } | Type::Opaque { .. } => {
                format!("struct {}", self.label(ty.into()))
            }
            Type::Pointer { storage, .. } => format!("{storage:?} pointer {ty}"),
            Type::Function { .. } => format!("function type {ty}"),
            Type::Image(_) => format!("image {ty}"),
            Type::Sampler => "sampler".to_owned(),
            Type::SampledImage { .. } => format!("sampled image {ty}"),
            Type::VmeImage { .. } => format!("VME image {ty}"),
            Type::Pipe { .. } => format!("pipe {ty}"),
            Type::CooperativeMatrix { .. } => format!("cooperative matrix {ty}"),
            Type::Handle(op) => format!("Op{op:?}"),
        }
    }

    /// What to call `id` in a message: its symbol, its name, its entry point's name, or its number.
    pub(crate) fn label(&self, id: Id) -> String {
        if let Some((symbol, _)) = self.linkage(id) {
            return symbol;
        }
        if let Some(name) = self.name(id) {
            return name.to_owned();
        }
        match self.entry_points.iter().find(|entry| entry.function == id) {
            Some(entry) => entry.name.clone(),
            None => id.to_string(),
        }
    }
}

fn spell(operand: Operand) -> String {
    match operand {
        Operand::Id(id) | Operand::Scope(id) => id.to_string(),
        Operand::Literal(word) => word.to_string(),
        Operand::Enumerant(kind, word) => spell_enumerant(kind, word),
        Operand::String(words) => {
            let text = decode_string(words).0;
            let mut shown =
                format!("{:?}", text.chars().take(SHOWN_CHARACTERS).collect::<String>());
            if text.chars().nth(SHOWN_CHARACTERS).is_some() {
                shown.push_str("...");
            }
            shown
        }
    }
}

fn spell_enumerant(kind: OperandKind, word: u32) -> String {
    match word {
        0 if grammar::is_mask(kind) => "None".to_owned(),
        _ if grammar::is_mask(kind) => format!("{word:#x}"),
        _ => grammar::enumerant_name(kind, word).unwrap_or_else(|| word.to_string()),
    }
}
