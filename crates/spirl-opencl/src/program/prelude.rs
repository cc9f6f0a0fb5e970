//! The header that comes before every program: `prelude.h`, and the macros that are too many to write out.

use crate::device::features::EXTENSIONS;

const INTEGERS: [&str; 8] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
const LENGTHS: [&str; 6] = ["", "2", "3", "4", "8", "16"];
const ROUNDINGS: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

pub fn text() -> String {
    let mut text = include_str!("prelude.h").to_owned();
    // Clang has no macro for some of them.
    for name in EXTENSIONS {
        text += &format!("#ifndef {name}\n#define {name} 1\n#endif\n");
    }
    for part in INTEGERS {
        LENGTHS.iter().for_each(|length| define_conversions(&mut text, part, length));
    }
    text
}

fn define_conversions(text: &mut String, part: &str, length: &str) {
    let shape = if length.is_empty() { ", __SPIRL_CAST" } else { ".s0, __builtin_convertvector" };
    for (saturation, saturates) in [("", 0), ("_sat", 1)] {
        for rounding in ROUNDINGS {
            let name = format!("convert_{part}{length}{saturation}{rounding}");
            *text += &format!(
                "#define {name}(...) __SPIRL_CONVERT((__VA_ARGS__), {name}, {part}{length}, {part}, {saturates}, {shape})\n"
            );
        }
    }
}
