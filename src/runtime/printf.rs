//! OpenCL's `printf`: `%[flags][width][.precision][vN][hh|h|hl|l]conversion`.
//!
//! The C library formats each number, from a format that we write; a kernel's own never reaches it.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::{ptr, slice};

use super::Printer;
use crate::abi::{PrintArgument, PrintKind};

/// The largest width and precision.
const MAX_FIELD: usize = 4096;

/// [`crate::abi::Launch::print`]. It prints nothing and returns -1 unless the arguments fit the format.
///
/// # Safety
/// `sink` points at an `Option<Printer>`, `arguments` at `count` arguments, and the format and
/// whatever it prints with `%s` at C strings.
pub(super) unsafe extern "C" fn print(
    sink: *mut c_void,
    format: *const c_char,
    arguments: *const PrintArgument,
    count: u32,
) -> i32 {
    // SAFETY: the caller promises all of this. With no arguments their pointer may be null.
    let (printer, text) = unsafe {
        let arguments =
            if count == 0 { &[] } else { slice::from_raw_parts(arguments, count as usize) };
        (&*sink.cast::<Option<Printer>>(), expand(CStr::from_ptr(format).to_bytes(), arguments))
    };
    let Some(text) = text else { return -1 };
    // A panic must not unwind through the kernel.
    let deliver = AssertUnwindSafe(|| printer.iter().for_each(|printer| printer(&text)));
    panic::catch_unwind(deliver).map_or(-1, |()| 0)
}

/// # Safety
/// Pointers that `format` prints with `%s` are null or point at C strings.
unsafe fn expand(mut format: &[u8], arguments: &[PrintArgument]) -> Option<Vec<u8>> {
    let (mut text, mut arguments) = (Vec::new(), arguments.iter());
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' || eat(&mut format, "%") {
            text.push(byte);
            continue;
        }
        let (conversion, argument) = (Conversion::parse(&mut format)?, arguments.next()?);
        if argument.length as usize != conversion.vector.unwrap_or(1) {
            return None;
        }
        for (index, &bits) in
            argument.components.get(..argument.length as usize)?.iter().enumerate()
        {
            text.extend((index > 0).then_some(b','));
            // SAFETY: the caller's promise.
            text.extend(unsafe { conversion.apply(argument, bits) }?);
        }
    }
    Some(text)
}

struct Conversion<'f> {
    /// The flags, width and precision, which C spells alike.
    layout: &'f str,
    vector: Option<usize>,
    /// What the length modifier says.
    bits: Option<u32>,
    letter: char,
}

/// Calls `snprintf` with one value, and returns the text.
macro_rules! c_format {
    ($format:expr, $value:expr) => {{
        let (format, value) = (CString::new($format).ok()?, $value);
        // SAFETY: the format has one conversion, for this type of value, and the size is the buffer's.
        let write = |text: &mut [u8]| unsafe {
            libc::snprintf(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), value)
        };
        let mut text = vec![0; usize::try_from(write(&mut [])).ok()? + 1];
        write(&mut text);
        text.pop();
        Some(text)
    }};
}

impl<'f> Conversion<'f> {
    /// Reads what follows a `%`.
    fn parse(format: &mut &'f [u8]) -> Option<Self> {
        let start = *format;
        while ["-", "+", " ", "#", "0"].iter().any(|flag| eat(format, flag)) {}
        field(format)?;
        if eat(format, ".") {
            field(format)?;
        }
        let layout = str::from_utf8(&start[..start.len() - format.len()]).ok()?;
        let vector = if eat(format, "v") { Some(field(format)?) } else { None };
        let modifiers = [("hh", 8), ("hl", 32), ("h", 16), ("l", 64)];
        let bits = modifiers.iter().find(|(name, _)| eat(format, name)).map(|&(_, bits)| bits);
        let letter = char::from(*format.split_off_first()?);
        matches!(vector, None | Some(2 | 3 | 4 | 8 | 16)).then_some(Self {
            layout,
            vector,
            bits,
            letter,
        })
    }

    /// Formats one component of `argument`.
    ///
    /// # Safety
    /// For `%s`, a pointer is null or points at a C string.
    unsafe fn apply(&self, argument: &PrintArgument, value: u64) -> Option<Vec<u8>> {
        let Self { layout, letter, .. } = self;
        let implied = if self.vector.is_some() { argument.bits } else { 32 };
        let unused = 64 - self.bits.unwrap_or(implied).min(argument.bits).clamp(1, 64);
        let pointer = ptr::with_exposed_provenance::<c_char>(value as usize);
        match (letter, argument.kind) {
            ('d' | 'i', PrintKind::Int) => {
                c_format!(format!("%{layout}lld"), (value << unused) as i64 >> unused)
            }
            ('o' | 'u' | 'x' | 'X', PrintKind::Int) => {
                c_format!(format!("%{layout}ll{letter}"), value << unused >> unused)
            }
            ('a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G', PrintKind::Float) => {
                c_format!(format!("%{layout}{letter}"), f64::from_bits(value))
            }
            ('c', PrintKind::Int) => c_format!(format!("%{layout}c"), value as c_int),
            ('p', PrintKind::Pointer) => c_format!(format!("%{layout}p"), pointer),
            ('s', PrintKind::Pointer) if !pointer.is_null() => {
                c_format!(format!("%{layout}s"), pointer)
            }
            _ => None,
        }
    }
}

fn eat(format: &mut &[u8], prefix: &str) -> bool {
    format.strip_prefix(prefix.as_bytes()).inspect(|rest| *format = rest).is_some()
}

/// Reads a number, which is 0 if it has no digits.
fn field(format: &mut &[u8]) -> Option<usize> {
    let digits = format.iter().take_while(|byte| byte.is_ascii_digit()).count();
    format.split_off(..digits)?.iter().try_fold(0, |number, digit| {
        Some(number * 10 + usize::from(digit - b'0')).filter(|&number| number <= MAX_FIELD)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn argument(kind: PrintKind, bits: u32, values: &[u64]) -> PrintArgument {
        let mut components = [0; 16];
        components[..values.len()].copy_from_slice(values);
        PrintArgument { kind, bits, length: values.len() as u32, components }
    }

    fn text(format: &str, argument: PrintArgument) -> Option<String> {
        // SAFETY: the only pointers in these tests are to literals.
        unsafe { expand(format.as_bytes(), &[argument]) }
            .map(|text| String::from_utf8(text).unwrap())
    }

    #[test]
    fn formats_as_the_specification_says() {
        let int = |bits, values: &[u64]| argument(PrintKind::Int, bits, values);
        let floats = argument(PrintKind::Float, 32, &[1.0, 2.0, 3.0, 4.0].map(f64::to_bits));
        let string = |text: &CStr| argument(PrintKind::Pointer, 64, &[text.as_ptr() as u64]);
        let long = CString::new("x".repeat(9000)).unwrap();
        for (format, argument, expected) in [
            ("f4 = %2.2v4hlf", floats, "f4 = 1.00,2.00,3.00,4.00"),
            ("%#v4hhx", int(8, &[0xfa, 0xfb, 0xfc, 0xfd]), "0xfa,0xfb,0xfc,0xfd"),
            ("%v2hd", int(16, &[0xffff, 2]), "-1,2"),
            ("%+05d%%", int(32, &[0xffff_fffe]), "-0002%"),
            ("%hhu", int(32, &[0x1ff]), "255"),
            ("%lu", int(64, &[u64::MAX]), "18446744073709551615"),
            ("%-3c|", int(32, &[65]), "A  |"),
            ("%5.2s", string(c"text"), "   te"),
            ("%s", string(&long), long.to_str().unwrap()),
        ] {
            assert_eq!(text(format, argument).as_deref(), Some(expected));
        }
    }

    #[test]
    fn refuses_what_opencl_lacks_or_the_arguments_contradict() {
        for format in
            ["%n", "%s", "%f", "%d %d", "%v2d", "%v1d", "%*d", "%1$d", "%lld", "%99999d", "%"]
        {
            assert_eq!(text(format, argument(PrintKind::Int, 32, &[1])), None, "{format}");
        }
    }
}
