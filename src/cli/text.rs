//! Keeps names from a module or a user as text, whatever reads the output.

use serde_json::Value;

/// Escapes control characters, which could steer a terminal, and Unicode's overrides of the direction
/// of text.
pub fn printable(line: &str) -> String {
    escape(line, |it| steers(it).then(|| it.escape_default().to_string()))
}

/// Printable lines, each with its line break.
pub fn lines(lines: impl IntoIterator<Item: AsRef<str>>) -> String {
    lines.into_iter().map(|line| printable(line.as_ref()) + "\n").collect()
}

/// JSON in one line.
#[cfg(feature = "llvm")]
pub fn json(value: &Value) -> String {
    printable_json(&format!("{value}\n"))
}

/// JSON with a line for each value.
pub fn indented_json(value: &Value) -> String {
    printable_json(&format!("{value:#}\n"))
}

/// JSON asks only for the control characters below the space to be escaped.
fn printable_json(json: &str) -> String {
    escape(json, |it| (steers(it) && it > ' ').then(|| format!("\\u{:04x}", it as u32)))
}

/// The text of an attribute. XML has no way to write most control characters, nor U+FFFE and U+FFFF.
#[cfg(feature = "llvm")]
pub fn xml(text: &str) -> String {
    escape(&printable(text), |it| match it {
        '&' | '<' | '>' | '"' => Some(format!("&#{};", it as u32)),
        '\u{fffe}' | '\u{ffff}' => Some(char::REPLACEMENT_CHARACTER.into()),
        _ => None,
    })
}

/// A command as a shell would read it.
#[cfg(feature = "llvm")]
pub fn shell_line(words: &[String]) -> String {
    let quote = |word: &String| {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_./=:,+".contains(it);
        let is_plain = !word.is_empty() && word.chars().all(is_plain);
        if is_plain { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

fn steers(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, replacement: impl Fn(char) -> Option<String>) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match replacement(character) {
            Some(other) => escaped += &other,
            None => escaped.push(character),
        }
    }
    escaped
}
