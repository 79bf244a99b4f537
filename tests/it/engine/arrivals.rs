//! When tasks start, and how load events change that.

use super::support::*;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::SplitMix64;
use surgelab::model::{ArrivalLog, Labels};

const TRACE: &str = "Trace(file: 'log.csv')";
const OFFERED: &str = "clients.web.offered";

fn log(milliseconds: impl IntoIterator<Item = u64>) -> ArrivalLog {
    ArrivalLog { times: milliseconds.into_iter().map(|time| time * 1_000_000).collect(), ..ArrivalLog::default() }
}

/// Makes sure that a count is within five standard deviations of a Poisson count with this mean.
#[track_caller]
fn offers_about(system: System, mean: f64) {
    system.run().within(OFFERED, mean - 5.0 * mean.sqrt(), mean + 5.0 * mean.sqrt());
}

fn load(factor: f64) -> String {
    format!("Load(client: 'web', factor: {factor})")
}

#[test]
fn constant_arrivals_are_rounded_once_and_never_drift() {
    let starts = constant(3, "").run().starts("web");
    let expected: Vec<_> = (0..300).map(|n| (f64::from(n) * 1e9 / 3.0).round() / 1e9).collect();
    assert_eq!(starts, expected);
    constant(7, "").lasting(10_000).run().is(OFFERED, 70_000);
}

#[test]
fn a_rate_can_have_a_unit() {
    web("Constant(rate: '120/min')", "").run().is(OFFERED, 200);
}

#[test]
fn a_rate_of_zero_starts_nothing() {
    poisson(0, "").run().is(OFFERED, 0).null("clients.web.served_ratio").null("clients.web.finished_at");
}

#[test]
fn a_batch_starts_at_its_time_unless_the_run_is_over() {
    assert_eq!(web("Batch(count: 3, at: '7s')", "").run().starts("web"), [7.0; 3]);
    web("Batch(count: 3, at: '7s')", "").lasting(7.000_001).run().is(OFFERED, 3);
}

#[test]
fn closed_users_think_first_and_again_after_a_failure() {
    let run =
        web("Closed(users: 1, think: Fixed('2s'))", CALL).api("", &format!("{SECOND}, {ERROR}")).lasting(10).run();
    assert_eq!(run.starts("web"), [2.0, 5.0, 8.0]);
}

#[test]
fn a_trace_through_fixed_time_workers_follows_lindleys_recursion() {
    let mut random = SplitMix64::seed_from_u64(5);
    let mut times: Vec<u64> = (0..2000).map(|_| random.random_range(0..700_000)).chain([0]).collect();
    times.sort();
    let mut ends: Vec<u64> = Vec::new();
    for (row, &time) in times.iter().enumerate() {
        ends.push(time.max(row.checked_sub(3).map_or(0, |earlier| ends[earlier])) + 1000);
    }
    let latencies: Vec<_> = ends.iter().zip(&times).map(|(end, time)| (end - time) as f64 / 1e3).collect();
    let run = web(TRACE, CALL).replaying(log(times)).api("workers: 3", SECOND).lasting(1000).run();
    run.is("clients.web.latency.mean", latencies.iter().sum::<f64>() / 2001.0);
    run.is("clients.web.latency.max", latencies.into_iter().fold(0.0, f64::max));
}

#[test]
fn a_looped_trace_starts_over_after_its_period() {
    let looped = ArrivalLog { period: Some(4_000_000_000), ..log([0, 1000]) };
    assert_eq!(web(TRACE, "").replaying(looped).lasting(9).run().starts("web"), [0.0, 1.0, 4.0, 5.0, 8.0]);
}

#[test]
fn a_trace_can_give_each_row_its_tenant() {
    let tenants = Labels { names: vec!["acme".into(), "zeta".into()], rows: vec![1, 0, 1] };
    let run = web(TRACE, "").replaying(ArrivalLog { tenants, ..log([0, 1, 2]) }).run();
    run.is("tenants.acme.succeeded", 1).is("tenants.zeta.succeeded", 2);
}

#[test]
fn a_ramp_offers_the_integral_of_its_rate() {
    let ramp = web("Ramp(from: 0, to: 400, over: '50s')", "");
    offers_about(ramp.clone().during(0.0..25.0), 25.0 * 100.0);
    offers_about(ramp.during(50.0..100.0), 50.0 * 400.0);
    offers_about(web("Ramp(from: 300, to: 100)", "").during(50.0..100.0), 50.0 * 150.0);
}

#[test]
fn a_profile_steps_slopes_and_repeats() {
    let points = "points: [(at: '10s', rate: 100), (at: '20s', rate: 300)]";
    web(&format!("Profile({points})"), "").during(0.0..10.0).run().is(OFFERED, 0);
    offers_about(web(&format!("Profile({points})"), "").during(10.0..20.0), 1000.0);
    offers_about(web(&format!("Profile({points}, smooth: true)"), "").during(10.0..20.0), 2000.0);
    offers_about(web(&format!("Profile({points}, repeat: '25s')"), ""), 4.0 * (1000.0 + 1500.0));
}

#[test]
fn a_daily_rate_peaks_when_told_and_averages_its_extremes() {
    let day = web("Daily(low: 0.1, high: 0.9, peak_at: '6h')", "").lasting(86_400);
    offers_about(day.clone(), 0.5 * 86_400.0);
    offers_about(day.clone().during(19_800.0..23_400.0), 0.9 * 3600.0);
    offers_about(day.during(63_000.0..66_600.0), 0.1 * 3600.0);
}

#[test]
fn bursty_gaps_have_the_stated_mean_and_variation() {
    let run = web("Bursty(rate: 100, variation: 2)", "").lasting(500).run();
    run.near(OFFERED, 50_000, 0.05);
    let gaps: Vec<_> = run.starts("web").windows(2).map(|pair| pair[1] - pair[0]).collect();
    let moment = |power| gaps.iter().map(|gap| gap.powi(power)).sum::<f64>() / gaps.len() as f64;
    let variation = (moment(2) / moment(1).powi(2) - 1.0).sqrt();
    assert!((1.6..2.4).contains(&variation), "{variation}");
}

#[test]
fn a_herd_recurs_and_can_be_spread() {
    let together = web("Herd(count: 2, every: '40s', at: '10s')", "").run();
    assert_eq!(together.starts("web"), [10.0, 10.0, 50.0, 50.0, 90.0, 90.0]);
    let spread = web("Herd(count: 4, every: '60s', spread: '8s')", "").run();
    assert_eq!(spread.starts("web"), [0.0, 2.0, 4.0, 6.0, 60.0, 62.0, 64.0, 66.0]);
}

#[test]
fn one_multiplier_scales_every_kind_of_load() {
    constant(10, "").with("load: 3").run().is(OFFERED, 3000);
    batch(10, "").with("load: 2.5").run().is(OFFERED, 25);
    web("Closed(users: 2, think: Fixed('1s'))", "").with("load: 3").run().is(OFFERED, 6 * 99);
    web(TRACE, "").replaying(log(0..500)).with("load: 2").run().is(OFFERED, 1000);
    offers_about(poisson(100, "").with("load: 0.5"), 5000.0);
}

fn open_systems() -> [System; 6] {
    let kinds = ["Poisson(rate: 4)", "Constant(rate: 4)", "Ramp(from: 4, to: 4)", "Bursty(rate: 4, variation: 1)"];
    let [poisson, constant, ramp, bursty] = kinds.map(|arrivals| web(arrivals, ""));
    let trace = web(TRACE, "").replaying(log((0..400).map(|row| row * 250)));
    [poisson, constant, ramp, bursty, web("Herd(count: 4, every: '1s')", ""), trace]
}

#[test]
fn a_burst_adds_tasks_in_its_interval_and_leaves_the_others() {
    for system in open_systems() {
        let plain = system.run().starts("web");
        let mut added = system.event(20.0..70.0, &load(3.0)).run().starts("web");
        for start in plain {
            added.remove(added.iter().position(|&other| other == start).expect("the task is still there"));
        }
        assert!(added.iter().all(|start| (20.0..70.0).contains(start)), "{added:?}");
        assert!((250..550).contains(&added.len()), "{} added, not about 400", added.len());
    }
}

#[test]
fn a_lull_thins_tasks_in_its_interval_and_leaves_the_others() {
    for system in open_systems() {
        let mut removed = system.run().starts("web");
        for start in system.event(20.0..70.0, &load(0.25)).run().starts("web") {
            removed.remove(removed.iter().position(|&other| other == start).expect("no task is new"));
        }
        assert!(removed.iter().all(|start| (20.0..70.0).contains(start)), "{removed:?}");
        assert!((95..205).contains(&removed.len()), "{} removed, not about 150", removed.len());
    }
}

#[test]
fn a_burst_multiplies_a_batch_that_starts_in_it() {
    web("Batch(count: 10, at: '5s')", "").event(5.0..6.0, &load(3.0)).run().is(OFFERED, 30);
    web("Batch(count: 10, at: '6s')", "").event(5.0..6.0, &load(3.0)).run().is(OFFERED, 10);
}

#[test]
fn a_burst_adds_users_to_a_closed_client_for_its_interval() {
    let system = web("Closed(users: 4, think: Fixed('0s'))", "Wait(Fixed('1s'))");
    let burst = system.clone().event(10.0..20.0, &load(2.5));
    burst.clone().during(10.0..20.0).run().is("clients.web.open.mean", 10);
    burst.during(21.0..100.0).run().is("clients.web.open.max", 4).is("clients.web.open.mean", 4);
    let lull = system.event(10.0..20.0, &load(0.5));
    lull.clone().during(11.0..20.0).run().is("clients.web.open.mean", 2);
    lull.during(21.0..100.0).run().is("clients.web.open.mean", 4);
}

#[test]
fn overlapping_load_factors_multiply() {
    let system = poisson(100, "").event(10.0..50.0, &load(2.0)).event(30.0..70.0, &load(3.0));
    offers_about(system.clone().during(30.0..50.0), 20.0 * 600.0);
    offers_about(system.during(50.0..70.0), 20.0 * 300.0);
    offers_about(poisson(100, "").from(0, &load(4.0)).from(0, &load(0.5)), 20_000.0);
}

#[test]
fn tenants_share_a_clients_tasks_evenly() {
    let run = poisson(100, "").having("tenant: 'team', tenants: 4").run();
    for number in 1..=4 {
        run.near(&format!("tenants.team-{number}.offered"), 2500, 0.1);
    }
}

#[test]
fn users_resubmit_a_failed_task_a_limited_number_of_times() {
    let run = batch(1, ERROR).having("resubmit: (after: Fixed('5s'), times: 2)").run();
    assert_eq!(run.starts("web"), [0.0, 5.0, 10.0]);
    run.is("clients.web.resubmitted", 2).is("clients.web.failed", 3);
    let some = batch(10_000, ERROR).having("resubmit: (after: Fixed('1s'), probability: 0.3)").run();
    some.near("clients.web.resubmitted", 3000, 0.08);
}
