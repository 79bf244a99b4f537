//! Saving, and never losing work.

use super::{Lab, SHOP};
use egui::{Key, ViewportEvent, ViewportId};
use std::{fs, path::PathBuf, time::Duration};

/// A window on a file, with `workers` edited from 1 to 2 and not yet saved.
fn edited(text: &str) -> (Lab, PathBuf, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut lab) = (folder.path().join("shop.ron"), Lab::open(SHOP));
    fs::write(&path, text).unwrap();
    lab.open_file(&path);
    lab.click("Edit");
    lab.click("services.api");
    lab.fill("services.api.workers", "2");
    (lab, path, folder)
}

fn with_workers(count: u32) -> String {
    SHOP.replace("workers: 1", &format!("workers: {count}"))
}

fn wait_for(lab: &mut Lab, text: &str) {
    for _ in 0..600 {
        lab.settle();
        if lab.shows(text) {
            return;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    lab.expect(text);
}

#[test]
fn saving_keeps_comments_layout_and_line_ends() {
    let text = format!("// Mine.\n{}\n", SHOP.replace("workers: 1", "workers:   1 /* few */")).replace('\n', "\r\n");
    let (mut lab, path, folder) = edited(&text);
    lab.command(Key::S);
    assert_eq!(fs::read_to_string(&path).unwrap(), text.replace("  1 /*", "  2 /*"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert!(!lab.shows("unsaved"));

    let mut later = Lab::open(SHOP);
    later.open_file(&path);
    assert_eq!(later.mean("total.failed"), 0.0);
}

#[test]
fn a_model_with_no_file_asks_for_one_and_a_failed_save_loses_nothing() {
    let (folder, mut lab) = (tempfile::tempdir().unwrap(), Lab::open(SHOP));
    lab.click("Edit");
    lab.click("Text");
    lab.retype(&with_workers(3));
    lab.click("Save the model");
    lab.fill("Path", folder.path().join("missing/new.ron").to_str().unwrap());
    lab.expect("missing/new.ron: ");
    let path = folder.path().join("new.ron");
    lab.fill("Path", path.to_str().unwrap());
    assert_eq!(fs::read_to_string(&path).unwrap(), with_workers(3));
    assert_eq!(lab.session().base().document.origin(), path.to_str().unwrap());
}

#[test]
fn an_outside_edit_reloads_but_never_over_unsaved_work() {
    let (mut lab, path, _folder) = edited(SHOP);
    fs::write(&path, with_workers(10)).unwrap();
    lab.command(Key::S);
    lab.expect("has changed on disk");
    assert_eq!((lab.source(), fs::read_to_string(&path).unwrap()), (&*with_workers(2), with_workers(10)));
    lab.click("Keep mine");
    lab.command(Key::S);
    assert_eq!(fs::read_to_string(&path).unwrap(), with_workers(2));

    fs::write(&path, with_workers(100)).unwrap();
    wait_for(&mut lab, "Reloaded");
    assert_eq!(lab.source(), with_workers(100));

    lab.fill("services.api.workers", "5");
    fs::write(&path, with_workers(1000)).unwrap();
    wait_for(&mut lab, "has changed on disk");
    lab.click("Load the file");
    assert_eq!(lab.source(), with_workers(1000));
    lab.click("Undo");
    assert_eq!(lab.source(), with_workers(5));
}

#[test]
fn opening_or_closing_asks_about_unsaved_work() {
    let (mut lab, path, _folder) = edited(SHOP);
    lab.click("Gallery");
    lab.click("New model");
    lab.click("Cancel");
    assert_eq!(lab.source(), with_workers(2));

    let commands = |lab: &Lab| lab.harness.output().viewport_output[&ViewportId::ROOT].commands.clone();
    lab.harness.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
    lab.harness.step();
    assert!(commands(&lab).contains(&egui::ViewportCommand::CancelClose));
    lab.settle();
    lab.click("Cancel");

    lab.click("New model");
    lab.click("Save");
    assert_eq!(fs::read_to_string(&path).unwrap(), with_workers(2));
    assert_eq!(lab.session().model().name, "New model");
}

#[cfg(unix)]
#[test]
fn saving_follows_a_link_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["file.ron", "link.ron"].map(|name| folder.path().join(name));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&file, &link).unwrap();
    surgelab::files::write_whole(&link, "new").unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), "new");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
}
