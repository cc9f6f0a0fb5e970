//! The options of a build, checked against OpenCL's list.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use spirl::source::STANDARDS;

/// The options that a compiler and a linker both take. Clang knows each by the same name.
const MATHS: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
];
const FOR_CLANG: &[&str] = &["-cl-mad-enable", "-cl-single-precision-constant", "-w"];
/// What these ask for always holds, or is a permission that is not used.
const NEEDLESS: &[&str] =
    &["-cl-fp32-correctly-rounded-divide-sqrt", "-cl-no-subgroup-ifp", "-cl-strict-aliasing"];

/// The options of `clBuildProgram` and `clCompileProgram`.
pub struct Options {
    /// Each is one argument, so that no text of the user's can stand as an option of its own.
    pub for_clang: Vec<OsString>,
    pub standard: &'static str,
    pub wants_argument_info: bool,
    wants_lines: bool,
    wants_no_optimization: bool,
    pub wants_whole_groups: bool,
}

/// What a debugger is shown of a program's kernels.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Debugging {
    #[default]
    Nothing,
    Lines,
    /// For that, work-items run one at a time.
    Variables,
}

impl Options {
    pub fn parse(text: &[u8]) -> Result<Self, String> {
        let mut options = Self {
            for_clang: Vec::new(),
            standard: "CL1.2",
            wants_argument_info: false,
            wants_lines: spirl::Compiler::is_debugging_asked_for(),
            wants_no_optimization: false,
            wants_whole_groups: false,
        };
        let mut words = split(text)?.into_iter();
        while let Some(mut word) = words.next() {
            let name = String::from_utf8_lossy(&word).into_owned();
            if name == "-D" || name == "-I" {
                let value = words.next().filter(|value| !value.is_empty());
                word.extend(value.ok_or_else(|| format!("{name} needs a value"))?);
            }
            match name.as_str() {
                "-cl-kernel-arg-info" => options.wants_argument_info = true,
                "-g" => options.wants_lines = true,
                "-cl-opt-disable" => options.wants_no_optimization = true,
                "-cl-uniform-work-group-size" => options.wants_whole_groups = true,
                name if let Some(standard) = name.strip_prefix("-cl-std=") => {
                    let known = STANDARDS.iter().find(|&&known| known == standard);
                    options.standard = known.ok_or_else(|| unknown(name))?;
                }
                // The front end's own flags exempt two warnings from a plain `-Werror`.
                "-Werror" => options.for_clang.extend(
                    ["-Werror", "-Werror=incompatible-pointer-types", "-Werror=int-conversion"]
                        .map(OsString::from),
                ),
                name if NEEDLESS.contains(&name) => {}
                name if name.starts_with("-D")
                    || name.starts_with("-I")
                    || MATHS.contains(&name)
                    || FOR_CLANG.contains(&name) =>
                {
                    options.for_clang.push(OsString::from_vec(word));
                }
                name => return Err(unknown(name)),
            }
        }
        Ok(options)
    }

    pub fn debugging(&self) -> Debugging {
        match (self.wants_lines, self.wants_no_optimization) {
            (false, _) => Debugging::Nothing,
            (true, false) => Debugging::Lines,
            (true, true) => Debugging::Variables,
        }
    }

    /// Before OpenCL C 2.0, the group size must divide the range.
    pub fn is_before_2(&self) -> bool {
        self.standard.starts_with("CL1")
    }
}

/// Checks the options of `clLinkProgram`, and says whether they ask for a library.
pub fn wants_library(text: &[u8]) -> Result<bool, String> {
    let words = split(text)?;
    let has = |option: &str| words.iter().any(|word| word == option.as_bytes());
    let own =
        ["-create-library", "-enable-link-options", "-cl-no-signed-zeroes", "-cl-no-subgroup-ifp"];
    for word in &words {
        let name = &*String::from_utf8_lossy(word);
        if !own.contains(&name) && !MATHS.contains(&name) {
            return Err(unknown(name));
        }
    }
    if has("-enable-link-options") && !has("-create-library") {
        return Err("-enable-link-options needs -create-library".to_owned());
    }
    Ok(has("-create-library"))
}

fn unknown(option: &str) -> String {
    format!("{option:?} is not an option that OpenCL defines")
}

/// Splits at white space outside double quotes. A backslash keeps a quote or a space as it is.
fn split(text: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<Vec<u8>>, false);
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        if byte.is_ascii_whitespace() && !is_quoted {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'"' => is_quoted = !is_quoted,
            b'\\' => word.push(bytes.next_if(|next| matches!(next, b'"' | b' ')).unwrap_or(byte)),
            _ => word.push(byte),
        }
    }
    words.extend(word);
    if is_quoted { Err("a quote in the options is not closed".to_owned()) } else { Ok(words) }
}
