//! How the source declares each kernel's parameters, read from the metadata in clang's LLVM IR.

use std::collections::HashMap;

/// A parameter, in clang's words.
#[derive(Clone)]
pub struct Declared {
    pub name: String,
    pub ty: String,
    /// The number of the address space, as SPIR counts them.
    pub space: String,
    pub access: String,
    pub qualifiers: String,
}

/// By the kernel's name.
pub type Declarations = HashMap<String, Vec<Declared>>;

pub fn read(ir: &str) -> Declarations {
    let nodes = ir.lines().filter_map(|line| line.strip_suffix('}')?.split_once(" = !{")).collect();
    let definitions = ir.lines().filter(|line| line.starts_with("define "));
    definitions.filter_map(|line| kernel(line, &nodes)).collect()
}

/// Reads `define spir_kernel void @NAME(…) !kernel_arg_name !7 …`.
fn kernel(definition: &str, nodes: &HashMap<&str, &str>) -> Option<(String, Vec<Declared>)> {
    let (name, rest) = definition.split_once("spir_kernel void @")?.1.split_once('(')?;
    let column = |kind: &str| {
        let node = rest.split_once(&format!(" !kernel_arg_{kind} "))?.1.split(' ').next()?;
        Some(items(nodes.get(node)?).into_iter())
    };
    let (mut names, mut types, mut spaces) =
        (column("name")?, column("type")?, column("addr_space")?);
    let (mut accesses, mut qualifiers) = (column("access_qual")?, column("type_qual")?);
    let next = || {
        Some(Declared {
            name: names.next()?,
            ty: types.next()?,
            space: spaces.next()?,
            access: accesses.next()?,
            qualifiers: qualifiers.next()?,
        })
    };
    Some((unescape(name.trim_matches('"')), std::iter::from_fn(next).collect()))
}

/// The items of `!"a", !"b"` or of `i32 1, i32 3`. A string holds no bare quote.
fn items(node: &str) -> Vec<String> {
    if node.contains('"') {
        node.split('"').skip(1).step_by(2).map(unescape).collect()
    } else {
        node.split(", ").filter_map(|item| item.strip_prefix("i32 ")).map(str::to_owned).collect()
    }
}

/// LLVM writes a byte that is not printable ASCII as `\` and two hexadecimal digits.
fn unescape(text: &str) -> String {
    let mut pieces = text.split('\\');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16));
        bytes.extend(rest.bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
