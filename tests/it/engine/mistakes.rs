//! Mistakes that other simulators have made.

use super::support::*;
use surgelab::model::Document;
use surgelab::sim::{Setup, SpanKind};

#[test]
fn things_that_do_nothing_change_nothing() {
    let call =
        "Call(to: 'api', timeout: '300ms', retry: (attempts: 3, backoff: Exponential(base: '50ms', jitter: Full)))";
    let plain = poisson(30, call).api(
        "workers: 2, replicas: 2, queue: (capacity: 5), rate_limit: (rate: 16, burst: 4)",
        "Busy(Exp(mean: '100ms'))",
    );
    let variations = [
        plain.clone().event(3.0..7.0, "Load(client: 'web', factor: 1)"),
        plain.clone().event(3.0..7.0, "Slow(service: 'api', factor: 1)"),
        plain.clone().event(3.0..7.0, "Errors(service: 'api', probability: 0)"),
        plain.clone().event(3.0..7.0, "Quota(service: 'api', factor: 1)"),
        plain.clone().event(3.0..7.0, "Set(path: 'services.api.workers', value: 2)"),
        plain.clone().service("aardvark", "workers: 1", SECOND).from(1, "Outage(service: 'aardvark')"),
        plain.clone().client("aardvark", "Poisson(rate: 0)", CALL),
        plain.clone().with("alerts: {'deep': (when: 'services.api.queue.mean > 1', lasting: '1s')}"),
    ];
    let expected = plain.run();
    for (index, variation) in variations.iter().enumerate() {
        let run = variation.run();
        assert!(run.traces() == expected.traces(), "variation {index}");
        run.is("clients.web.attempts", expected.get("clients.web.attempts"));
        run.is("services.api.queue.mean", expected.get("services.api.queue.mean"));
    }
}

#[test]
fn simultaneous_timeouts_do_not_inflate_throughput() {
    for cancel in [false, true] {
        let call = format!("Call(to: 'api', timeout: '1s', cancel: {cancel}, retry: (attempts: 4))");
        let run = web("Herd(count: 100, every: '1s')", &call).api("workers: 3", SECOND).lasting(20).run();
        run.within("services.api.completed", 1, 3 * 19).is("services.api.utilization", 1);
    }
}

#[test]
fn a_late_reply_is_not_taken_for_the_retrys() {
    // The first attempt's reply comes at 3 s, while the second runs from 2 s and times out at 4 s.
    let call = "Call(to: 'api', timeout: '2s', retry: (attempts: 2))";
    let run = batch(1, call).api("", "Busy(Fixed('3s'))").run();
    run.is("clients.web.succeeded", 0).is("clients.web.failed", 1).ends("web", 4).is("services.api.completed", 2);
}

#[test]
fn a_late_failure_is_not_counted_again() {
    let call = "Call(to: 'api', timeout: '2s', retry: (attempts: 3))";
    let run = batch(1, call).api("", &format!("Busy(Fixed('3s')), {ERROR}")).run();
    run.sends("api", &[0.0, 2.0, 4.0]).is("clients.web.failed", 1).is("services.api.failed", 3);
}

#[test]
fn giving_up_in_any_state_returns_each_permit_and_credit_once() {
    let call = "Call(to: 'api', cancel: true, delay: Fixed('100ms'), read: Fixed('200ms'), timeout: '1700ms',
        hedge: (after: '900ms'), retry: (attempts: 2, backoff: Exponential(base: '300ms')))";
    let work = format!("Hold(pool: 'slots', work: [{call}])");
    let fields = "workers: 1, queue: (capacity: 1), credits: Reserved({'web': 2})";
    for tenths in 0..60 {
        let system = web("Herd(count: 5, every: '50s')", &work).with("pools: {'slots': (size: 3)}");
        let system = system.api(fields, "Stream(chunks: Fixed(4), each: Fixed('150ms'), window: 2)");
        // The second herd must fare as if the first had never been.
        let after = |system: System| system.during(50.0..100.0).run();
        let (run, fresh) =
            (after(system.clone().from(f64::from(tenths) / 10.0, "Cancel(client: 'web')")), after(system));
        for metric in ["pools.slots.in_use.mean", "services.api.in_flight.mean", "clients.web.finished_at"] {
            run.is(metric, fresh.get(metric));
        }
    }
}

#[test]
fn latency_is_null_in_a_collapse_and_its_series_has_a_gap() {
    let system = constant(10, CALL).api("", "Busy(Fixed('10ms'))").event(25.0..75.0, "Outage(service: 'api')");
    let (plan, mut setup) = (system.plan(), system.setup());
    setup.recording.series = vec![plan.roster().metric("clients.web.latency.p50").unwrap()];
    setup.recording.points = 4;
    let points = Results::of(&plan, &setup).measurements.series.values.remove(0);
    assert_eq!(points.iter().map(Option::is_some).collect::<Vec<_>>(), [true, false, false, true]);
}

#[test]
fn seeds_replications_and_clients_all_get_their_own_streams() {
    let system = system().client("a", "Poisson(rate: 1)", "").client("b", "Poisson(rate: 1)", "");
    let mut firsts = Vec::new();
    for (seed, replication) in [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (0, 2)] {
        let run = Results::of(&system.plan(), &Setup { seed, replication, ..system.setup() });
        firsts.extend(["a", "b"].map(|client| run.starts(client)[0].to_bits()));
    }
    assert_eq!(firsts.iter().collect::<std::collections::BTreeSet<_>>().len(), 12);
}

#[test]
fn the_seed_reaches_the_work() {
    let latency =
        |seed| batch(1, CALL).api("", "Busy(Exp(mean: '1s'))").seed(seed).run().get("clients.web.latency.max");
    assert_ne!(latency(0), latency(1));
}

#[test]
fn warm_up_keeps_the_queue_that_it_left() {
    // From 2.5 s the queue holds 7 for half a second, and then 6, 5... 1 for a second each.
    let run = batch(10, CALL).api("workers: 1", SECOND).during(2.5..12.5).run();
    run.is("services.api.queue.mean", (3.5 + 21.0) / 10.0).is("services.api.utilization", 0.75);
}

#[test]
fn utilization_follows_a_change_of_capacity() {
    let system =
        batch(1, CALL).api("workers: 4", "Busy(Fixed('1h'))").from(50, "LoseWorkers(service: 'api', count: 2)");
    system.run().is("services.api.utilization", 100.0 / (50.0 * 4.0 + 50.0 * 2.0));
}

#[test]
fn percentiles_of_small_samples_match_a_sorted_list() {
    let plan = constant(1, "Wait(LogNormal(median: '5ms', p99: '100ms'))").lasting(200);
    for count in (1..=200).filter(|count| count < &25 || count % 10 < 2) {
        // Windows that start apart make the run merge its histograms.
        let mut setup = plan.clone().during(0.0..f64::from(count)).setup();
        setup.recording.windows.push(seconds(f64::from(count / 2)..200.0));
        let run = Results::of(&plan.plan(), &setup);
        let mut sorted: Vec<_> = run.spans(SpanKind::Task).take(count as usize).filter_map(length).collect();
        sorted.sort_by(f64::total_cmp);
        let max = run.is("clients.web.latency.max", sorted[sorted.len() - 1]).get("clients.web.latency.max");
        for percent in [50, 90, 95, 99] {
            let metric = format!("clients.web.latency.p{percent}");
            run.near(&metric, sorted[(sorted.len() * percent).div_ceil(100) - 1], 0.01).within(&metric, 0, max);
        }
    }
}

#[test]
fn arrivals_follow_a_change_of_rate_at_once() {
    let profile = web("Profile(points: [(at: '0s', rate: 0), (at: '40s', rate: 5000), (at: '42s', rate: 0)])", "");
    let burst = poisson(0.001, "").event(40.0..42.0, "Load(client: 'web', factor: 5000000)");
    for system in [profile, burst] {
        system.clone().during(40.0..42.0).run().near("clients.web.offered", 10_000, 0.05);
        system.run().near("clients.web.offered", 10_000, 0.05);
    }
}

#[test]
fn a_small_request_does_not_overtake_a_waiting_large_one() {
    let take = |permits| format!("Hold(pool: 'memory', permits: {permits}, work: [Wait(Fixed('10s'))])");
    let system = system().task("first", 0, &take(7)).task("second", 1, &take(7)).task("third", 2, &take(1));
    system.with("pools: {'memory': (size: 10)}").run().ends("second", 20).ends("third", 20);
}

#[test]
fn nan_is_refused_with_its_place() {
    for step in
        ["Fail(probability: NaN)", "Repeat(count: Exp(mean: NaN), work: [])", "Choose([(weight: inf, work: [])])"]
    {
        let text = format!("(duration: \"1s\",\nclients: {{\"web\": (arrivals: Batch(count: 1),\nwork: [{step}])}})");
        let error = Document::new("model.ron", &text).model().unwrap_err().to_string();
        assert!(error.contains("model.ron:3"), "{error}");
    }
}

#[test]
fn a_backlog_that_is_draining_is_told_from_one_that_is_stuck() {
    let after_burst =
        |rate: f64| constant(rate, CALL).client("burst", "Batch(count: 90)", CALL).api("workers: 1", SECOND).run();
    after_burst(0.5).near("total.backlog_growth", -0.5, 0.05).is("total.deadlocked", 0);
    after_burst(2.0).near("total.backlog_growth", 1, 0.05);
}
