//! The gallery, files and saved results.

use super::{Lab, SHOP};
use std::{fs, process::Command};
use surgelab::{lab::Scenario, model::Document};

#[test]
fn the_gallery_opens_a_built_in_model() {
    let mut lab = Lab::open(SHOP);
    lab.click("Gallery");
    lab.fill("Filter", "stacked-retries");
    let title = Scenario::load("stacked-retries").unwrap().document.model().unwrap().name;
    lab.click(&title);
    assert_eq!(lab.session().base().document.origin(), "stacked-retries");
    lab.expect("Diagram of the system");
}

#[test]
fn a_model_that_replays_a_log_opens_and_is_remembered() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("replay.ron");
    fs::write(folder.path().join("log.csv"), "time\n0\n1.5\n4\n").unwrap();
    let text = r#"(duration: "10s", clients: {"web": (arrivals: Trace(file: "log.csv", unit: "1s"), work: [Wait(Fixed("1s"))])})"#;
    fs::write(&model, text).unwrap();
    let window = || Lab::on(Scenario::new(Document::new("shop", SHOP)), Some(&folder.path().join("preferences")));

    window().open_file(&model);
    let mut later = window();
    later.click("Gallery");
    later.click("replay.ron");
    assert_eq!(later.mean("clients.web.succeeded"), 3.0);
}

#[test]
fn a_bad_file_is_explained_and_the_open_model_stays() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("typo.ron");
    fs::write(&model, SHOP.replace("workers: 1", "wrokers: 1")).unwrap();
    let mut lab = Lab::open(SHOP);
    lab.open_file(&model);
    lab.expect("typo.ron:5:");
    lab.click("Cancel");
    assert_eq!(lab.session().model().name, "Shop");
}

#[test]
fn results_from_the_command_line_open() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("shop.ron"), SHOP).unwrap();
    let mut lab = Lab::open(SHOP);
    for (arguments, shown) in
        [("sweep --vary workers=1,2,3 --out swept", "3 cells"), ("run --out ran", "Chart of Queue depth")]
    {
        let mut program = Command::new(env!("CARGO_BIN_EXE_surgelab"));
        let output = program.current_dir(&folder).args(arguments.split(' ')).arg("shop.ron").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        lab.open_file(&folder.path().join(arguments.rsplit(' ').next().unwrap()));
        lab.expect(shown);
    }
}
