//! The one error type of every stage: what went wrong, and where in the module.

use std::fmt;

/// The result of any stage.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Who can mend an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is not a valid SPIR-V module, or not valid LLVM IR.
    Invalid,
    /// The module uses something that spirl does not implement.
    Unsupported,
    /// The module is past one of the [`Limits`](crate::Limits).
    Limit,
    /// The request does not fit the module: an unknown entry point, or a wrong argument.
    Usage,
    /// A checked launch was about to do what is undefined, or ran out of steps.
    Fault,
    /// The operating system refused something, such as memory or a thread.
    System,
    /// The caller has stopped a launch before its end.
    Stopped,
    /// A fault of spirl itself.
    Internal,
}

/// The instruction that an [`Error`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The opcode's name, such as `OpLoad`, or `load` in LLVM IR.
    pub opcode: String,
    /// The offset from the start of the module, in 32-bit words. It is 0 in LLVM IR.
    pub offset: usize,
    /// The instruction, disassembled.
    pub instruction: String,
    /// The function that holds it: its name, or else its id.
    pub function: Option<String>,
    /// Where it came from, if the module has line information.
    pub source: Option<SourcePosition>,
}

/// A position in the source that a module was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourcePosition {
    /// The file's name, as the module gives it.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, or 0 if the producer gave none.
    pub column: u32,
}

/// Why a stage failed. Its text has no control characters but line feeds, whatever the module holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    problem: String,
    place: Option<Place>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, problem: impl fmt::Display) -> Self {
        let problem = problem.to_string().split('\n').map(printable).collect::<Vec<_>>().join("\n");
        Self(Box::new(Details { kind, problem, place: None }))
    }

    #[cold]
    pub(crate) fn invalid(problem: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, problem)
    }

    /// Reads "`what` is not supported".
    #[cold]
    pub(crate) fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, format_args!("{what} is not supported"))
    }

    /// Reads "`what` is past the limit of `limit`".
    #[cold]
    pub(crate) fn limit(what: impl fmt::Display, limit: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Limit, format_args!("{what} is past the limit of {limit}"))
    }

    #[cold]
    pub(crate) fn usage(problem: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Usage, problem)
    }

    #[cold]
    #[cfg(feature = "llvm")]
    pub(crate) fn fault(problem: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Fault, problem)
    }

    #[cold]
    #[cfg(feature = "llvm")]
    pub(crate) fn system(problem: impl fmt::Display) -> Self {
        Self::new(ErrorKind::System, problem)
    }

    #[cold]
    #[cfg(feature = "llvm")]
    pub(crate) fn internal(problem: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, format_args!("internal error: {problem}"))
    }

    /// Adds a place, unless the error has one already: the innermost is the most exact.
    pub(crate) fn or_at(mut self, place: impl FnOnce() -> Place) -> Self {
        self.0.place.get_or_insert_with(place);
        self
    }

    /// The same error in its place, as one of another class and after these words.
    #[cfg(feature = "llvm")]
    pub(crate) fn restated(mut self, kind: ErrorKind, words: &str) -> Self {
        (self.0.kind, self.0.problem) = (kind, format!("{words}: {}", self.0.problem));
        self
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause in words, without the place.
    pub fn problem(&self) -> &str {
        &self.0.problem
    }

    /// The instruction at fault, where there is one.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(place) = self.place() else { return f.write_str(self.problem()) };
        match place.offset {
            0 => write!(f, "{}: {}", place.opcode, self.problem())?,
            offset => write!(f, "{} at word {offset}: {}", place.opcode, self.problem())?,
        }
        write!(f, "\n    {}", place.instruction)?;
        if let Some(function) = &place.function {
            write!(f, "\n  in function {}", printable(function))?;
        }
        if let Some(SourcePosition { file, line, column }) = &place.source {
            write!(f, "\n  at {}:{line}", printable(file))?;
            if *column != 0 {
                write!(f, ":{column}")?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// Escapes control characters, so that a module's text cannot drive a terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            escaped.extend(character.escape_debug());
        } else {
            escaped.push(character);
        }
    }
    escaped
}
