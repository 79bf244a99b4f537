//! Imports run one way, as docs/architecture.md says.

use std::{fs, path::Path};

/// A folder may import from those in earlier rows.
const ROWS: [&[&str]; 10] = [
    &["kernel"],
    &["model"],
    &["policy"],
    &["metrics"],
    &["sim"],
    &["files"],
    &["lab"],
    &["import", "report"],
    &["app"],
    &["cli"],
];

/// These are free of the disk, threads and the wall clock.
const PURE: [&str; 5] = ["kernel", "model", "policy", "metrics", "sim"];

/// The code of every file in a folder, without comments.
fn code_in(folder: &Path) -> String {
    let code_of = |path: &Path| match path.extension() {
        None => code_in(path),
        Some(extension) if extension == "rs" => {
            fs::read_to_string(path).unwrap().lines().filter(|line| !line.trim().starts_with("//")).collect()
        }
        Some(_) => String::new(),
    };
    fs::read_dir(folder).unwrap().map(|entry| code_of(&entry.unwrap().path())).collect()
}

fn code_of(folder: &str) -> String {
    code_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder))
}

/// The first name of each path that starts at the crate's root.
fn imports(code: &str) -> Vec<String> {
    let first_name = |path: &str| path.trim_start().chars().take_while(|letter| letter.is_alphanumeric()).collect();
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        names.push(first_name(path));
        let mut depth = 0;
        for (index, letter) in path.char_indices() {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            match (depth, letter) {
                (0, _) => break,
                (1, '{' | ',') => names.push(first_name(&path[index + 1..])),
                _ => {}
            }
        }
    }
    names
}

#[test]
fn a_folder_imports_only_from_the_rows_above_it() {
    assert_eq!(imports("use crate::{lab::{a, b}, sim};"), ["", "lab", "sim"]);
    for (row, folders) in ROWS.iter().enumerate() {
        for folder in *folders {
            let forbidden = ROWS[row..].concat();
            let mut wrong = imports(&code_of(folder));
            wrong.retain(|name| name != folder && forbidden.contains(&name.as_str()));
            assert!(wrong.is_empty(), "{folder} imports from {wrong:?}");
        }
    }
}

#[test]
fn the_simulator_itself_touches_no_disk_thread_or_clock() {
    for folder in PURE {
        let code = code_of(folder);
        for word in ["fs::", "thread::", "rayon", "Instant", "SystemTime"] {
            assert!(!code.contains(word), "{folder} uses {word}");
        }
    }
}
