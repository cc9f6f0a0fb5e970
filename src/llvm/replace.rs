//! Replacing instructions, blocks, functions and variables by others, where LLVM cannot change them in place.

use std::ptr;

use super::{AttributePlace, Block, Builder, Module, Type, Value};

impl<'c> Builder<'c> {
    /// Positions the builder before an instruction, whose source position all that follows gets.
    pub fn in_place_of(&self, instruction: Value<'c>) {
        self.before(instruction);
        self.set_location(instruction.location());
    }

    /// A select, or only one of its values if the condition is a constant.
    pub fn pick(&self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        match condition.as_unsigned() {
            Some(0) => no,
            Some(_) => yes,
            None if yes == no => yes,
            None => self.select(condition, yes, no),
        }
    }

    /// An integer, or its negative if the condition holds.
    pub fn negate_if(&self, condition: Value<'c>, value: Value<'c>) -> Value<'c> {
        if condition.is_zero() {
            value
        } else {
            self.select(condition, self.sub(value.ty().zero(), value), value)
        }
    }

    /// The part of an aggregate at the end of a path.
    pub fn extract_path(&self, whole: Value<'c>, path: &[u32]) -> Value<'c> {
        path.iter().fold(whole, |outer, &index| self.extract(outer, index))
    }

    /// An aggregate with the part at the end of a path replaced.
    pub fn insert_path(&self, whole: Value<'c>, new: Value<'c>, path: &[u32]) -> Value<'c> {
        match *path {
            [] => new,
            [index] => self.insert(whole, new, index),
            [index, ref rest @ ..] => {
                self.insert(whole, self.insert_path(self.extract(whole, index), new, rest), index)
            }
        }
    }

    /// The instruction that `build` makes of these operands, even where they are all constants.
    pub fn unfolded(
        &self,
        operands: &[Value<'c>],
        build: impl FnOnce(&[Value<'c>]) -> Value<'c>,
    ) -> Value<'c> {
        // One operand that is no constant keeps the builder from folding.
        let stand_in = self.freeze(operands[0]);
        let built = build(&[&[stand_in], &operands[1..]].concat());
        stand_in.replace_by(operands[0]);
        if built == stand_in { operands[0] } else { built }
    }
}

impl<'c> Value<'c> {
    /// Removes an instruction whose users are about to go too.
    pub fn discard(self) {
        if self.is_used() {
            let ty = self.ty();
            self.replace_uses(if ty.is_marker() { ty.zero() } else { ty.poison() });
        }
        self.erase();
    }

    /// Gives a new function or variable the name, the linkage and the metadata of an old one.
    pub fn succeed(self, old: Self) {
        let name = old.name();
        old.set_name("");
        self.set_name(&name);
        self.set_linkage(old.linkage());
        for (kind, node) in old.attachments() {
            ffi!(LLVMGlobalSetMetadata(self.raw(), kind, node.raw()));
        }
        ffi!(LLVMGlobalClearMetadata(old.raw()));
    }

    /// Gives a function the attributes that another has at this place.
    pub fn copy_attributes(self, from: Self, place: AttributePlace) {
        let count = ffi!(LLVMGetAttributeCountAtIndex(from.raw(), place.index()));
        let mut attributes = vec![ptr::null_mut(); count as usize];
        ffi!(LLVMGetAttributesAtIndex(from.raw(), place.index(), attributes.as_mut_ptr()));
        for attribute in attributes {
            ffi!(LLVMAddAttributeAtIndex(self.raw(), place.index(), attribute));
        }
    }

    /// Moves the blocks of another function into this one, which has none.
    pub fn take_body(self, from: Self) {
        for block in from.blocks().collect::<Vec<_>>() {
            ffi!(LLVMRemoveBasicBlockFromParent(block.raw()));
            ffi!(LLVMAppendExistingBasicBlock(self.raw(), block.raw()));
        }
    }

    /// Gives an instruction the node of this kind that another has.
    pub fn copy_metadata(self, from: Self, kind: &str, module: &Module<'c>) {
        let kind = module.context.metadata_kind(kind);
        ffi!(LLVMSetMetadata(
            self.raw(),
            kind,
            inkwell::llvm_sys::core::LLVMGetMetadata(from.raw(), kind)
        ));
    }
}

impl<'c> Module<'c> {
    /// Removes functions that only each other and dead code call.
    pub fn erase_functions(&self, functions: impl Iterator<Item = Value<'c>>) {
        for function in functions.collect::<Vec<_>>() {
            function.replace_uses(function.ty().poison());
            function.erase_function();
        }
    }

    /// A variable like `old`, but of another type or in another address space, and with no
    /// initialiser. It takes the name; the caller moves the uses.
    pub fn redeclare_global(&self, old: Value<'c>, ty: Type<'c>, space: u32) -> Value<'c> {
        let new = self.add_global("", ty, space);
        new.succeed(old);
        new.set_read_only(old.is_read_only());
        let is_sized = old.value_type().is_sized();
        new.set_alignment(match old.alignment() {
            0 if is_sized => self.layout().alignment(old.value_type()),
            stated => stated,
        });
        new
    }
}

impl Block<'_> {
    /// Removes a block that nothing names.
    pub fn erase(self) {
        ffi!(LLVMDeleteBasicBlock(self.raw()));
    }
}
