use super::*;
use surgelab::{
    lab::{Compare, Comparison, Direction, Monitor},
    report::Report,
};

fn compare(scenario: &Scenario, with: &[&str], metric: &[&str]) -> Comparison {
    Compare { with: texts(with), metric: texts(metric) }.answer(scenario, &Monitor::default()).unwrap()
}

const LATENCY: &str = "clients.web.latency.mean";

#[test]
fn pairing_shows_a_difference_that_separate_intervals_hide() {
    let comparison = compare(&queue("1000s", 8), &["services.api.work.0.mean=99ms"], &[LATENCY]);
    let faster = &comparison.contenders[1];
    let difference = faster.differences[0];
    assert!(faster.same_traffic && difference.direction == Direction::Lower);
    assert_near(difference.estimate.mean.unwrap(), 1.0 / (1.0 / 0.099 - 8.0) - 0.5, 0.25);
    assert!(faster.outcome.get(LATENCY).unwrap().margin().unwrap() > difference.estimate.mean.unwrap().abs());
}

#[test]
fn it_says_when_there_is_no_clear_difference() {
    let comparison = compare(&queue("200s", 8), &["services.api.queue.capacity=100000"], &[]);
    assert!(comparison.contenders[1].differences.iter().all(|found| found.direction == Direction::NoClearDifference));
    assert!(comparison.findings().terminal(100).contains("no clear difference."));
    // The order of service leaves the mean alone in theory, so about one seed in twenty may see a difference.
    let sees_one = |&seed: &u64| {
        let mut scenario = changed(&queue("200s", 6), &["load=0.6"]);
        scenario.settings.seed = seed;
        compare(&scenario, &["services.api.queue.order=Lifo"], &[LATENCY]).contenders[1].differences[0].direction
            != Direction::NoClearDifference
    };
    assert!((0..40).filter(sees_one).count() <= 6);
}

#[test]
fn one_replication_proves_nothing() {
    let comparison = compare(&queue("100s", 1), &["services.api.workers=2"], &[LATENCY]);
    assert_eq!(comparison.contenders[1].differences[0].direction, Direction::Unknown);
}

#[test]
fn by_default_every_variant_is_compared_and_other_traffic_is_flagged() {
    let varied = changed(
        &queue("100s", 2),
        &[r#"variants={"busier": (set: {"load": 1.1}), "wider": (set: {"services.api.workers": 2})}"#],
    );
    let sides: Vec<_> =
        compare(&varied, &[], &[]).contenders.into_iter().map(|side| (side.name, side.same_traffic)).collect();
    assert_eq!(sides, [("as it stands".into(), true), ("busier".into(), false), ("wider".into(), true)]);
    let misspelt = Compare { with: texts(&["widr"]), metric: Vec::new() }.answer(&varied, &Monitor::default());
    assert!(misspelt.unwrap_err().to_string().contains("wider"));
}

#[test]
fn models_can_be_compared_and_split_replications_lead() {
    let folder = crate::program::Folder::new();
    folder.write("edge.ron", changed(&small_storm(1), &["events.0.effect.factor=2.6"]).document.text());
    folder.write("cured.ron", changed(&small_storm(1), &["services.api.queue.capacity=5"]).document.text());
    let json = folder.json("compare edge.ron cured.ron --replications 24");
    assert!(json["baseline"]["collapsed"]["count"].as_u64() > Some(0));
    assert!(json["alternatives"][0]["collapsed"].is_null());
}
