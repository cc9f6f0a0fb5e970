//! The imports between folders are those that the tables in the docs list.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex_lite::Regex;

type Imports = BTreeMap<String, BTreeSet<String>>;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|it| it[1].to_owned()).collect()
}

/// The rows of the table whose first two columns are "Folder" and "Imports", in order.
fn table(doc: &str) -> Vec<(String, BTreeSet<String>)> {
    let text = fs::read_to_string(root().join(doc)).unwrap();
    let rows = text.lines().skip_while(|line| !line.starts_with("| Folder | Imports |")).skip(2);
    let read = |row: &str| {
        let cells: Vec<_> = row.split('|').map(|cell| captures("`(\\w+)`", cell)).collect();
        (cells[1][0].clone(), cells[2].iter().cloned().collect())
    };
    rows.take_while(|line| line.starts_with('|')).map(read).collect()
}

/// All the code of a file or a folder, without its comments and its tests.
fn code(path: &Path) -> String {
    if path.file_stem().is_some_and(|it| it == "tests" || it == "testing") {
        return String::new();
    }
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    Regex::new("//.*").unwrap().replace_all(product, "").into_owned()
}

/// The first name of each path that starts with `prefix::`, also within braces.
fn names_after(prefix: &str, code: &str) -> Vec<String> {
    let mut names = captures(&format!("{prefix}::(\\w+)"), code);
    for list in captures(&format!("{prefix}::\\{{([^;]*);"), code) {
        let outer = Regex::new("::\\{[^}]*\\}").unwrap().replace_all(&list, "").into_owned();
        names.extend(captures("(?:^|,)\\s*(\\w+)", &outer));
    }
    names
}

/// For each of these children of a module, those of them that it names, by themselves or by what the
/// module exports of them.
fn imports(folder: &Path, guide: &str, prefix: &str, children: &BTreeSet<String>) -> Imports {
    let guide = code(&folder.join(guide));
    let mut homes: BTreeMap<_, _> = children.iter().map(|it| (it.clone(), it.clone())).collect();
    for child in children {
        homes.extend(
            names_after(&format!("use {child}"), &guide).into_iter().map(|it| (it, child.clone())),
        );
    }
    let of = |child: &String| {
        let path = Some(folder.join(child)).filter(|it| it.is_dir());
        let code = code(&path.unwrap_or(folder.join(format!("{child}.rs"))));
        let used =
            names_after(prefix, &code).into_iter().filter_map(|name| homes.get(&name).cloned());
        (child.clone(), used.filter(|it| it != child).collect())
    };
    children.iter().map(of).collect()
}

fn check(doc: &str, folder: &str, guide: &str, prefix: &str) {
    let (rows, folder) = (table(doc), root().join(folder));
    let mut listed = BTreeSet::new();
    for (name, imports) in &rows {
        assert!(imports.is_subset(&listed), "{doc}: {name} imports a folder below it");
        listed.insert(name.clone());
    }
    for entry in fs::read_dir(&folder).unwrap().map(Result::unwrap).filter(|it| it.path().is_dir())
    {
        assert!(listed.contains(entry.file_name().to_str().unwrap()), "{doc} lacks {entry:?}");
    }
    let found = imports(&folder, guide, prefix, &listed);
    // The command is a crate of its own, in which such a path means its own modules.
    let wrong = rows.iter().filter(|(name, imports)| name != "cli" && found[name] != *imports);
    let wrong: Vec<_> = wrong.map(|(name, _)| (name, &found[name])).collect();
    assert!(wrong.is_empty(), "{doc} lists other imports than these: {wrong:?}");
}

#[test]
fn the_library_imports_as_its_architecture_says() {
    check("docs/architecture.md", "src", "lib.rs", "crate");
}

#[test]
fn the_lowering_imports_as_its_manual_says() {
    check("docs/lowering.md", "src/lower", "mod.rs", "(?:lower|super)");
}
