//! OpenCL's `printf`: `%[flags][width][.precision][vN][hh|h|hl|l]conversion`.
//!
//! The C library formats each number, from a format that we write; a kernel's own never reaches it.

use std::ffi::{CString, c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::{ptr, slice};

use super::Printer;
use crate::abi::{PrintArgument, PrintKind};

/// The largest width and precision.
const MAX_FIELD: usize = 4096;

/// [`crate::abi::Launch::print`]. It prints nothing and returns -1 unless the arguments fit the format.
///
/// # Safety
/// `sink` points at an `Option<Printer>`, and `arguments` at `count` that suit [`expand`].
pub(super) unsafe extern "C" fn print(
    sink: *mut c_void,
    arguments: *const PrintArgument,
    count: u32,
) -> i32 {
    let work = || {
        // SAFETY: the caller promises all of this.
        let (printer, text) = unsafe {
            let arguments = slice::from_raw_parts(arguments, count as usize);
            (&*sink.cast::<Option<Printer>>(), expand(arguments)?)
        };
        if let Some(printer) = printer {
            printer(&text);
        }
        Some(0)
    };
    // A panic must not unwind through the kernel.
    panic::catch_unwind(AssertUnwindSafe(work)).ok().flatten().unwrap_or(-1)
}

/// The first `most` bytes of the string that an argument points at, unless they run out of its room.
///
/// # Safety
/// The memory can be read up to a zero, `most` bytes or the end of the room, whichever comes first.
unsafe fn string(argument: &PrintArgument, most: usize) -> Option<&[u8]> {
    let start = ptr::with_exposed_provenance::<u8>(argument.components[0] as usize);
    if argument.kind != PrintKind::Pointer || argument.length != 1 || start.is_null() {
        return None;
    }
    let room = argument.room as usize;
    // SAFETY: the caller's promise.
    unsafe {
        let length = (0..most.min(room)).take_while(|&at| *start.add(at) != 0).count();
        (length < room || length == most).then(|| slice::from_raw_parts(start, length))
    }
}

/// The text of a format and the arguments that follow it.
///
/// # Safety
/// The format and what it prints with `%s` suit [`string`].
unsafe fn expand(arguments: &[PrintArgument]) -> Option<Vec<u8>> {
    let (mut text, mut arguments) = (Vec::new(), arguments.iter());
    // SAFETY: the caller's promise.
    let mut format = unsafe { string(arguments.next()?, usize::MAX) }?;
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
            if index > 0 {
                text.push(b',');
            }
            // SAFETY: the caller's promise.
            text.extend(unsafe { conversion.apply(argument, bits) }?);
        }
    }
    Some(text)
}

struct Conversion<'f> {
    /// The flags, width and precision, which are passed to C as they are.
    layout: &'f str,
    precision: Option<usize>,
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
        let precision = if eat(format, ".") { Some(field(format)?) } else { None };
        let layout = str::from_utf8(&start[..start.len() - format.len()]).ok()?;
        let vector = if eat(format, "v") { Some(field(format)?) } else { None };
        let modifiers = [("hh", 8), ("hl", 32), ("h", 16), ("l", 64)];
        let bits = modifiers.iter().find(|(name, _)| eat(format, name)).map(|&(_, bits)| bits);
        let letter = char::from(*format.split_off_first()?);
        let is_valid = match vector {
            _ if matches!(letter, 'c' | 'p' | 's') => vector.is_none() && bits.is_none(),
            None => bits != Some(32),
            Some(length) => matches!(length, 2 | 3 | 4 | 8 | 16),
        };
        is_valid.then_some(Self { layout, precision, vector, bits, letter })
    }

    /// Formats one component of `argument`.
    ///
    /// # Safety
    /// For `%s`, the argument suits [`string`].
    unsafe fn apply(&self, argument: &PrintArgument, value: u64) -> Option<Vec<u8>> {
        let Self { layout, letter, .. } = self;
        let implied = if self.vector.is_some() { argument.bits } else { 32 };
        let unused = 64 - self.bits.unwrap_or(implied).min(argument.bits).clamp(1, 64);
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
            ('p', PrintKind::Pointer) => c_format!(format!("%{layout}p"), value as *const c_void),
            ('s', _) => {
                // SAFETY: the caller's promise.
                let bytes = unsafe { string(argument, self.precision.unwrap_or(usize::MAX)) }?;
                let copy = CString::new(bytes).ok()?;
                c_format!(format!("%{layout}s"), copy.as_ptr())
            }
            _ => None,
        }
    }
}

fn eat(format: &mut &[u8], prefix: &str) -> bool {
    let Some(rest) = format.strip_prefix(prefix.as_bytes()) else { return false };
    *format = rest;
    true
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
        PrintArgument { kind, bits, length: values.len() as u32, room: u64::MAX, components }
    }

    fn pointer(bytes: &[u8]) -> PrintArgument {
        let address = bytes.as_ptr().expose_provenance() as u64;
        PrintArgument { room: bytes.len() as u64, ..argument(PrintKind::Pointer, 64, &[address]) }
    }

    fn text(format: &str, argument: PrintArgument) -> Option<String> {
        // SAFETY: each pointer has the room of its bytes.
        unsafe { expand(&[pointer(format!("{format}\0").as_bytes()), argument]) }
            .map(|text| String::from_utf8(text).unwrap())
    }

    #[test]
    fn formats_as_the_specification_says() {
        let int = |bits, values: &[u64]| argument(PrintKind::Int, bits, values);
        let floats = argument(PrintKind::Float, 32, &[1.0, 2.0, 3.0, 4.0].map(f64::to_bits));
        let long = CString::new("x".repeat(9000)).unwrap();
        for (format, argument, expected) in [
            ("f4 = %2.2v4hlf", floats, "f4 = 1.00,2.00,3.00,4.00"),
            ("%#v4hhx", int(8, &[0xfa, 0xfb, 0xfc, 0xfd]), "0xfa,0xfb,0xfc,0xfd"),
            ("%v2hd", int(16, &[0xffff, 2]), "-1,2"),
            ("%+05d%%", int(32, &[0xffff_fffe]), "-0002%"),
            ("%hhu", int(32, &[0x1ff]), "255"),
            ("%lu", int(64, &[u64::MAX]), "18446744073709551615"),
            ("%-3c|", int(32, &[65]), "A  |"),
            ("%5.2s", pointer(b"text"), "   te"),
            ("%.4s", pointer(b"text"), "text"),
            ("%s", pointer(long.as_bytes_with_nul()), long.to_str().unwrap()),
        ] {
            assert_eq!(text(format, argument).as_deref(), Some(expected));
        }
    }

    #[test]
    fn refuses_what_opencl_lacks_or_the_arguments_contradict() {
        let formats =
            "%n %s %f %d%d %v2d %v1d %*d %.*d %1$d %lld %hld %zu %lc %m %'d %99999d %.99999d %";
        for format in formats.split(' ') {
            assert_eq!(text(format, argument(PrintKind::Int, 32, &[1])), None, "{format}");
        }
        for format in ["%s", "%.5s", "%.1ls", "%n", "%d"] {
            assert_eq!(text(format, pointer(b"text")), None, "{format}");
        }
    }
}
