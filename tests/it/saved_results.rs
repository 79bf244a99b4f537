//! What `--out` saves, and what it refuses to lose.

use crate::program::{Folder, QUEUE};
use surgelab::report;

#[test]
fn a_result_repeats_from_its_folder_and_from_the_command_on_its_page() {
    let folder = Folder::new();
    let first = folder.out(
        "run queue.ron --variant roomy --set 'name=it, \"works\" $HOME' --seed 4 --warmup 2s --out a --format json",
    );
    assert_eq!(first, folder.read("a/result.json"));
    let (record, findings) = report::open(&folder.path("a")).unwrap();
    assert_eq!(record.experiment.seed, Some(4));
    let command = findings.command.unwrap();
    assert_eq!(folder.out(&format!("{} --format json", command.strip_prefix("surgelab").unwrap())), first);

    folder.write("queue.ron", "gone");
    assert_eq!(folder.out("run a --format json"), first);
    assert_eq!(folder.out("run a/result.json --format json"), first);
}

#[test]
fn another_experiments_results_are_never_overwritten() {
    let folder = Folder::new();
    folder.out("run queue.ron --out a");
    let saved = folder.read("a/result.json");
    folder.refuses("run queue.ron --out a --seed 2", "other seed");
    folder.refuses("sweep queue.ron --out a --vary load=1,2", "other question");
    folder.out("run ./queue.ron --out a --threads 1");
    folder.write("queue.ron", &QUEUE.replace("rate: 5", "rate: 6"));
    folder.refuses("run queue.ron --out a", "other model");
    assert_eq!(folder.read("a/result.json"), saved);

    folder.write("report.html", "mine");
    folder.refuses("run queue.ron --out .", "report.html");
    folder.refuses("run queue.ron --out report.html/below", "report.html/below");
    assert_eq!(folder.read("report.html"), "mine");
}

#[test]
fn a_changed_arrival_log_is_a_different_experiment() {
    let folder = Folder::new();
    folder.write("trace.ron", &QUEUE.replace("Poisson(rate: 5)", r#"Trace(file: "log.csv")"#));
    folder.write("log.csv", "timestamp\n2024-01-01 00:00:00\n2024-01-01 00:00:01\n");
    folder.out("run trace.ron --out a");
    folder.out("run a");
    folder.write("log.csv", "timestamp\n2024-01-01 00:00:00\n2024-01-01 00:00:02\n");
    folder.refuses("run trace.ron --out a", "other logs");
    folder.refuses("run a", "has changed");
}

#[test]
fn names_stay_text_in_pages_charts_and_spreadsheets() {
    let folder = Folder::new();
    folder.write(
        "odd.ron",
        &QUEUE.replace("\"web\"", "\"<i>&é\"").replace("duration", "name: \"</title><script>\", duration"),
    );
    folder.out("run odd.ron --out a");
    folder.out("sweep odd.ron --vary 'about=\"=1+1\",\"<i>, too\"' --vary load=1,2 --out b");
    for out in ["a", "b"] {
        let charts = std::fs::read_dir(folder.path(out).join("charts")).unwrap().map(|entry| entry.unwrap().path());
        for path in charts.chain([folder.path(out).join("report.html")]) {
            let text = std::fs::read_to_string(&path).unwrap();
            assert!(!text.contains("<i>") && !text.contains("<script") && !text.contains("&é"), "{}", path.display());
        }
        assert!(folder.read(&format!("{out}/report.html")).contains("&lt;i&gt;&amp;é"));
    }
    let rows = csv::Reader::from_path(folder.path("b/metrics.csv")).unwrap().into_records();
    let mut abouts: Vec<_> = rows.map(|row| row.unwrap()[1].to_owned()).collect();
    abouts.dedup();
    assert_eq!(abouts, ["'=1+1", "<i>, too"]);
}

/// The files in `tests/stored` are in format 1. They are never regenerated: every later version must read them.
#[test]
fn stored_results_can_still_be_read() {
    let (folder, stored) = (Folder::new(), std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored"));
    let (record, findings) = report::open(&stored.join("sweep")).unwrap();
    assert_eq!((record.format, findings.title.as_str(), findings.svgs().len()), (1, "Steady", 1));

    // Five and ten tasks a second for 20 s.
    for command in
        ["merge", "run"].map(|name| format!("{name} {}", report::quoted(&stored.join("sweep").to_string_lossy())))
    {
        let cells = &folder.json(&command)["cells"];
        assert_eq!(
            [0, 1].map(|cell| cells[cell]["metrics"]["clients.web.offered"]["mean"].as_f64()),
            [Some(100.0), Some(200.0)]
        );
    }

    let merged =
        folder.out(&format!("merge {} --format json", report::quoted(&stored.join("sweep").to_string_lossy())));
    assert_eq!(merged, std::fs::read_to_string(stored.join("sweep/result.json")).unwrap());

    std::fs::create_dir(folder.path("newer")).unwrap();
    let text = std::fs::read_to_string(stored.join("sweep/record.ron")).unwrap();
    folder.write("newer/record.ron", &text.replacen("format: 1", "format: 2, novelty: 1", 1));
    folder.refuses("merge newer", "format 2");
}
