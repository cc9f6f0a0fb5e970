//! How much memory a function touches through a pointer parameter.
//!
//! The pointee of a parameter decides how much room its value gets, but cannot be trusted. It may
//! be `char` or a struct's first member, by [`Quirk::GuessedPointees`](crate::model::Quirk), and C lets
//! `uint *` stand for a whole array. So the uses of the pointer are followed, through casts, access
//! chains, variables and calls.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::layout::member_offsets;
use crate::model::{Function, Id, Instruction, Module, Type, TypeId};

/// Only a pointer that goes round a loop needs a second pass. The limit keeps the time linear.
const MOST_PASSES: usize = 4;

/// A pointer's distance in bytes from the parameter, or `None` if that varies.
type Offset = Option<u64>;

#[derive(Default)]
pub(super) struct Reach {
    /// The end of the furthest access at a fixed offset.
    bytes: u64,
    /// The pointer is indexed, as one to the first of several elements is.
    is_indexed: bool,
    /// The largest type that the pointer itself is taken to point at.
    pub view: Option<TypeId>,
}

impl Reach {
    pub fn of(module: &Module, function: &Function, parameter: Id) -> Self {
        let (reach, pointers, held, cast_origins, seen) = Default::default();
        let mut tracer = PointerTracer {
            module,
            reach,
            pointers,
            held,
            cast_origins,
            seen,
            functions: vec![function.id],
        };
        tracer.point(parameter, Some(0));
        for _ in 0..MOST_PASSES {
            let mut next = 0;
            while let Some(&id) = tracer.functions.get(next) {
                let blocks = module.function(id).reachable_blocks();
                for instruction in blocks.flat_map(|block| module.instructions(block)) {
                    tracer.visit(instruction);
                }
                next += 1;
            }
        }
        tracer.reach
    }

    /// Whether one value of a type has room for all that is seen.
    pub fn fits(&self, module: &Module, ty: TypeId) -> bool {
        let is_record = matches!(module.ty(ty), Type::Struct { .. } | Type::Array { .. });
        self.bytes <= module.size_of(ty) && (is_record || !self.is_indexed)
    }
}

/// Records an offset for `id`. Two that differ make it unknown.
fn merge(known: &mut FxHashMap<Id, Offset>, id: Id, offset: Offset) -> Offset {
    *known.entry(id).and_modify(|old| *old = old.filter(|_| *old == offset)).or_insert(offset)
}

struct PointerTracer<'m> {
    module: &'m Module,
    reach: Reach,
    /// The pointers that come from the parameter.
    pointers: FxHashMap<Id, Offset>,
    /// The variables that hold such a pointer.
    held: FxHashMap<Id, Offset>,
    /// The pointer that each cast started from, so that a variable is known under any type.
    cast_origins: FxHashMap<Id, Id>,
    /// The functions that such a pointer is passed to.
    functions: Vec<Id>,
    seen: FxHashSet<Id>,
}

impl PointerTracer<'_> {
    fn visit(&mut self, it: Instruction<'_>) {
        match it.op {
            Op::Bitcast | Op::CopyObject | Op::PtrCastToGeneric | Op::GenericCastToPtr => {
                self.cast_origins.insert(it.result_id(), self.origin(it.id(0)));
                self.pass(it.id(0), it.result_id());
            }
            Op::Phi => it.incoming().for_each(|(value, _)| self.pass(value, it.result_id())),
            Op::Select => it.ids(1).for_each(|value| self.pass(value, it.result_id())),
            Op::AccessChain | Op::InBoundsAccessChain => self.chain(it, None),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.chain(it, Some(it.id(1))),
            Op::Load => {
                self.touch(it.id(0), self.module.size_of(it.ty()));
                if let Some(&offset) = self.held.get(&self.origin(it.id(0))) {
                    self.point(it.result_id(), offset);
                }
            }
            Op::Store => {
                self.touch(it.id(0), self.module.size_of(self.module.type_of(it.id(1))));
                let origin = self.origin(it.id(0));
                if let Some(&offset) = self.pointers.get(&it.id(1)) {
                    merge(&mut self.held, origin, offset);
                }
            }
            Op::CopyMemory => {
                let bytes = self.pointee(it.id(0)).map_or(0, |ty| self.module.size_of(ty));
                self.touch(it.id(0), bytes);
                self.touch(it.id(1), bytes);
            }
            Op::CopyMemorySized => {
                let bytes = self.module.constant_u64(it.id(2)).unwrap_or(0);
                self.touch(it.id(0), bytes);
                self.touch(it.id(1), bytes);
            }
            Op::FunctionCall => self.call(it),
            _ => {}
        }
    }

    fn origin(&self, id: Id) -> Id {
        self.cast_origins.get(&id).copied().unwrap_or(id)
    }

    fn pointee(&self, pointer: Id) -> Option<TypeId> {
        self.module.pointee(self.module.type_of(pointer))
    }

    fn pass(&mut self, from: Id, to: Id) {
        if let Some(&offset) = self.pointers.get(&from) {
            self.point(to, offset);
        }
    }

    fn point(&mut self, pointer: Id, offset: Offset) {
        if merge(&mut self.pointers, pointer, offset) == Some(0) {
            let views = self.pointee(pointer).into_iter().chain(self.reach.view);
            self.reach.view = views.max_by_key(|&ty| self.module.size_of(ty));
        }
    }

    fn touch(&mut self, pointer: Id, bytes: u64) {
        match self.pointers.get(&pointer) {
            Some(Some(at)) => self.reach.bytes = self.reach.bytes.max(at.saturating_add(bytes)),
            Some(None) => self.reach.is_indexed = true,
            None => {}
        }
    }

    /// An index that is not constant is taken to select the last element of its array or vector.
    fn chain(&mut self, it: Instruction<'_>, element: Option<Id>) {
        let (module, Some(&start)) = (self.module, self.pointers.get(&it.id(0))) else { return };
        let number = |id| module.constant_u64(id).filter(|&value| i32::try_from(value).is_ok());
        let offset = || {
            let mut ty = self.pointee(it.id(0))?;
            let mut offset = element.map_or(Some(0), number)?.checked_mul(module.size_of(ty))?;
            for index in it.ids(1 + usize::from(element.is_some())) {
                let at = number(index).or_else(|| module.ty(ty).part_count()?.checked_sub(1))?;
                let part = module.ty(ty).part(at)?;
                offset = offset.checked_add(match module.ty(ty) {
                    Type::Struct { .. } => member_offsets(module, ty).nth(at as usize)?,
                    _ => at.checked_mul(module.size_of(part))?,
                })?;
                ty = part;
            }
            offset.checked_add(start?)
        };
        self.point(it.result_id(), offset());
    }

    fn call(&mut self, it: Instruction<'_>) {
        let callee = self.module.function(it.id(0));
        for (argument, &parameter) in it.ids(1).zip(&callee.parameters) {
            if self.pointers.contains_key(&argument) && self.seen.insert(callee.id) {
                self.functions.push(callee.id);
            }
            self.pass(argument, parameter);
        }
    }
}
