//! Matches a command's output against what a test expects of it.

use regex_lite::{Regex, escape};

pub struct Expectation {
    /// The directive and its place, for messages.
    source: String,
    rule: Rule,
}

enum Rule {
    After(Regex),
    NextLine(Regex),
    Count(usize, Regex),
    Near { tolerance: f64, numbers: Vec<f64> },
}

impl Expectation {
    pub fn parse(name: &str, text: &str, line: usize) -> Result<Self, String> {
        let regex = |pattern: String| Regex::new(&pattern).map_err(|error| error.to_string());
        let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
        let rule = match name {
            "check" | "error" | "usage" => Rule::After(regex(pattern(text))?),
            "line" => Rule::After(regex(format!("(?m)^ *{} *$", pattern(text)))?),
            "next" => Rule::NextLine(regex(pattern(text))?),
            "not" => Rule::Count(0, regex(pattern(text))?),
            "count" => Rule::Count(number(first)?, regex(pattern(rest))?),
            "near" => Rule::Near { tolerance: number(first)?, numbers: numbers(rest)? },
            _ => return Err(format!("`{name}:` is no directive")),
        };
        Ok(Self { source: format!("line {line}: {name}: {text}"), rule })
    }
}

pub fn check(expectations: &[Expectation], output: &str) -> Result<(), String> {
    let mut position = 0;
    for expectation in expectations {
        position = expectation
            .rule
            .apply(output, position)
            .ok_or_else(|| format!("does not hold: {}", expectation.source))?;
    }
    Ok(())
}

impl Rule {
    /// Where the match ends, if the rule holds with the last one ending at `position`.
    fn apply(&self, output: &str, position: usize) -> Option<usize> {
        match self {
            Self::After(regex) => Some(regex.find_at(output, position)?.end()),
            Self::NextLine(regex) => {
                let (start, line) = next_line(output, position)?;
                Some(start + regex.find(line)?.end())
            }
            Self::Count(count, regex) => {
                (regex.find_iter(output).count() == *count).then_some(position)
            }
            Self::Near { tolerance, numbers: expected } => {
                let (start, line) = next_line(output, position)?;
                let found = numbers(line).ok()?;
                let is_near = |(found, expected): (&f64, &f64)| match expected {
                    _ if expected.is_nan() => found.is_nan(),
                    _ if expected.is_infinite() => found == expected,
                    _ => (found - expected).abs() <= tolerance * expected.abs().max(1.0),
                };
                let holds =
                    found.len() == expected.len() && found.iter().zip(expected).all(is_near);
                holds.then_some(start + line.len())
            }
        }
    }
}

/// The line after the one with the last match, and its start; the first line if nothing has matched.
fn next_line(output: &str, position: usize) -> Option<(usize, &str)> {
    let start = if position == 0 { 0 } else { position + output[position..].find('\n')? + 1 };
    Some((start, output[start..].lines().next()?))
}

fn pattern(mut text: &str) -> String {
    let literal =
        |text: &str| Regex::new(" +").unwrap().replace_all(&escape(text), " +").into_owned();
    let mut pattern = String::new();
    while let Some((before, rest)) = text.split_once("{{")
        && let Some((expression, after)) = rest.split_once("}}")
    {
        pattern += &format!("{}(?:{expression})", literal(before));
        text = after;
    }
    pattern + &literal(text)
}

pub fn number<T: std::str::FromStr>(word: &str) -> Result<T, String> {
    word.parse().map_err(|_| format!("`{word}` is no number of the right kind"))
}

fn numbers(text: &str) -> Result<Vec<f64>, String> {
    text.split_whitespace().map(number).collect()
}
