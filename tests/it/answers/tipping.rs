use super::*;
use surgelab::{
    lab::{Monitor, Odds, Tipping, TippingMap, Verdict, Verdicts},
    report::{Block, Report},
};

fn map(scenario: &Scenario, tipping: Tipping) -> TippingMap {
    tipping.answer(scenario, &Monitor::default()).unwrap()
}

#[test]
fn a_collapse_ends_only_once_every_attempt_fits() {
    let found = map(&storm(2), Tipping { trigger: Some("events.0.effect.factor=2,8".into()), ..Tipping::default() });
    let rate = |load: Option<f64>| 80.0 * load.unwrap();
    assert!((85.0..102.0).contains(&rate(found.hysteresis.fails_at)), "{:?}", found.hysteresis);
    assert_near(rate(found.hysteresis.recovers_at), 100.0 / 3.0, 0.1);
    for (&load, row) in found.loads.iter().zip(&found.cells) {
        // Doubling a load under 50 never fills the queue; eight times any load over a third of the capacity does.
        let (rate, shares) = (80.0 * load, [row[0].share(), row[1].share()]);
        assert!(rate > 30.0 || shares == [0.0; 2], "{rate}: {shares:?}");
        assert!(!(38.0..47.0).contains(&rate) || shares == [0.0, 1.0], "{rate}: {shares:?}");
        assert!(rate < 62.0 || shares == [1.0; 2], "{rate}: {shares:?}");
    }
}

#[test]
fn a_queue_without_retries_has_nothing_to_tip() {
    let found = map(&changed(&queue("300s", 2), &["services.api.queue.capacity=50"]), Tipping::default());
    assert!(found.added.is_some() && found.hysteresis.recovers_at.is_none());
    let mut light = found.loads.iter().zip(&found.cells).filter(|(load, _)| **load < 1.1);
    assert!(light.all(|(_, row)| row.iter().all(|odds| odds.share() == 0.0)));
}

#[test]
fn the_headline_starts_from_the_first_row_with_a_run_that_stays_down() {
    let (loads, trigger) = (Some("0.1,0.2".into()), Some("events.0.effect.factor=1.1".into()));
    let mut found = map(&small_storm(2), Tipping { loads, trigger, full_grid: true });
    found.cells[1][0] = Odds::Measured(Verdicts(vec![Verdict::Healthy, Verdict::Overloaded]));
    let Block::Lead(_, lead) = &found.findings().blocks[0] else { panic!("no lead") };
    assert!(lead.starts_with("Some runs are overloaded from 1.6/s, and most from"), "{lead}");
}

#[test]
fn a_larger_trigger_may_do_less_harm() {
    // A partition holds requests and lets them go together. A full outage fails them at once, and leaves no backlog.
    let sizes = "events.0.effect=Slow(service: \"api\", factor: 1.1),Hold(service: \"api\"),Outage(service: \"api\")";
    let found =
        map(&small_storm(4), Tipping { loads: Some("1".into()), trigger: Some(sizes.into()), full_grid: false });
    assert_eq!(found.cells[0].iter().map(Odds::share).collect::<Vec<_>>(), [0.0, 1.0, 0.0]);
}

/// The events of the full grid over those of the search, which must agree with it on nearly every run.
fn saving(scenario: &Scenario) -> f64 {
    let [quick, full] = [false, true].map(|full_grid| map(scenario, Tipping { full_grid, ..Tipping::default() }));
    let pairs = quick.cells.iter().flatten().zip(full.cells.iter().flatten());
    let gaps: Vec<_> = pairs.map(|(quick, full)| (quick.share() - full.share()).abs()).collect();
    let (saving, differing) =
        (full.map_events as f64 / quick.map_events as f64, gaps.iter().filter(|&&gap| gap > 0.0).count());
    println!("{}: {differing} of {} cells differ, {saving:.1} times fewer events", scenario.title(), gaps.len());
    assert!(gaps.iter().sum::<f64>() <= 0.01 * gaps.len() as f64);
    saving
}

#[test]
fn the_map_costs_under_a_fifth_of_the_full_grid() {
    assert!(saving(&small_storm(3)) >= 5.0);
}

#[test]
#[ignore = "runs four full grids"]
fn the_saving_on_built_in_models() {
    for (name, least) in [("measured-cluster", 5.0), ("redelivery", 5.0), ("retry-storm", 5.0), ("agent-naive", 3.0)] {
        let mut scenario = Scenario::load(name).unwrap();
        scenario.settings.replications = 4;
        assert!(saving(&scenario) >= least, "{name}");
    }
}
