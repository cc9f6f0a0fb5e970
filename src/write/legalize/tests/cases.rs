//! Each case is defined for all inputs, so it reduces a shift's amount and keeps a divisor from zero.

use super::Cases;

const ODD: &[&str] = &["i2", "i7", "i24", "i33", "i63"];
const WIDE: &[&str] = &["i65", "i128", "i200"];
const FLOATS: &[&str] = &["float", "double", "<3 x float>", "<5 x double>"];

/// Defines `%n`, an amount to shift by.
const AMOUNT: &str = "%n = urem $T %b, $($W)";

fn arithmetic(cases: &mut Cases, types: &[&str]) {
    for operation in ["add", "sub", "mul", "xor"] {
        cases.add(types, "$T", &format!("%x = {operation} $T %a, %b; %r = lshr $T %x, $(0)"));
    }
    for shift in ["shl", "lshr", "ashr"] {
        cases.add(types, "$T", &format!("{AMOUNT}; %x = add $T %a, %c; %r = {shift} $T %x, %n"));
    }
    for predicate in ["eq", "ult", "uge", "slt", "sge"] {
        cases.add(types, "$M", &format!("%x = sub $T %a, %c; %r = icmp {predicate} $T %x, %b"));
    }
}

fn division(cases: &mut Cases, types: &[&str]) {
    let safe = "%next = add $T %b, $(1); %bad = icmp ule $T %next, $(1); %d = select $M %bad, $T $(1), $T %b";
    for operation in ["udiv", "urem", "sdiv", "srem"] {
        cases.add(types, "$T", &format!("{safe}; %r = {operation} $T %a, %d"));
    }
}

fn conversions(cases: &mut Cases, types: &[&str]) {
    // LLVM's own conversion is wrong where the result is infinite.
    let fitting: Vec<_> = types.iter().copied().filter(|&ty| ty != "i200").collect();
    for (float, types) in [("float", &fitting[..]), ("double", types)] {
        cases.add(types, float, &format!("%r = uitofp $T %a to {float}"));
        cases.add(types, float, &format!("%r = sitofp $T %a to {float}"));
    }
    // The wider type only rounds away low bits, so the number stays in range.
    let halved = "%x = ashr $T %a, 1; %f = sitofp $T %x to double";
    cases.add(types, "$T", &format!("{halved}; %r = fptosi double %f to $T"));
    cases.add(
        types,
        "$T",
        "%x = lshr $T %a, 1; %f = uitofp $T %x to double; %r = fptoui double %f to $T",
    );
}

#[test]
fn odd_widths() {
    let mut cases = Cases::default();
    arithmetic(&mut cases, &ODD[1..]);
    division(&mut cases, ODD);
    conversions(&mut cases, ODD);
    cases.add(ODD, "i100", "%x = mul $T %a, %b; %r = sext $T %x to i100");
    cases.add(ODD, "i64", "%x = mul $T %a, %b; %r = zext $T %x to i64");
    cases.check(&["operands of other types", "odd widths"]);
}

#[test]
fn wide_integers() {
    let mut cases = Cases::default();
    arithmetic(&mut cases, &["i96", "i256"]);
    for amount in [1, 32, 45, 64] {
        cases.add(
            WIDE,
            "$T",
            &format!("%x = shl $T %a, {amount}; %y = ashr $T %b, {amount}; %r = or $T %x, %y"),
        );
    }
    cases.add(&["i1", "i8", "i32", "i64", "i96"], "i160", "%r = sext $T %a to i160");
    cases.add(WIDE, "i40", "%x = select i1 true, $T %a, $T 5; %r = trunc $T %x to i40");
    cases.check(&["wide integers"]);
}

#[test]
fn wide_division_and_conversions() {
    let mut cases = Cases::default();
    division(&mut cases, WIDE);
    conversions(&mut cases, WIDE);
    cases.check(&["wide conversions", "wide division"]);
}

#[test]
fn booleans() {
    let (mut cases, types) = (Cases::default(), &["i1", "<4 x i1>"]);
    for operation in ["add", "sub", "mul"] {
        cases.add(types, "$T", &format!("%r = {operation} $T %a, %b"));
    }
    for predicate in ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"] {
        cases.add(types, "$T", &format!("%r = icmp {predicate} $T %a, %b"));
    }
    cases.add(types, "$T", "%x = udiv $T %a, $(true); %y = urem $T %b, $(true); %z = shl $T %y, $(false); %r = or $T %x, %z");
    cases.add(types, "$I", "%x = sext $T %a to $I; %y = zext $T %b to $I; %r = sub $I %x, %y");
    cases.add(
        &["i1"],
        "float",
        "%x = sitofp $T %a to float; %y = uitofp $T %b to float; %r = fsub float %x, %y",
    );
    cases.add(&["i8", "<2 x i32>"], "$M", "%r = trunc $T %a to $M");
    cases.check(&["arithmetic on booleans"]);
}

#[test]
fn vectors() {
    let (mut cases, types) =
        (Cases::default(), &["<1 x i32>", "<5 x i8>", "<4 x i12>", "<32 x i8>"]);
    cases.add(
        types,
        "$T",
        "%m = icmp slt $T %a, %b; %x = mul $T %a, %c; %r = select $M %m, $T %x, $T %b",
    );
    let index = "%e = extractelement $T %b, i32 0; %i = urem $S %e, 4";
    cases.add(&types[1..], "$S", &format!("{index}; %r = extractelement $T %a, $S %i"));
    cases.add(
        &types[1..],
        "$T",
        &format!(
            "{index}; %x = insertelement $T %a, $S 7, $S %i; %r = insertelement $T %x, $S %e, i8 2"
        ),
    );
    cases.add(
        &types[1..],
        "<3 x $S>",
        "%r = shufflevector $T %a, $T %b, <3 x i32> <i32 7, i32 0, i32 3>",
    );
    cases.add(
        &["<4 x i16>"],
        "<6 x i16>",
        "%r = shufflevector $T %a, $T %b, <6 x i32> <i32 7, i32 0, i32 3, i32 3, i32 4, i32 1>",
    );
    cases.add(&["<5 x float>"], "$T", "%x = call $T @llvm.fma.$N($T %a, $T %b, $T <float 1.0, float 2.0, float 3.0, float 4.0, float 5.0>); %r = fneg $T %x");
    cases.add(&["<4 x i8>"], "$T", "%i = and $T %a, $(63); %p = getelementptr i8, ptr addrspace(1) %in, $T %i; \
        %r = call $T @llvm.masked.gather.v4i8.v4p1(<4 x ptr addrspace(1)> %p, i32 1, $M splat (i1 true), $T %b)");
    cases.check(&["other vectors"]);
}

#[test]
fn bitcasts() {
    let mut cases = Cases::default();
    for (from, to) in [
        ("<4 x i1>", "i4"),
        ("i16", "<16 x i1>"),
        ("<64 x i1>", "double"),
        ("<3 x i8>", "<2 x i12>"),
        ("<4 x float>", "i128"),
        ("<16 x i32>", "<64 x i8>"),
        ("<6 x i16>", "<3 x i32>"),
        ("<1 x i64>", "<2 x i32>"),
        ("<5 x i7>", "<7 x i5>"),
    ] {
        cases.add(&[from], to, &format!("%r = bitcast $T %a to {to}"));
    }
    cases.check(&["other bitcasts"]);
}

#[test]
fn memory() {
    let mut cases = Cases::default();
    let types = &["i1", "i24", "i33", "i136", "<8 x i1>", "<5 x i16>", "<3 x i24>"];
    cases.add(types, "$T", "%v = alloca { i8, [2 x $T], [0 x i32] }; %w = insertvalue { i8, [2 x $T], [0 x i32] } zeroinitializer, $T %a, 1, 1; \
        store { i8, [2 x $T], [0 x i32] } %w, ptr %v; %p = getelementptr { i8, [2 x $T], [0 x i32] }, ptr %v, i1 0, i32 1, i3 1; %r = load $T, ptr %p");
    cases.add(types, "$T", "br label %later; later:; %v = alloca $T, i8 2; %p = getelementptr $T, ptr %v, i64 1; store $T %a, ptr %v; \
        store volatile $T %b, ptr %p; %w = load [2 x $T], ptr %v; %r = extractvalue [2 x $T] %w, 1");
    cases.add(&["<5 x i8>", "<3 x i16>"], "i8", "%v = alloca $T; store $T %a, ptr %v; %p = getelementptr i8, ptr %v, i32 4; %r = load i8, ptr %p");
    cases.check(&["accesses of other types", "other allocations", "operands of other types"]);
}

#[test]
fn control_flow_and_calls() {
    let mut cases = Cases::default();
    let types = &["i1", "i3", "i128"];
    cases.add(types, "i8", "switch $T %a, label %other [ $T 0, label %end $T -1, label %end ]; other:; br label %end; \
        dead:; %loop = add i8 %loop, 1; br label %end; end:; %r = phi i8 [ 1, %entry ], [ 1, %entry ], [ 2, %other ], [ %loop, %dead ]");
    cases.add(&["i33", "i128", "<5 x i8>"], "$T", "br label %round; round:; %n = phi i8 [ 3, %entry ], [ %m, %round ]; \
        %x = phi $T [ %a, %entry ], [ %y, %round ]; %y = phi $T [ %b, %entry ], [ %r, %round ]; %r = add $T %x, %y; \
        %m = sub i8 %n, 1; %more = icmp ne i8 %m, 0; br i1 %more, label %round, label %end; end:");
    cases.text += "define internal { i33, <5 x i8> } @pair(i33 zeroext %x, <5 x i8> %y) {
        %half = insertvalue { i33, <5 x i8> } { i33 9, <5 x i8> splat (i8 3) }, <5 x i8> %y, 1
        %is_small = icmp ult i33 %x, 9
        %r = select i1 %is_small, { i33, <5 x i8> } %half, { i33, <5 x i8> } { i33 -1, <5 x i8> splat (i8 4) }
        ret { i33, <5 x i8> } %r
    }\n";
    cases.add(
        &["<5 x i8>"],
        "$T",
        "%x = bitcast $T %a to i40; %n = trunc i40 %x to i33; \
        %p = call { i33, $T } @pair(i33 zeroext %n, $T %b); %r = extractvalue { i33, $T } %p, 1",
    );
    cases.add(&["<4 x i8>"], "$T", "%e = extractelement $T %c, i32 0; %m = trunc i8 %e to i1; %x = select i1 %m, $T %a, $T %b; \
        %s = insertvalue { $T, ptr } undef, $T %x, 0; %t = select i1 %m, { $T, ptr } zeroinitializer, { $T, ptr } %s; \
        %y = extractvalue { $T, ptr } %t, 0; %r = freeze $T %y");
    cases.add(&["i64"], "i1", "%p = inttoptr i64 %a to ptr; %n = trunc i64 %b to i20; %q = inttoptr i20 %n to ptr; %r = icmp ult ptr %p, %q");
    cases.check(&["unreachable blocks", "other selects", "freeze"]);
}

#[test]
fn variables() {
    let mut cases = Cases::default();
    let long: Vec<_> = (0..70_000).map(|at| format!("i16 {}", at % 30_011)).collect();
    cases.text +=
        &format!("@long = internal addrspace(2) constant [70000 x i16] [{}]\n", long.join(", "));
    cases.text += "@odd = internal addrspace(2) constant { i1, [200 x i8], i24, ptr addrspace(2), <4 x i4>, [0 x i8] }
            { i1 true, [200 x i8] zeroinitializer, i24 -2, ptr addrspace(2) getelementptr (i16, ptr addrspace(2) @long, i64 69000),
              <4 x i4> <i4 1, i4 2, i4 3, i4 4>, [0 x i8] undef }
        @table = private constant [4 x i32] [i32 5, i32 6, i32 7, i32 8]
        @other = internal alias i32, getelementptr (i32, ptr @table, i64 2)\n";
    cases.add(&["i16"], "i16", "%i = zext i16 %a to i32; %j = add i32 %i, 4000; %p = getelementptr i16, ptr addrspace(2) @long, i32 %j; %r = load i16, ptr addrspace(2) %p");
    let field = |offset| {
        format!("ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @odd, i64 {offset})")
    };
    cases.add(&["i8"], "i1", &format!("%r = load i1, {}", field(0)));
    cases.add(&["i8"], "i24", &format!("%r = load i24, {}", field(204)));
    cases.add(
        &["i8"],
        "i16",
        &format!("%p = load ptr addrspace(2), {}; %r = load i16, ptr addrspace(2) %p", field(208)),
    );
    cases.add(&["i8"], "i16", &format!("%r = load i16, {}", field(216)));
    cases.add(&["i2"], "i32", "%p = getelementptr i32, ptr @other, i2 %a; %r = load i32, ptr %p");
    cases.add(&["i8"], "i64", "%v = extractelement <2 x i64> <i64 1, i64 ptrtoint (ptr addrspace(2) @long to i64)>, i32 1; \
        %r = sub i64 ptrtoint (ptr addrspace(2) getelementptr (i16, ptr addrspace(2) @long, i64 9) to i64), %v");
    cases.check(&[
        "aliases, and calls of kernels",
        "variables of other types",
        "variables in other address spaces",
        "constant expressions",
        "other casts between address spaces",
    ]);
}

#[test]
fn intrinsics_on_bits() {
    let (mut cases, types) =
        (Cases::default(), &["i1", "i5", "i32", "i100", "<2 x i16>", "<2 x i24>"]);
    for name in ["ctlz", "cttz", "abs"] {
        cases.add(types, "$T", &format!("%r = call $T @llvm.{name}.$N($T %a, i1 false)"));
    }
    for name in ["ctpop", "bitreverse"] {
        cases.add(types, "$T", &format!("%r = call $T @llvm.{name}.$N($T %a)"));
    }
    cases.add(&["i16", "i48", "<2 x i64>", "i128"], "$T", "%r = call $T @llvm.bswap.$N($T %a)");
    for (name, low) in [("fshl", "%b"), ("fshr", "%b"), ("fshl", "%a"), ("fshr", "%a")] {
        cases.add(types, "$T", &format!("%r = call $T @llvm.{name}.$N($T %a, $T {low}, $T %c)"));
    }
    cases.check(&["other intrinsics"]);
}

#[test]
fn intrinsics_with_a_sign() {
    let (mut cases, types) = (Cases::default(), &["i7", "i64", "<2 x i32>"]);
    for sign in ["s", "u"] {
        for name in ["min", "max", "add.sat", "sub.sat"] {
            cases.add(types, "$T", &format!("%r = call $T @llvm.{sign}{name}.$N($T %a, $T %b)"));
        }
        cases.add(
            types,
            "$T",
            &format!("{AMOUNT}; %r = call $T @llvm.{sign}shl.sat.$N($T %a, $T %n)"),
        );
        cases.add(types, "$T", &format!("%r = call $T @llvm.{sign}cmp.$N.$N($T %a, $T %b)"));
        for name in ["add", "sub", "mul"] {
            cases.add(types, "$T", &format!("%p = call {{ $T, $M }} @llvm.{sign}{name}.with.overflow.$N($T %a, $T %b); \
                %x = extractvalue {{ $T, $M }} %p, 0; %o = extractvalue {{ $T, $M }} %p, 1; %r = select $M %o, $T %c, $T %x"));
        }
        let operands = "($T %a, $T %d, i32 3)";
        for name in ["mul", "div"] {
            cases.add(
                &["i7", "i32"],
                "$T",
                &format!("%d = or $T %b, 1; %r = call $T @llvm.{sign}{name}.fix.sat.$N{operands}"),
            );
        }
    }
    cases.check(&["other intrinsics"]);
}

#[test]
fn intrinsics_on_floats() {
    let mut cases = Cases::default();
    for name in ["minimum", "maximum"] {
        cases.add(FLOATS, "$T", &format!("%r = call $T @llvm.{name}.$N($T %a, $T %b)"));
    }
    for (name, int) in [("fptosi", "i8"), ("fptoui", "i32"), ("fptosi", "i64"), ("fptoui", "i100")]
    {
        cases.add(&FLOATS[..2], int, &format!("%r = call {int} @llvm.{name}.sat.{int}.$N($T %a)"));
    }
    for classes in [2, 4, 8, 16, 32, 64, 128, 256, 512, 0x2d4] {
        cases.add(
            &FLOATS[1..3],
            "$M",
            &format!("%r = call $M @llvm.is.fpclass.$N($T %a, i32 {classes})"),
        );
    }
    let split = "%p = call { $T, i32 } @llvm.frexp.$N.i32($T %a)";
    cases.add(&FLOATS[..2], "$T", &format!("{split}; %r = extractvalue {{ $T, i32 }} %p, 0"));
    cases.add(
        &FLOATS[..2],
        "i32",
        &format!(
            "{split}; %e = extractvalue {{ $T, i32 }} %p, 1; \
        %is = call i1 @llvm.is.fpclass.$N($T %a, i32 504); %r = select i1 %is, i32 %e, i32 0"
        ),
    );
    cases.add(&FLOATS[..2], "$T", "%r = call $T @llvm.arithmetic.fence.$N($T %a)");
    cases.check(&["other intrinsics"]);
}

#[test]
fn intrinsics_on_vectors() {
    let (mut cases, types) = (Cases::default(), &["<4 x i32>", "<7 x i5>", "<8 x i1>"]);
    for name in ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"] {
        cases.add(types, "$S", &format!("%r = call $S @llvm.vector.reduce.{name}.$N($T %a)"));
    }
    for name in ["fadd", "fmul"] {
        cases.add(
            &FLOATS[2..],
            "$S",
            &format!("%r = call $S @llvm.vector.reduce.{name}.$N($S 2.0, $T %a)"),
        );
    }
    cases.add(&FLOATS[2..], "$S", "%r = call $S @llvm.vector.reduce.fmaximum.$N($T %a)");
    let four = &["<4 x i16>"];
    cases.add(four, "$T", "%r = call $T @llvm.vector.reverse.$N($T %a)");
    cases.add(
        four,
        "<8 x i16>",
        "%r = call <8 x i16> @llvm.vector.interleave2.v8i16($T %a, $T %b)",
    );
    cases.add(
        &["<8 x i16>"],
        "<4 x i16>",
        "%p = call { <4 x i16>, <4 x i16> } @llvm.vector.deinterleave2.$N($T %a); \
        %r = extractvalue { <4 x i16>, <4 x i16> } %p, 1",
    );
    cases.add(
        four,
        "$T",
        "%x = call <2 x i16> @llvm.vector.extract.v2i16.$N($T %b, i64 2); \
        %r = call $T @llvm.vector.insert.$N.v2i16($T %a, <2 x i16> %x, i64 0)",
    );
    cases.add(
        &["<8 x i1>"],
        "i32",
        "%r = call i32 @llvm.experimental.cttz.elts.i32.$N($T %a, i1 false)",
    );
    cases.add(&["i32"], "<4 x i1>", "%x = and i32 %a, 7; %y = and i32 %b, 7; %r = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %x, i32 %y)");
    cases.check(&["other intrinsics"]);
}

#[test]
fn intrinsics_on_memory() {
    let (mut cases, types) = (Cases::default(), &["<4 x i32>", "<5 x i16>"]);
    let start = "%v = alloca $T; store $T %a, ptr %v; %m = icmp slt $T %b, %c";
    cases.add(
        types,
        "$T",
        &format!("{start}; %r = call $T @llvm.masked.load.$N.p0(ptr %v, i32 2, $M %m, $T %c)"),
    );
    cases.add(
        types,
        "$T",
        &format!("{start}; %r = call $T @llvm.masked.expandload.$N(ptr %v, $M %m, $T %c)"),
    );
    for store in
        ["store.$N.p0($T %b, ptr %v, i32 2, $M %m)", "compressstore.$N($T %b, ptr %v, $M %m)"]
    {
        cases.add(
            types,
            "$T",
            &format!("{start}; call void @llvm.masked.{store}; %r = load $T, ptr %v"),
        );
    }
    let start = "%v = alloca $T; store $T %a, ptr %v; %x = extractelement $T %b, i32 0; %n = and i8 %x, 7; \
        %l = zext i8 %n to i32; %y = lshr i8 %x, 5; %p = getelementptr i8, ptr %v, i8 %y; %q = getelementptr i8, ptr %v, i8 4";
    for call in [
        "memmove.p0.p0.i32(ptr %p, ptr %q, i32 %l",
        "memset.p0.i32(ptr %p, i8 %x, i32 %l",
        "memset.p0.i64(ptr %p, i8 7, i64 5",
        "memset.p0.i64(ptr %p, i8 0, i64 3",
        "memcpy.p0.p1.i32(ptr %p, ptr addrspace(1) %in, i32 %l",
        "memcpy.p0.p1.i64(ptr %p, ptr addrspace(1) %in, i64 0",
    ] {
        cases.add(
            &["<16 x i8>"],
            "$T",
            &format!("{start}; call void @llvm.{call}, i1 false); %r = load $T, ptr %v"),
        );
    }
    cases.check(&["other intrinsics"]);
}
