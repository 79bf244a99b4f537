//! What each metric counts, and over which window.

use super::support::*;
use surgelab::model::Time;

/// Five tasks meet one worker and three places. Four end at 2, 4, 6 and 8 s, and one is rejected.
fn five_tasks() -> System {
    batch(5, CALL).api("workers: 1, queue: (capacity: 3)", "Busy(Fixed('2s'))").lasting(10)
}

#[test]
fn a_clients_metrics_over_a_whole_run() {
    let run = five_tasks().run();
    run.is("clients.web.offered", 5)
        .is("clients.web.succeeded", 4)
        .is("clients.web.failed", 1)
        .is("clients.web.unfinished", 0);
    run.is("clients.web.goodput", 0.4).is("clients.web.success_ratio", 0.8).is("clients.web.served_ratio", 0.8);
    run.is("clients.web.attempts", 5).is("clients.web.amplification", 1).is("clients.web.admitted", 4).ends("web", 8);
    run.is("clients.web.latency.mean", 5).near("clients.web.latency.p50", 4, 0.01).is("clients.web.latency.max", 8);
    run.is("clients.web.open.mean", 2).is("clients.web.work", 8).is("clients.web.wasted_work", 0);
}

#[test]
fn a_services_metrics_over_a_whole_run() {
    let run = five_tasks().run();
    run.is("services.api.arrived", 5).is("services.api.admitted", 4).is("services.api.rejected_ratio", 0.2);
    run.is("services.api.wait.mean", 3).is("services.api.wait.max", 6).is("services.api.latency.mean", 5);
    run.is("services.api.queue.mean", 1.2).is("services.api.queue.max", 3).is("services.api.queue_age.max", 6);
    run.is("services.api.in_flight.mean", 2).is("services.api.in_flight.max", 4).is("services.api.utilization", 0.8);
}

#[test]
fn a_window_counts_what_happens_from_its_start_to_just_before_its_end() {
    let run = five_tasks().during(4.0..8.0).run();
    run.is("clients.web.offered", 0).is("clients.web.succeeded", 2).is("clients.web.unfinished", 1).ends("web", 6);
    run.is("clients.web.latency.mean", 5).is("services.api.wait.mean", 5).is("clients.web.goodput", 0.5);
    run.null("clients.web.served_ratio").null("clients.web.amplification").null("services.api.rejected_ratio");
}

#[test]
fn a_window_sees_the_levels_that_it_inherits_and_not_those_that_ended_as_it_began() {
    five_tasks().during(2.5..3.5).run().is("services.api.queue.max", 2).is("services.api.queue.mean", 2);
    five_tasks().during(2.0..3.0).run().is("services.api.queue.max", 2).is("services.api.queue_age.max", 3);
}

#[test]
fn a_level_held_for_no_time_does_not_count() {
    let run = batch(9, CALL).api("workers: 1", "Busy(Fixed('0s'))").run();
    run.is("services.api.queue.max", 0).is("services.api.in_flight.max", 0).is("services.api.completed", 9);
}

#[test]
fn the_maximum_of_a_level_is_of_its_sum_over_replicas() {
    let system = batch(8, CALL).api("workers: 1, replicas: 2, balance: RoundRobin", SECOND);
    system.run().is("services.api.queue.max", 6).is("services.api.utilization", 0.04);
}

#[test]
fn a_statistic_with_no_samples_is_null() {
    let run = batch(1, CALL).api("", "Busy(Fixed('1h'))").service("idle", "workers: 1", "").run();
    run.null("clients.web.latency.mean").null("clients.web.latency.p99").null("clients.web.latency.max");
    run.null("clients.web.success_ratio").null("clients.web.finished_at").is("clients.web.served_ratio", 0);
    run.null("services.api.utilization").null("services.idle.wait.mean").is("services.idle.utilization", 0);
}

#[test]
fn latency_with_failures_counts_them_as_infinitely_slow() {
    let run = five_tasks().run();
    run.near("clients.web.latency_all.p50", 6, 0.01);
    assert_eq!(run.get("clients.web.latency_all.p90"), f64::INFINITY);
}

#[test]
fn a_queue_that_nothing_leaves_still_ages() {
    let run = batch(2, CALL).api("workers: 1", "Busy(Fixed('1h'))").during(10.0..50.0).run();
    run.is("services.api.queue_age.max", 50).null("services.api.wait.max").is("clients.web.deadlocked", 0);
}

#[test]
fn tenants_classes_and_the_total_add_their_clients_up() {
    let system = batch(2, CALL).having("tenant: 'acme', class: 'chat'");
    let system = system.client("cron", "Batch(count: 3)", "Wait(Fixed('6s'))").having("tenant: 'acme', class: 'bulk'");
    let run = system.client("guest", "Batch(count: 5)", ERROR).having("class: 'chat'").api("", SECOND).run();
    run.is("tenants.acme.succeeded", 5).is("tenants.acme.latency.mean", 4).is("classes.chat.success_ratio", 2.0 / 7.0);
    run.is("total.offered", 10).is("total.open.max", 5).is("total.latency.max", 6);
}

#[test]
fn calls_and_attempts_are_counted_by_destination() {
    let agent = "Repeat(count: Fixed(3), work: [Optional(work: [Call(to: 'tool', retry: (attempts: 2))])])";
    let run = batch(2, "Call(to: 'agent')").service("agent", "", agent).service("tool", "", ERROR).run();
    run.is("clients.web.to.tool.calls_per_task", 3).is("clients.web.to.tool.attempts_per_call", 2);
    run.is("links.agent.tool.attempts", 12).is("links.web.agent.attempts", 2).is("clients.web.calls", 8);
    run.is("clients.web.task_attempts.max", 7).is("clients.web.task_tool_calls.mean", 3);
}

#[test]
fn work_is_wasted_when_a_later_step_fails_the_task() {
    let run = batch(1, CALL).task("doomed", 0, &format!("{CALL}, {CALL}, {ERROR}")).api("", SECOND).run();
    run.is("clients.doomed.wasted_work", 2).is("total.wasted_ratio", 2.0 / 3.0);
}

#[test]
fn fairness_is_jains_index_against_max_min_shares() {
    let system = system().client("a", "Batch(count: 10)", CALL).client("b", "Batch(count: 10, at: '100ms')", CALL);
    // Of eight successes each should have had four: (6/4 + 2/4)² ÷ (2 × ((6/4)² + (2/4)²)).
    let rules = "limits: [(rule: Concurrency(max: 6), per: Tenant), (rule: Concurrency(max: 8))]";
    system.api(rules, SECOND).run().is("total.fairness", 0.8);
    batch(90, "").client("small", "Batch(count: 10)", "").run().is("total.fairness", 1);
}

#[test]
fn an_alert_fires_on_a_sustained_level_and_not_on_a_spike() {
    let alerted = |count| {
        let alerts = "alerts: {'deep': (when: 'services.api.queue.mean > 2', lasting: '10s')}";
        web(&format!("Batch(count: {count}, at: '20s')"), CALL).api("workers: 1", SECOND).with(alerts).run()
    };
    alerted(9).null("alerts.deep.fired_at").is("alerts.deep.firing", 0);
    // The queue is above 2 from 20 to 60 s.
    alerted(43).is("alerts.deep.fired_at", 30).within("alerts.deep.firing", 0.3, 0.32);
}

#[test]
fn each_point_of_a_series_is_its_step_as_a_window() {
    let system = poisson(9, "Call(to: 'api', timeout: '1s')")
        .api("workers: 1, queue: (capacity: 15)", "Busy(Exp(mean: '100ms'))");
    let (plan, mut setup) = (system.plan(), system.setup());
    let names = ["clients.web.goodput", "clients.web.latency.p99", "clients.web.unfinished", "services.api.queue.max"];
    let names =
        [&names[..], &["services.api.queue_age.max", "services.api.utilization", "total.latency.mean"]].concat();
    setup.recording.series = names.iter().map(|name| plan.roster().metric(name).unwrap()).collect();
    setup.recording.points = 5;
    setup.recording.windows = (0..5).map(|step| seconds(f64::from(step) * 20.0..f64::from(step + 1) * 20.0)).collect();
    let run = Results::of(&plan, &setup);
    assert_eq!(run.measurements.series.ends, [20.0, 40.0, 60.0, 80.0, 100.0].map(Time::from_seconds));
    for (name, points) in names.iter().zip(&run.measurements.series.values) {
        for (step, point) in points.iter().enumerate() {
            assert!((point.unwrap() - run.in_window(step, name).unwrap()).abs() < 1e-9, "{name} at step {step}");
        }
    }
}
