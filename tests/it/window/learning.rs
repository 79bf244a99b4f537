//! Taking a lesson.

use super::{Lab, SHOP};
use crate::lessons::QUEUE;

fn lab_on(lesson: &str) -> Lab {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("lesson.ron"), lesson).unwrap();
    let mut lab = Lab::open(SHOP);
    lab.open_file(&folder.path().join("lesson.ron"));
    lab
}

#[test]
fn a_lesson_from_the_gallery_is_predicted_run_and_solved() {
    let mut lab = Lab::open(SHOP);
    lab.click("Gallery");
    lab.click("6. 429, Retry-After and jitter");
    lab.expect("How many agents get an answer?");
    assert!(!lab.shows("Chart of") && !lab.shows("Only 20 succeed."));

    lab.click("400");
    lab.expect("The answer: 20");
    lab.expect("Chart of");
    lab.click("Next step");
    lab.click("120");
    lab.expect("Yes: 120");

    lab.click("Next step");
    assert!(!lab.shows("Solved") && !lab.shows("remed"));
    lab.fill("Value of Jitter, times the advice", "4.5");
    lab.expect("Solved");
    assert_eq!(lab.mean("total.succeeded"), 400.0);
    (1..=3).for_each(|step| lab.expect(&format!("Step {step}, done")));

    lab.click("Next lesson");
    lab.expect("Lesson 7: Credits");
}

#[test]
fn a_teachers_challenge_counts_only_its_own_controls() {
    let mut lab = lab_on(QUEUE);
    lab.click("Step 2");
    lab.click("Hint");
    lab.expect("Count the requests in progress.");

    lab.fill("Value of Workers", "50");
    assert_eq!(lab.mean("total.failed"), 0.0);
    lab.expect("Only this step's controls count");
    assert!(!lab.shows("Solved") && !lab.shows("Step 2, done"));

    lab.click("Reset");
    assert_eq!(lab.mean("total.failed"), 50.0);
    lab.click("Work faster");
    lab.expect("Two overlap at most.");
    lab.click("Work faster");
    assert!(lab.changes().is_empty() && !lab.shows("Solved"));
    lab.click("Finish");
    lab.expect("Replications");
}

#[test]
fn a_link_brings_back_a_lessons_step_its_changes_and_its_numbers() {
    let mut lab = lab_on(QUEUE);
    lab.click("Step 2");
    lab.click("Work faster");
    let mut other = Lab::open(SHOP);
    other.open_file(lab.app().link().as_ref());
    other.expect("Two overlap at most.");
    other.expect("Step 2, done");
    assert_eq!((other.changes(), other.mean("total.failed")), (lab.changes(), 0.0));
}
