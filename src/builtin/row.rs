//! A row of the table of built-in operations.

/// How a built-in is spelled, in every dialect.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub form: Form,
    /// The name in OpenCL C, or the part of it that the [`Form`] does not supply.
    pub opencl: &'static str,
    /// The signs of the OpenCL C function's parameters.
    pub opencl_signs: Signs,
    /// The signs of the instruction's operands, in the `spirv` dialect.
    pub spirv_signs: Signs,
    /// The sign of the result, where the operands do not imply its type and the name must state it.
    pub named_result: Option<Sign>,
    pub effects: Effects,
    pub numbers: Numbers,
}

/// What the first operand is made of, where that tells the overloads of a name apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Numbers {
    Any,
    Floats,
    Integers,
}

/// How an instruction's operands and result become those of an OpenCL C function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// OpenCL C has no such function, so every dialect has the `__spirv_` name.
    SpirvOnly,
    Plain,
    /// Gives integers where the instruction gives booleans.
    Relational,
    Convert,
    /// The name has a `#` wherever a vector's length goes.
    BrainFloat,
    /// Intel's motion estimation, whose names follow from the instructions'.
    Motion,
    /// `vload` and `vstore`, whose names hold the length and the rounding.
    VectorData,
    Printf,
    /// With the name that OpenCL 2.0 gives it, less `atomic_` and `_explicit`.
    Atomic(&'static str),
    Barrier,
    /// The name starts with the scope, and holds the group operation between these two words.
    Group(&'static str),
    /// Drops the execution scope.
    Unscoped,
    /// Takes untyped pointers and a size in bytes, where the function has typed ones.
    Bytes,
    /// The name ends in a code of the data's type.
    BlockAccess,
    IntegerDot,
    Clock,
    Image,
    /// The name is not mangled.
    Pipe,
    GenericCast,
    Enqueue,
}

/// What a call may do beside giving its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effects {
    None,
    /// Reads memory, and writes none.
    Reads,
    /// Also takes values from the invocations of the neighbouring pixels.
    Quad,
    Memory,
    /// Also depends on which other invocations execute it.
    Convergent,
}

/// How C declares a parameter, which SPIR-V's signless types leave open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sign {
    pub signed: bool,
    /// For a pointer: to `const`.
    pub constant: bool,
}

impl Sign {
    pub const SIGNED: Self = Self { signed: true, constant: false };
    pub const UNSIGNED: Self = Self { signed: false, constant: false };
}

/// A letter for each parameter, the last of which repeats: `s` for signed and `u` for unsigned, in
/// capitals for a pointer to `const`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Signs(pub &'static str);

impl Signs {
    pub fn at(self, index: usize) -> Sign {
        let letter = self.0.as_bytes()[index.min(self.0.len() - 1)];
        Sign { signed: letter.eq_ignore_ascii_case(&b's'), constant: letter.is_ascii_uppercase() }
    }
}

impl Row {
    /// A row whose integers are signed, with the effects that are usual for its form.
    pub(super) const fn new(form: Form, opencl: &'static str) -> Self {
        let effects = match form {
            Form::Plain
            | Form::Relational
            | Form::Convert
            | Form::BrainFloat
            | Form::IntegerDot => Effects::None,
            Form::Barrier | Form::Group(_) | Form::Unscoped | Form::BlockAccess | Form::Motion => {
                Effects::Convergent
            }
            _ => Effects::Memory,
        };
        let signed = Signs("s");
        Self {
            form,
            opencl,
            opencl_signs: signed,
            spirv_signs: signed,
            named_result: None,
            effects,
            numbers: Numbers::Any,
        }
    }

    /// The row of an operation that OpenCL C has no function for.
    pub const fn spirv_only(effects: Effects) -> Self {
        Self::new(Form::SpirvOnly, "").effects(effects)
    }

    pub(super) const fn signs(self, opencl: &'static str, spirv: &'static str) -> Self {
        Self { opencl_signs: Signs(opencl), spirv_signs: Signs(spirv), ..self }
    }

    pub(super) const fn unsigned(self) -> Self {
        self.signs("u", "u")
    }

    pub(super) const fn result(self, sign: Sign) -> Self {
        Self { named_result: Some(sign), ..self }
    }

    pub(super) const fn only(self, numbers: Numbers) -> Self {
        Self { numbers, ..self }
    }

    pub(super) const fn effects(self, effects: Effects) -> Self {
        Self { effects, ..self }
    }
}
