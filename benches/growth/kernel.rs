//! Writes a kernel in which each work-item changes its own number of a buffer.

use spirv::{AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, MemoryModel};
use spirv::{Op, StorageClass};

/// Adds this many of one feature to the open function.
pub type Shape = fn(&mut Kernel, u32);

/// The ids that every module has.
const MAIN: u32 = 1;
pub const VOID: u32 = 2;
pub const INT: u32 = 3;
pub const BOOL: u32 = 4;
pub const POINTER: u32 = 5;
const SIGNATURE: u32 = 6;
const LONG: u32 = 7;
const IDS: u32 = 8;
const IDS_POINTER: u32 = 9;
const GLOBAL_ID: u32 = 10;
/// As a scope, the work-group.
pub const TWO: u32 = 11;

/// A module in the making, with a function open at the end of `code`.
#[derive(Default)]
pub struct Kernel {
    globals: Vec<u32>,
    code: Vec<u32>,
    last_id: u32,
    pub block: u32,
    /// The kernel's parameter, which all work-items share.
    pub buffer: u32,
    /// The work-item's own element, and the number that will be stored there.
    pub pointer: u32,
    pub number: u32,
}

fn encode(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend(operands);
}

impl Kernel {
    pub fn build(shape: Shape, size: u32) -> Vec<u8> {
        let mut kernel = Self { last_id: TWO, ..Self::default() };
        let (input, builtin) = (StorageClass::Input as u32, Decoration::BuiltIn as u32);
        for (op, operands) in [
            (Op::Capability, &[Capability::Kernel as u32][..]),
            (Op::MemoryModel, &[AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32]),
            (Op::EntryPoint, &[ExecutionModel::Kernel as u32, MAIN, 'k' as u32, GLOBAL_ID]),
            (Op::Decorate, &[GLOBAL_ID, builtin, BuiltIn::GlobalInvocationId as u32]),
            (Op::TypeVoid, &[VOID]),
            (Op::TypeInt, &[INT, 32, 0]),
            (Op::TypeBool, &[BOOL]),
            (Op::TypePointer, &[POINTER, StorageClass::CrossWorkgroup as u32, INT]),
            (Op::TypeFunction, &[SIGNATURE, VOID, POINTER]),
            (Op::TypeInt, &[LONG, 64, 0]),
            (Op::TypeVector, &[IDS, LONG, 3]),
            (Op::TypePointer, &[IDS_POINTER, input, IDS]),
            (Op::Variable, &[IDS_POINTER, GLOBAL_ID, input]),
            (Op::Constant, &[INT, TWO, 2]),
        ] {
            encode(&mut kernel.globals, op, operands);
        }
        kernel.open(MAIN);
        let ids = kernel.value(Op::Load, IDS, &[GLOBAL_ID]);
        let id = kernel.value(Op::CompositeExtract, LONG, &[ids, 0]);
        kernel.buffer = kernel.pointer;
        kernel.pointer = kernel.value(Op::PtrAccessChain, POINTER, &[kernel.buffer, id]);
        kernel.load();
        shape(&mut kernel, size);
        kernel.close();
        let header = [spirv::MAGIC_NUMBER, 0x0001_0000, 0, kernel.last_id + 1, 0];
        let words = header.into_iter().chain(kernel.globals).chain(kernel.code);
        words.flat_map(u32::to_le_bytes).collect()
    }

    pub fn id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    pub fn ids(&mut self, count: u32) -> Vec<u32> {
        (0..count).map(|_| self.id()).collect()
    }

    pub fn emit(&mut self, op: Op, operands: &[u32]) {
        encode(&mut self.code, op, operands);
    }

    pub fn value(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.emit(op, &[&[ty, id], operands].concat());
        id
    }

    pub fn global(&mut self, op: Op, before_id: &[u32], after_id: &[u32]) -> u32 {
        let id = self.id();
        encode(&mut self.globals, op, &[before_id, &[id], after_id].concat());
        id
    }

    pub fn constant(&mut self, value: u32) -> u32 {
        self.global(Op::Constant, &[INT], &[value])
    }

    pub fn label(&mut self, label: u32) {
        self.block = label;
        self.emit(Op::Label, &[label]);
    }

    pub fn open(&mut self, function: u32) {
        self.emit(Op::Function, &[VOID, function, 0, SIGNATURE]);
        self.pointer = self.value(Op::FunctionParameter, POINTER, &[]);
        let entry = self.id();
        self.label(entry);
    }

    pub fn close(&mut self) {
        self.store();
        self.emit(Op::Return, &[]);
        self.emit(Op::FunctionEnd, &[]);
    }

    pub fn load(&mut self) {
        self.number = self.value(Op::Load, INT, &[self.pointer]);
    }

    pub fn store(&mut self) {
        self.emit(Op::Store, &[self.pointer, self.number]);
    }

    /// Changes the number in a way that an optimiser can neither drop nor merge with another.
    pub fn work(&mut self) {
        let salt = self.constant(self.last_id);
        let square = self.value(Op::IMul, INT, &[self.number, self.number]);
        self.number = self.value(Op::IAdd, INT, &[square, salt]);
    }

    /// Branches on a comparison that no other one decides.
    pub fn branch(&mut self, on: u32, targets: [u32; 2]) {
        let bound = self.constant(self.last_id.wrapping_mul(0x9e37_79b9));
        let salted = self.value(Op::BitwiseXor, INT, &[on, bound]);
        let test = self.value(Op::ULessThan, BOOL, &[salted, bound]);
        self.emit(Op::BranchConditional, &[test, targets[0], targets[1]]);
    }

    /// Runs `body` for some values of `on`.
    pub fn sometimes(&mut self, on: u32, body: impl FnOnce(&mut Self)) {
        let (before, old, then, join) = (self.block, self.number, self.id(), self.id());
        self.branch(on, [then, join]);
        self.label(then);
        body(self);
        let inputs = [old, before, self.number, self.block];
        self.emit(Op::Branch, &[join]);
        self.label(join);
        self.number = self.value(Op::Phi, INT, &inputs);
    }
}
