//! The files in a folder of results.

use super::{Findings, Report, command};
use crate::files::{FileError, write_whole};
use crate::lab::{Archive, Error, Record, to_ron};
use crate::model::dialect;
use serde_json::Value;
use std::{fs, path::Path};

/// What `--format json` prints.
pub(super) const JSON: &str = "result.json";
/// What `--format csv` prints.
pub(super) const CSV: &str = "metrics.csv";
const PAGE: &str = "report.html";
const FINDINGS: &str = "findings.ron";
const CHARTS: &str = "charts";
/// Everything that a command may write in its folder, for [`Archive::claim`].
pub const FILES: [&str; 7] = [JSON, CSV, PAGE, FINDINGS, CHARTS, "series.csv", "metrics.json"];

/// A report's JSON, after what it came from. Each entry of a map or list at the top level takes one line.
pub fn json_text(record: &Record, report: &dyn Report) -> String {
    let mut fields = record.provenance();
    if let Value::Object(own) = report.json() {
        fields.extend(own);
    }
    let lines = |entries: Vec<String>| format!("\n    {}\n  ", entries.join(",\n    "));
    let field = |(key, value): (String, Value)| {
        let text = match value {
            Value::Object(map) if !map.is_empty() => {
                format!(
                    "{{{}}}",
                    lines(map.into_iter().map(|(key, value)| format!("{}: {value}", Value::from(key))).collect())
                )
            }
            Value::Array(list) if !list.is_empty() => {
                format!("[{}]", lines(list.iter().map(Value::to_string).collect()))
            }
            plain => plain.to_string(),
        };
        format!("  {}: {text}", Value::from(key))
    };
    format!("{{\n{}\n}}\n", fields.into_iter().map(field).collect::<Vec<_>>().join(",\n"))
}

/// Saves a report in every form: JSON, CSV, a page and its charts.
pub fn save(archive: &Archive, report: &dyn Report) -> Result<(), Error> {
    let files = [(JSON, json_text(&archive.record, report)), (CSV, report.csv())];
    for (name, text) in files.into_iter().chain(report.files()) {
        write_whole(&archive.folder.join(name), &text)?;
    }
    save_findings(archive, report.findings())
}

/// Saves the page, its charts, and the findings themselves for [`open`].
pub(super) fn save_findings(archive: &Archive, mut findings: Findings) -> Result<(), Error> {
    findings.command.get_or_insert_with(|| command(&archive.record.experiment));
    let charts = archive.folder.join(CHARTS);
    for (name, svg) in findings.svgs() {
        fs::create_dir_all(&charts).map_err(FileError::at(&charts))?;
        write_whole(&charts.join(name), &svg)?;
    }
    write_whole(&archive.folder.join(FINDINGS), &to_ron(&findings))?;
    Ok(write_whole(&archive.folder.join(PAGE), &findings.html())?)
}

/// Reads back what any command saved in a folder, without running anything.
pub fn open(folder: &Path) -> Result<(Record, Findings), Error> {
    let (archive, path) = (Archive::open(folder)?, folder.join(FINDINGS));
    let text = fs::read_to_string(&path).map_err(FileError::at(&path))?;
    let findings = dialect().with_recursion_limit(64).from_str(&text);
    Ok((archive.record, findings.map_err(|error| format!("{} is damaged: {error}", path.display()))?))
}
