//! Tells perf the names of code that was loaded from no file.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;

use crate::llvm::{Loaded, function_symbols};

/// Adds the functions of an object, of which `symbol` is the one at the loaded address.
pub(super) fn add(object: &[u8], symbol: &str, loaded: &Loaded) -> io::Result<()> {
    let functions = function_symbols(object);
    let own = functions.iter().find(|it| it.name == symbol).map_or(0, |it| it.offset);
    let start = loaded.address().addr().get() as u64 - own;
    let lines =
        functions.iter().map(|it| format!("{:x} {:x} {}\n", start + it.offset, it.bytes, it.name));
    // perf looks nowhere else, and anyone may have put a link there.
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let mut file = File::options()
        .append(true)
        .create(true)
        .mode(0o600)
        .custom_flags(libc::O_NOFOLLOW)
        .open(path)?;
    file.write_all(lines.collect::<String>().as_bytes())
}
