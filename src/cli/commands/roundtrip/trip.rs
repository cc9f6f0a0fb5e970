//! One module's way there and back.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use spirl::roundtrip::{Verdict, new_import};
use spirl::{Module, WriteOptions};
use tempfile::TempDir;

use super::child::{self, Ended};
use crate::commands::back_end::{self, Way};
use crate::commands::diff::ComparisonOptions;
use crate::text::{printable, shell_line};
use crate::{input, output};

const ORIGINAL: &str = "original.spv";
const RESULT: &str = "result.spv";
const BITCODE: &str = "module.bc";
/// The folder of the inputs that show a difference.
const INPUTS: &str = "inputs";
const VALIDATOR: &str = "spirv-val";

/// The words of someone else's tool.
#[derive(Clone)]
pub struct Via(Vec<String>);

impl FromStr for Via {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let words = shlex::split(text).ok_or("a quotation is not closed")?;
        let has = |name| words.iter().any(|word| word.contains(name));
        if has("{in}") && has("{out}") { Ok(Self(words)) } else { Err("it needs {in} and {out}") }
    }
}

/// What is the same for every module.
pub struct Route<'a> {
    via: Option<&'a Via>,
    way: &'a Way,
    comparison: &'a ComparisonOptions,
    timeout: Duration,
    spirl: PathBuf,
    /// Whether the inputs that show a difference are saved.
    keeps: bool,
    /// Whether `spirv-val` is installed.
    pub validates: bool,
}

impl<'a> Route<'a> {
    pub fn new(
        via: Option<&'a Via>,
        way: &'a Way,
        comparison: &'a ComparisonOptions,
        timeout: Duration,
        keeps: bool,
    ) -> Result<Self> {
        way.check()?;
        let spirl = env::current_exe().context("cannot find this program's own file")?;
        let validates = child::run(&[VALIDATOR.into(), "--version".into()], timeout).is_ok();
        Ok(Self { via, way, comparison, timeout, spirl, keeps, validates })
    }
}

/// A verdict, and its reason.
type Judgement = (Verdict, String);

/// The files of one trip.
pub struct Trip<'a> {
    route: &'a Route<'a>,
    input: &'a Path,
    folder: TempDir,
    /// Each command that has run, with what it complained of.
    log: Vec<(Vec<OsString>, String)>,
    /// The report of `spirl diff`, once that has run.
    pub comparison: serde_json::Value,
}

impl<'a> Trip<'a> {
    pub fn new(route: &'a Route, input: &'a Path) -> Result<Self> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        Ok(Self { route, input, folder, log: Vec::new(), comparison: Default::default() })
    }

    pub fn make(&mut self) -> Result<Judgement> {
        let bytes = input::read(self.input)?;
        let bytes = match self.route.comparison.spec.write(
            self.input,
            &bytes,
            &WriteOptions::for_running(),
        ) {
            Ok(written) => written.map_or(bytes, |module| module.to_bytes()),
            Err(error) => {
                return Ok((Verdict::Unsupported, one_line(&error.root_cause().to_string())));
            }
        };
        // The tool gets a copy, which it is free to spoil.
        output::write(&self.path(ORIGINAL), &bytes)?;
        let specialization = self.route.comparison.spec.specialization();
        let original = match Module::parse_with(&bytes, &specialization, &Default::default()) {
            Ok(module) => module,
            Err(error) => return Ok((Verdict::Unsupported, one_line(&error.to_string()))),
        };
        let failure = self.convert()?;
        output::write(&self.path(ORIGINAL), &bytes)?;
        match failure {
            Some(judgement) => Ok(judgement),
            None if let Some(problem) = self.validate(&original)? => Ok((Verdict::Failed, problem)),
            None => self.compare(),
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn result(&self) -> Option<Vec<u8>> {
        fs::read(self.path(RESULT)).ok()
    }

    fn run(&mut self, words: Vec<OsString>) -> Result<Ended> {
        let ended = child::run(&words, self.route.timeout)?;
        self.log.push((words, ended.errors.clone()));
        Ok(ended)
    }

    fn spirl(&self, command: &str, files: &[&str], options: Vec<String>) -> Vec<OsString> {
        let files = files.iter().map(|name| self.path(name).into());
        let start = [self.route.spirl.clone().into(), command.into()];
        start.into_iter().chain(files).chain(options.into_iter().map(Into::into)).collect()
    }

    /// Makes the result, or says why there is none.
    fn convert(&mut self) -> Result<Option<Judgement>> {
        let [original, result] =
            [ORIGINAL, RESULT].map(|name| self.path(name).display().to_string());
        let fill = |word: &String| word.replace("{in}", &original).replace("{out}", &result).into();
        let (stage, words) = match self.route.via {
            Some(Via(words)) => (words[0].as_str(), words.iter().map(fill).collect()),
            None => {
                let options = [self.route.comparison.spec.words(), self.route.way.words()].concat();
                (
                    self.route.way.name(),
                    self.spirl("back-end", &[ORIGINAL, BITCODE, RESULT], options),
                )
            }
        };
        let ended = self.run(words)?;
        let was_translated = self.route.via.is_some() || self.path(BITCODE).exists();
        Ok(match ended.failure() {
            Some(_) if !was_translated && ended.code() == Some(back_end::REFUSED) => {
                Some((Verdict::Unsupported, one_line(ended.errors.trim_start_matches("spirl: "))))
            }
            Some(failure) if !was_translated => {
                Some((Verdict::Failed, format!("translation {failure}")))
            }
            Some(failure) => Some((Verdict::Failed, format!("{stage} {failure}"))),
            None if !self.path(RESULT).is_file() => {
                Some((Verdict::Failed, format!("{stage} wrote no module")))
            }
            None => None,
        })
    }

    /// What is wrong with the result by itself.
    fn validate(&mut self, original: &Module) -> Result<Option<String>> {
        // What the validator rejects in the original too says nothing of the trip.
        if self.route.validates
            && let Some(failure) =
                self.run(vec![VALIDATOR.into(), self.path(RESULT).into()])?.failure()
            && self.run(vec![VALIDATOR.into(), self.path(ORIGINAL).into()])?.failure().is_none()
        {
            return Ok(Some(format!("the result is invalid: {VALIDATOR} {failure}")));
        }
        let result = match input::read(&self.path(RESULT)).and_then(|it| Ok(Module::parse(&it)?)) {
            Ok(module) => module,
            Err(error) => {
                return Ok(Some(format!(
                    "the result cannot be read: {}",
                    one_line(&format!("{error:#}"))
                )));
            }
        };
        Ok(new_import(original, &result).map(|name| format!("the result has a new import, {name}")))
    }

    fn compare(&mut self) -> Result<Judgement> {
        let mut options = self.route.comparison.words();
        if self.route.via.is_none() {
            options.push("--specialized".into());
        }
        options.extend(self.route.keeps.then(|| format!("--keep={}", self.path(INPUTS).display())));
        options.push("--json".into());
        let ended = self.run(self.spirl("diff", &[ORIGINAL, RESULT], options))?;
        self.comparison = serde_json::from_slice(&ended.output).unwrap_or_default();
        let text = |key| self.comparison[key].as_str();
        let judgement =
            text("verdict").and_then(|it| it.parse().ok()).zip(text("reason").map(Into::into));
        Ok(judgement.unwrap_or_else(|| {
            (Verdict::Failed, format!("the comparison {}", ended.failure().unwrap_or_default()))
        }))
    }

    /// Copies the files, and writes the commands as they would be given in that folder.
    pub fn keep(&self, folder: &Path, headline: &str) -> Result<()> {
        for name in [ORIGINAL, BITCODE, RESULT] {
            let kept = folder.join(name);
            match fs::read(self.path(name)) {
                Ok(bytes) => output::write_in_folder(&kept, &bytes)?,
                // One from an earlier failure would be taken for this one's.
                Err(_) => drop(fs::remove_file(kept)),
            }
        }
        for file in fs::read_dir(self.path(INPUTS)).into_iter().flatten().flatten() {
            output::write_in_folder(
                &folder.join(INPUTS).join(file.file_name()),
                &fs::read(file.path())?,
            )?;
        }
        let comment = |text: &str| {
            text.lines().map(|it| format!("# {}\n", printable(it))).collect::<String>()
        };
        let (mut script, here) = (comment(headline), self.path("").display().to_string());
        for (words, errors) in &self.log {
            let mut words: Vec<_> =
                words.iter().map(|it| it.to_string_lossy().replace(&here, "")).collect();
            if Path::new(&words[0]) == self.route.spirl {
                words[0] = "spirl".into();
            }
            script += &format!("{}\n{}", shell_line(&words), comment(errors));
        }
        let entry_points = self.comparison["entry_points"].as_array().into_iter().flatten();
        for command in entry_points
            .filter_map(|it| it["commands"].as_array())
            .flatten()
            .filter_map(|it| it.as_str())
        {
            script += &format!("{}\n", command.replace(&here, ""));
        }
        output::write_in_folder(&folder.join("repeat.sh"), script.as_bytes())
    }
}

fn one_line(message: &str) -> String {
    message.lines().next().unwrap_or_default().into()
}
