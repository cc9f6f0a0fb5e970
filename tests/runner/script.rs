//! Reads the directives in a test file's comments.

use crate::expect::Expectation;

#[derive(Default)]
pub struct Script {
    pub builds: Vec<Vec<String>>,
    pub inputs: Vec<Vec<String>>,
    pub tests: Vec<Test>,
}

/// Commands, and what each of them must do.
#[derive(Default)]
pub struct Test {
    pub commands: Vec<Vec<String>>,
    pub status: i32,
    pub expectations: Vec<Expectation>,
}

impl Script {
    pub fn parse(source: &str) -> Result<Self, String> {
        let mut script = Self::default();
        for (index, line) in source.lines().enumerate() {
            let line = line.trim();
            let comment = line.strip_prefix("; ").or_else(|| line.strip_prefix("// "));
            // Prose starts with a capital or has spaces, so a misspelt directive is not taken for it.
            if let Some((name, text)) = comment.and_then(|comment| comment.split_once(": "))
                && name.chars().all(|letter| letter.is_ascii_lowercase() || letter == '-')
            {
                let number = index + 1;
                script
                    .add(name, text.trim(), number)
                    .map_err(|why| format!("line {number}: {why}"))?;
            }
        }
        if script.tests.last().is_none_or(|test| test.expectations.is_empty()) {
            return Err("a file needs a `test:` with an expectation after it".into());
        }
        if script.builds.is_empty() {
            script.builds.push(Vec::new());
        }
        Ok(script)
    }

    fn add(&mut self, name: &str, text: &str, line: usize) -> Result<(), String> {
        let words = |text: &str| shlex::split(text).ok_or("a quote is not closed");
        match name {
            "build" => self.builds.push(words(text)?),
            "input" => self.inputs.push(words(text)?),
            "test" => {
                if self.tests.last().is_none_or(|test| !test.expectations.is_empty()) {
                    self.tests.push(Test::default());
                }
                let test = self.tests.last_mut().unwrap();
                for command in alternatives(&text.replace("{cpus}", &cpus())) {
                    test.commands.push(words(&command)?);
                }
            }
            _ => {
                let test = self.tests.last_mut().ok_or("no `test:` comes before this")?;
                test.expectations.push(Expectation::parse(name, text, line)?);
                match name {
                    "error" => test.status = 1,
                    "usage" => test.status = 2,
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

/// Every way to replace each `{a|b}` by one of its choices.
fn alternatives(text: &str) -> Vec<String> {
    let Some((before, (choices, after))) =
        text.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return vec![text.into()];
    };
    choices
        .split('|')
        .flat_map(|choice| alternatives(&format!("{before}{choice}{after}")))
        .collect()
}

#[cfg(target_arch = "x86_64")]
fn cpus() -> String {
    let avx2 = if is_x86_feature_detected!("avx2") { "|x86-64-v3" } else { "" };
    let avx512 = if is_x86_feature_detected!("avx512vl") { "|x86-64-v4" } else { "" };
    format!("{{x86-64{avx2}{avx512}}}")
}

#[cfg(not(target_arch = "x86_64"))]
fn cpus() -> String {
    "aarch64".into()
}
