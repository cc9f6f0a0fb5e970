//! Atomics: their results, and that threads lose no update.

use spirv::{MemorySemantics, Op, Scope, StorageClass};

use super::*;

fn atomic(op: Op, storage: StorageClass, semantics: MemorySemantics, signature: &str) -> Compiled {
    let constants = vec![Scope::Workgroup as u32, semantics.bits(), semantics.bits()];
    let builtin = Builtin { constants, storage: Some(storage), ..builtin(Operation::Core(op)) };
    Compiled::on(&Cpu::host(), &builtin, signature)
}

#[test]
fn each_returns_the_old_value_and_leaves_the_new() {
    const BIG: u64 = 0xFFFF_FFFE;
    let [one, two, three] = [1.0, 2.0, 3.0].map(|x| SINGLE.encode(x));
    let cases: &[(Op, &str, u64, &[u64], u64)] = &[
        (Op::AtomicLoad, "p -> i32", 6, &[], 6),
        (Op::AtomicStore, "p i64 -> void", 6, &[1 << 40], 1 << 40),
        (Op::AtomicExchange, "p f32 -> f32", one, &[two], two),
        (Op::AtomicCompareExchange, "p i32 i32 -> i32", 6, &[9, 6], 9),
        (Op::AtomicCompareExchangeWeak, "p i32 i32 -> i32", 6, &[9, 5], 6),
        (Op::AtomicIIncrement, "p -> i64", u32::MAX.into(), &[], 1 << 32),
        (Op::AtomicIDecrement, "p -> i32", 6, &[], 5),
        (Op::AtomicIAdd, "p i32 -> i32", 6, &[3], 9),
        (Op::AtomicISub, "p i32 -> i32", 6, &[8], BIG),
        (Op::AtomicSMin, "p i32 -> i32", 6, &[BIG], BIG),
        (Op::AtomicUMin, "p i32 -> i32", BIG, &[6], 6),
        (Op::AtomicSMax, "p i32 -> i32", BIG, &[6], 6),
        (Op::AtomicUMax, "p i32 -> i32", 6, &[BIG], BIG),
        (Op::AtomicAnd, "p i32 -> i32", 6, &[3], 2),
        (Op::AtomicOr, "p i32 -> i32", 6, &[3], 7),
        (Op::AtomicXor, "p i32 -> i32", 6, &[3], 5),
        (Op::AtomicFAddEXT, "p f32 -> f32", one, &[two], three),
        (Op::AtomicFMinEXT, "p f32 -> f32", two, &[one], one),
        (Op::AtomicFMaxEXT, "p f32 -> f32", two, &[three], three),
        (Op::AtomicFlagTestAndSet, "p -> i1", 0, &[], 1),
        (Op::AtomicFlagTestAndSet, "p -> i1", 1, &[], 1),
        (Op::AtomicFlagClear, "p -> void", 1, &[], 0),
    ];
    let kinds = [
        (StorageClass::CrossWorkgroup, MemorySemantics::SEQUENTIALLY_CONSISTENT),
        (StorageClass::Workgroup, MemorySemantics::ACQUIRE_RELEASE),
    ];
    for &(op, signature, before, operands, after) in cases {
        for (storage, semantics) in kinds {
            let (code, mut cell) = (atomic(op, storage, semantics, signature), before);
            let old = code.call(&[&[address(&mut cell)], operands].concat());
            assert_eq!((&old[..], cell), (&[before][..code.outputs], after), "{op:?}");
        }
    }
}

#[test]
fn global_memory_is_shared_whatever_the_scope() {
    let mut cell = 0_u64;
    let pointer = address(&mut cell);
    let count = || {
        let code = atomic(
            Op::AtomicIIncrement,
            StorageClass::CrossWorkgroup,
            MemorySemantics::empty(),
            "p -> i64",
        );
        (0..100_000).for_each(|_| drop(code.call(&[pointer])));
    };
    std::thread::scope(|scope| {
        scope.spawn(count);
        count();
    });
    assert_eq!(cell, 200_000);
}

#[test]
fn only_a_barrier_beyond_the_group_orders_threads() {
    let context = &Context::new();
    for (scope, fence) in [
        (Scope::Device, "fence acquire"),
        (Scope::Workgroup, "fence syncscope(\"singlethread\") acquire"),
    ] {
        let module = Module::new(context, "test", "", "");
        let function = module.add_function("f", context.void().function(&[], false));
        let constants = vec![scope as u32, MemorySemantics::ACQUIRE.bits()];
        define(
            &module,
            function,
            &Builtin { constants, ..builtin(Operation::Core(Op::MemoryBarrier)) },
            &Features::of_scalar_code(&Cpu::host()),
        )
        .unwrap();
        assert!(module.text().contains(fence));
    }
}
