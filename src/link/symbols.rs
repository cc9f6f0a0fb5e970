//! Chooses the one function or variable that holds each symbol, and points the others at it.

use rustc_hash::FxHashMap;
use spirv::{FunctionParameterAttribute, LinkageType, Op};

use super::{Linker, Section};
use crate::model::{Id, Module, Quirk, Type, TypeId};
use crate::{Error, Result};

/// A function or a variable that is imported or exported.
#[derive(Clone, Copy)]
struct LinkedId {
    input: usize,
    id: Id,
    linkage: LinkageType,
}

impl LinkedId {
    /// Whether this is the length of an array that is declared without one.
    fn lacks_length(self, module: &Module, length: u64) -> bool {
        let is_stand_in =
            module.allows(Quirk::OneForUnknownLength) && self.linkage == LinkageType::Import;
        length == 0 || length == 1 && is_stand_in
    }

    /// The strongest holds the name, and the first among equals.
    fn strength(self) -> u8 {
        match self.linkage {
            LinkageType::Import => 0,
            LinkageType::LinkOnceODR => 1,
            LinkageType::Export => 2,
        }
    }
}

impl Linker<'_> {
    pub(super) fn resolve_symbols(&mut self) -> Result<()> {
        let modules: Vec<_> = self.inputs.iter().map(|input| input.module).collect();
        check_entry_points(&modules)?;
        let symbols = symbols(&modules);
        let mut holders = FxHashMap::<&str, LinkedId>::default();
        for (name, symbol) in &symbols {
            let holder = holders.entry(name).or_insert(*symbol);
            if symbol.strength() > holder.strength() {
                *holder = *symbol;
            } else if symbol.linkage == LinkageType::Export && holder.input != symbol.input {
                return Err(defined_twice(name, holder.input, symbol.input));
            }
        }
        let representations = Representations::new(&modules);
        for (name, symbol) in &symbols {
            let holder = holders[name.as_str()];
            if holder.input != symbol.input && !self.replace(*symbol, holder, &representations) {
                let [given, held] = [*symbol, holder].map(|LinkedId { input, id, .. }| {
                    format!("{} in module {}", describe(modules[input], id), input + 1)
                });
                return Err(Error::usage(format_args!("{name:?} is {given}, but {held}")));
            }
        }
        Ok(())
    }

    /// Points the uses of `symbol` at `holder`, and says whether their types allowed that.
    fn replace(
        &mut self,
        symbol: LinkedId,
        holder: LinkedId,
        representations: &Representations,
    ) -> bool {
        let module = self.inputs[symbol.input].module;
        let (own_types, held_types) = (self.new_types(symbol), self.new_types(holder));
        let mut number = self.inputs[holder.input].number(holder.id, &mut self.numbers);
        let input = &mut self.inputs[symbol.input];
        if let Some(function) = module.as_function(symbol.id) {
            if !representations.agree_as_functions(symbol, holder) {
                return false;
            }
            // A call casts what differs, and there is no cast of an aggregate.
            let pairs = own_types.iter().zip(&held_types).zip(signature(module, symbol.id));
            let mut differing = pairs.filter(|((own, held), _)| own != held);
            if !differing.all(|(_, ty)| can_cast(module, ty)) {
                return false;
            }
            let inner = module.instructions_in(function.words.clone());
            input.replaced.extend(inner.filter_map(|instruction| instruction.result));
            input.signatures.insert(symbol.id, held_types);
        } else {
            if !representations.agree_as_variables(symbol, holder) {
                return false;
            }
            if own_types != held_types {
                // Only a kernel can cast a pointer.
                if !module.is_kernel() {
                    return false;
                }
                let operands = [own_types[0], self.numbers.fresh(), Op::Bitcast as u32, number];
                self.sections.push(Section::Dependents, Op::SpecConstantOp, &operands);
                number = operands[1];
            }
            input.replaced.insert(symbol.id);
        }
        input.numbers[symbol.id.index()] = number;
        true
    }

    fn new_types(&mut self, symbol: LinkedId) -> Vec<u32> {
        let input = &mut self.inputs[symbol.input];
        let types = signature(input.module, symbol.id).into_iter();
        types.map(|ty| input.number(ty, &mut self.numbers)).collect()
    }
}

/// The result and parameter types of a function, or the pointer type of a variable.
pub(super) fn signature(module: &Module, id: Id) -> Vec<TypeId> {
    let parameters = module.as_function(id).map_or(&[][..], |function| &function.parameters);
    [id].iter().chain(parameters).map(|&one| module.type_of(one)).collect()
}

fn can_cast(module: &Module, ty: TypeId) -> bool {
    match module.scalar(ty) {
        Type::Pointer { .. } => module.is_kernel(),
        other => matches!(other, Type::Int { .. }),
    }
}

fn symbols(modules: &[&Module]) -> Vec<(String, LinkedId)> {
    let mut symbols = Vec::new();
    for (input, module) in modules.iter().enumerate() {
        // Each module keeps its own list of constructors, and translation joins them.
        let variables = module.variables.iter().filter(|it| !module.lists_constructors(it));
        let variables = variables.map(|variable| variable.id);
        for id in variables.chain(module.functions.iter().map(|function| function.id)) {
            if let Some((name, linkage)) = module.linkage(id) {
                symbols.push((name, LinkedId { input, id, linkage }));
            }
        }
    }
    symbols
}

fn check_entry_points(modules: &[&Module]) -> Result<()> {
    let mut owners = FxHashMap::default();
    for (input, module) in modules.iter().enumerate() {
        for entry in &module.entry_points {
            if let Some(first) = owners.insert((entry.model, &entry.name), input) {
                return Err(defined_twice(&entry.name, first, input));
            }
        }
    }
    Ok(())
}

fn defined_twice(name: &str, first: usize, second: usize) -> Error {
    let (first, second) = (first + 1, second + 1);
    Error::usage(format_args!("{name:?} is defined twice, in modules {first} and {second}"))
}

fn describe(module: &Module, id: Id) -> String {
    let types: Vec<_> = signature(module, id).into_iter().map(|ty| module.describe(ty)).collect();
    match module.as_function(id) {
        Some(_) => format!("a function from ({}) to {}", types[1..].join(", "), types[0]),
        None => format!("a variable of type {}", types[0]),
    }
}

/// Numbers the types of all inputs, so that those with the same representation have the same number.
///
/// It ignores pointees, because of [`Quirk::GuessedPointees`].
struct Representations<'m> {
    modules: &'m [&'m Module],
    numbers: FxHashMap<(usize, TypeId), TypeId>,
}

impl<'m> Representations<'m> {
    fn new(modules: &'m [&'m Module]) -> Self {
        let (mut numbers, mut known) = (FxHashMap::default(), FxHashMap::default());
        for (input, module) in modules.iter().enumerate() {
            for record in &module.types {
                let representation = representation(&record.ty, |part| numbers[&(input, part)]);
                let (size, next) = (record.layout.map(|it| it.size), TypeId(known.len() as u32));
                numbers.insert(
                    (input, record.id),
                    *known.entry((representation, size)).or_insert(next),
                );
            }
        }
        Self { modules, numbers }
    }

    fn of(&self, symbol: LinkedId, ty: TypeId) -> TypeId {
        self.numbers[&(symbol.input, ty)]
    }

    fn agree_as_functions(&self, symbol: LinkedId, holder: LinkedId) -> bool {
        let own = self.of_function(symbol);
        own.is_some() && own == self.of_function(holder)
    }

    /// The representation of a function's type, and the size of each parameter that is `ByVal`.
    fn of_function(&self, symbol: LinkedId) -> Option<(TypeId, Vec<Option<u64>>)> {
        let module = self.modules[symbol.input];
        let function = module.as_function(symbol.id)?;
        let copied_size = |&parameter: &Id| {
            if !module.has_attribute(parameter, FunctionParameterAttribute::ByVal) {
                return None;
            }
            Some(module.layout(module.passed_type(parameter))?.size)
        };
        Some((self.of(symbol, function.ty), function.parameters.iter().map(copied_size).collect()))
    }

    fn agree_as_variables(&self, symbol: LinkedId, holder: LinkedId) -> bool {
        let (own_module, held_module) = (self.modules[symbol.input], self.modules[holder.input]);
        let (Some(own), Some(held)) =
            (own_module.variable(symbol.id), held_module.variable(holder.id))
        else {
            return false;
        };
        let same = |own, held| self.of(symbol, own) == self.of(holder, held);
        let contents_agree = own.contents.zip(held.contents).is_none_or(|(own, held)| {
            match (own_module.ty(own), held_module.ty(held)) {
                // C may declare a variable before its type is complete.
                (Type::Opaque { .. }, _) | (_, Type::Opaque { .. }) => true,
                (
                    &Type::Array { element: own, length: own_length, .. },
                    &Type::Array { element: held, length: held_length, .. },
                ) if symbol.lacks_length(own_module, own_length)
                    || holder.lacks_length(held_module, held_length) =>
                {
                    same(own, held) || own_module.is_kernel() && holds_structs(held_module, held)
                }
                // Clang gives a definition the type of its initialiser: a struct that spells out padding,
                // one member of a union, or the zeros at the end of an array.
                (own_type @ (Type::Array { .. } | Type::Struct { .. }), _)
                    if own_module.is_kernel() && holds_structs(held_module, held) =>
                {
                    let size = |module: &Module, ty| module.layout(ty).map(|it| it.size);
                    size(own_module, own) == size(held_module, held)
                        || matches!(*own_type, Type::Array { length, .. } if symbol.lacks_length(own_module, length))
                }
                _ => same(own, held),
            }
        });
        own.storage == held.storage && contents_agree
    }
}

/// Whether a type is a struct, or an array of such types.
fn holds_structs(module: &Module, mut ty: TypeId) -> bool {
    while let &Type::Array { element, .. } = module.ty(ty) {
        ty = element;
    }
    matches!(module.ty(ty), Type::Struct { .. })
}

/// A type without what does not change its bits, and with each of its parts replaced by `part`.
fn representation(ty: &Type, part: impl Fn(TypeId) -> TypeId) -> Type {
    let mut representation = ty.clone();
    match &mut representation {
        Type::Int { signed, .. } => *signed = false,
        Type::Pointer { pointee, .. } => *pointee = None,
        Type::Array { element, length_id, .. } => (*element, *length_id) = (part(*element), Id(0)),
        Type::Vector { element, .. }
        | Type::Matrix { column: element, .. }
        | Type::RuntimeArray { element }
        | Type::SampledImage { image: element }
        | Type::VmeImage { image: element }
        | Type::CooperativeMatrix { element, .. } => *element = part(*element),
        Type::Image(image) => image.sampled_type = part(image.sampled_type),
        Type::Struct { members } => {
            for member in members {
                *member = part(*member);
            }
        }
        Type::Function { result, parameters } => {
            for ty in parameters.iter_mut().chain([result]) {
                *ty = part(*ty);
            }
        }
        _ => {}
    }
    representation
}
