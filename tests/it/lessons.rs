//! The built-in lessons tell the truth and are fair, and a teacher's mistakes are explained.

use crate::program::Folder;
use std::path::Path;
use surgelab::lab::lesson::{Lesson, Statement};
use surgelab::lab::{Error, Monitor};
use surgelab::model::{Bound, Check, Document, Override};

/// One request a second, each of two seconds: one worker serves half of them, and two serve all.
pub const QUEUE: &str = r#"(
    title: "Two is enough",
    model: (
        duration: "100s",
        clients: {"web": (arrivals: Constant(rate: 1), work: [Call(to: "api")])},
        services: {"api": (workers: 1, queue: (capacity: 0), work: [Busy(Fixed("1900ms"))])},
    ),
    replications: 2,
    knobs: {"workers": (label: "Workers", range: "1..3", paths: ["services.api.workers"])},
    switches: {"quick": (label: "Work faster", set: {"services.api.work.0": "900ms"})},
    steps: [
        (
            title: "One worker",
            text: "A request takes {services.api.work.0}.",
            question: "How many are served?",
            choices: ["All", "Half"],
            answer: "Half",
            facts: [(says: "50 are served.", checks: ["total.succeeded == 50"])],
            why: "Every other request finds the worker busy.",
        ),
        (
            title: "Serve them all",
            controls: ["workers", "quick"],
            goal: [(says: "Nobody is refused.", checks: ["total.failed == 0"])],
            hint: "Count the requests in progress.",
            solution: {"workers": 2},
            why: "Two overlap at most.",
        ),
    ],
)"#;

fn read(text: &str) -> Result<Lesson, Error> {
    Lesson::read(&Document::new("mine.ron", text), Path::new(""))
}

/// Each seed is a whole set of replications. `surgelab lesson NAME --seeds 20` goes further than a test has time to.
fn assert_sound(mut lesson: Lesson, seeds: u64) {
    for seed in 1..=seeds {
        let points = lesson.audit(seed, &Monitor::default()).unwrap().points;
        assert!(points.len() >= lesson.steps.len());
        for point in points {
            assert!(point.holds, "{}, seed {seed}: {point:#?}", lesson.origin);
        }
        lesson.steps.retain(|step| !step.drill);
        lesson.steps.iter_mut().for_each(|step| step.not_enough.clear());
    }
}

#[test]
fn every_fact_holds_and_every_challenge_is_unsolved_and_solvable() {
    let lessons = Lesson::built_in();
    assert_eq!(lessons.len(), 10);
    for lesson in lessons {
        assert!(lesson.steps[0].answer.is_some() && lesson.steps.last().unwrap().is_challenge(), "{}", lesson.origin);
        assert_sound(lesson, 3);
    }
}

/// The numbers in a sentence, with `ms` and `%` worked in. Names such as p99 and 429 are not numbers.
fn numbers(text: &str) -> Vec<f64> {
    let words: Vec<_> = text.split_whitespace().map(|word| word.trim_end_matches(['.', ',', ':', '?'])).collect();
    let number = |(index, word): (usize, &&str)| {
        let divisor = if words.get(index + 1) == Some(&"ms") { 1000.0 } else { 1.0 };
        let percent = word.strip_suffix('%').map(|share| Some(share.parse::<f64>().ok()? / 100.0));
        percent.unwrap_or_else(|| Some(word.parse::<f64>().ok()? / divisor)).filter(|&number| number != 429.0)
    };
    words.iter().enumerate().filter_map(number).collect()
}

/// Whether a statement's checks give this very bound, or hold a metric within a third of it.
fn backs(statement: &Statement, number: f64) -> bool {
    let bound = |text: &String| match text.parse::<Check>().unwrap().bound {
        Bound::Number(value) => value,
        Bound::Percent(value) => value / 100.0,
        Bound::Time(time) => time.seconds(),
        other => panic!("{other:?} is not a number"),
    };
    match statement.checks.iter().map(bound).collect::<Vec<_>>()[..] {
        [only] => (only - number).abs() < 1e-9,
        [low, high] => (number / 1.34..=number).contains(&low) && (number..=number * 1.34).contains(&high),
        _ => false,
    }
}

#[test]
fn every_number_that_a_lesson_states_is_a_check_or_comes_from_its_model() {
    for (lesson, source) in Lesson::built_in().into_iter().zip(surgelab::files::built_in_lessons()) {
        for step in &lesson.steps {
            for statement in step.facts.iter().chain(&step.goal) {
                assert!(numbers(&statement.says).iter().all(|&number| backs(statement, number)), "{statement:?}");
            }
            for number in step.answer.into_iter().flat_map(|answer| numbers(&step.choices[answer])) {
                assert!(step.facts.iter().any(|fact| backs(fact, number)), "{}: {number}", step.title);
            }
        }
        // Prose gives a number only as a `{path}`.
        for field in ["about", "text", "question", "why", "hint"] {
            for after in source.text().split(&format!(" {field}: \"")).skip(1) {
                let prose = after.split('"').next().unwrap();
                assert!(numbers(prose).is_empty(), "{}: {prose}", lesson.origin);
            }
        }
    }
}

/// The engine handles ten million events a second and more, so this is a few milliseconds.
#[test]
fn every_step_is_small_enough_to_follow_a_knob() {
    for lesson in Lesson::built_in() {
        for step in &lesson.steps {
            let events = step.scenario.compile().unwrap().replicate(0, &Monitor::default()).unwrap().events;
            assert!(events <= 100_000, "{}, {}: {events} events", lesson.origin, step.title);
        }
    }
}

#[test]
fn a_teachers_lesson_is_filled_in_and_judged() {
    let lesson = read(QUEUE).unwrap();
    assert_eq!(lesson.steps[0].text, "A request takes 1.9\u{a0}s.");
    let allows = |change: &str| lesson.steps[1].allows(&change.parse::<Override>().unwrap());
    assert_eq!(["workers=3", "workers=4", "load=0.1"].map(allows), [true, false, false]);
    assert_sound(lesson, 1);

    let failures = |from, to| {
        let points = read(&QUEUE.replace(from, to)).unwrap().audit(1, &Monitor::default()).unwrap().points;
        points.into_iter().filter(|point| !point.holds).map(|point| point.claim).collect::<Vec<_>>()
    };
    assert_eq!(failures("== 50", "== 60"), ["50 are served."]);
    assert_eq!(failures("failed == 0", "failed < 99"), ["It starts unsolved."]);
    assert_eq!(failures(r#"{"workers": 2}"#, r#"{"workers": 1}"#), ["The solution meets the goal."]);
}

#[test]
fn a_mistake_in_a_lesson_is_named_with_its_place() {
    for (from, to, words) in [
        ("workers: 1,", "wrokers: 1,", "mine.ron:6:"),
        ("question:", "qestion:", "did you mean `question`"),
        (r#"answer: "Half""#, r#"answer: "Halve""#, "step 1 (One worker): there is no choice `Halve`"),
        (r#"["workers", "quick"]"#, r#"["workers", "quik"]"#, "did you mean `quick`"),
        (r#"{"workers": 2}"#, r#"{"workers": 9}"#, "`workers=9` is beyond this step's controls"),
        (r#"solution: {"workers": 2},"#, "", "a `goal` and its `solution` go together"),
        ("total.failed", "total.faild", "step 2 (Serve them all)"),
        ("{services.api.work.0}.", "{services.apo.workers}.", "did you mean `api`"),
    ] {
        let error = read(&QUEUE.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn the_command_line_lists_prints_and_tests_lessons() {
    let folder = Folder::new();
    assert!(folder.out("lesson").contains("lesson-10"));
    folder.write("copy.ron", &folder.out("lesson lesson-6 --print"));
    assert!(folder.out("lesson copy.ron --seeds 2").contains("It starts unsolved."));
    folder.refuses("lab copy.ron --seed 3", "takes no options");
}
