//! Queueing theory. Each tolerance is several standard errors of its run.

use super::support::*;

const EXPONENTIAL: &str = "Busy(Exp(mean: '100ms'))";
const SERVICE_RATE: f64 = 10.0;

/// The weights of 0, 1, 2... requests in the system, from the balance equations of M/M/c.
fn state_weights(load: f64, workers: usize, places: usize) -> Vec<f64> {
    (1..=places).fold(vec![1.0], |mut weights, n| {
        weights.push(weights[n - 1] * load / n.min(workers) as f64);
        weights
    })
}

fn erlang_b(load: f64, workers: u32) -> f64 {
    (1..=workers).fold(1.0, |blocked, n| load * blocked / (f64::from(n) + load * blocked))
}

fn harmonic(n: u32) -> f64 {
    (1..=n).map(|k| 1.0 / f64::from(k)).sum()
}

#[test]
fn time_in_mm1_is_exponential() {
    let (rate, load) = (6.0, 0.6);
    let mean = 1.0 / (SERVICE_RATE - rate);
    let run = poisson(rate, CALL).api("workers: 1", EXPONENTIAL).lasting(30_000).run();
    run.near("clients.web.latency.mean", mean, 0.04)
        .near("clients.web.latency.p50", mean * 2f64.ln(), 0.04)
        .near("clients.web.latency.p99", mean * 100f64.ln(), 0.09)
        .near("services.api.queue.mean", load * load / (1.0 - load), 0.07)
        .near("services.api.utilization", load, 0.015)
        .near("clients.web.goodput", rate, 0.01);
}

#[test]
fn the_wait_in_mmc_follows_erlang_c() {
    let (rate, workers) = (18.0, 3);
    let (load, capacity) = (rate / SERVICE_RATE, f64::from(workers) * SERVICE_RATE);
    let blocked = erlang_b(load, workers);
    let waits = blocked / (1.0 - rate / capacity * (1.0 - blocked));
    let run = poisson(rate, CALL).api("workers: 3", EXPONENTIAL).lasting(12_000).run();
    run.near("services.api.wait.mean", waits / (capacity - rate), 0.07)
        .near("services.api.wait.p90", (waits / 0.1).ln() / (capacity - rate), 0.07)
        .is("services.api.wait.p50", 0);
}

#[test]
fn a_bounded_queue_follows_mmck() {
    let (rate, workers, capacity) = (36.0, 3, 4);
    let weights = state_weights(rate / SERVICE_RATE, workers, workers + capacity);
    let total: f64 = weights.iter().sum();
    let full = weights[workers + capacity] / total;
    let waiting: f64 = weights.iter().enumerate().map(|(n, w)| n.saturating_sub(workers) as f64 * w / total).sum();
    let run = poisson(rate, CALL).api("workers: 3, queue: (capacity: 4)", EXPONENTIAL).lasting(4000).run();
    run.near("services.api.rejected_ratio", full, 0.04)
        .near("services.api.queue.mean", waiting, 0.02)
        .near("services.api.wait.mean", waiting / (rate * (1.0 - full)), 0.03)
        .is("services.api.queue.max", 4);
}

#[test]
fn erlang_b_depends_only_on_the_mean_service_time() {
    let load = 4.0;
    for time in ["Fixed('100ms')", "Gamma(mean: '100ms', shape: 0.5)"] {
        let system = poisson(40, CALL).api("workers: 5, queue: (capacity: 0)", &format!("Busy({time})"));
        let run = system.lasting(2500).run();
        run.near("services.api.rejected_ratio", erlang_b(load, 5), 0.05);
        run.near("services.api.in_flight.mean", load * (1.0 - erlang_b(load, 5)), 0.015);
    }
}

#[test]
fn a_closed_loop_follows_mean_value_analysis() {
    let (think, service) = (0.5, 0.1);
    let (mut in_service, mut response, mut throughput) = (0.0, 0.0, 0.0);
    for users in 1..=6 {
        response = service * (1.0 + in_service);
        throughput = f64::from(users) / (think + response);
        in_service = throughput * response;
    }
    let system = web("Closed(users: 6, think: Exp(mean: '500ms'))", CALL).api("workers: 1", EXPONENTIAL);
    let run = system.lasting(12_000).run();
    run.near("clients.web.goodput", throughput, 0.012).near("clients.web.latency.mean", response, 0.03);
}

#[test]
fn the_mean_wait_follows_pollaczek_khinchine_in_any_order() {
    let (rate, mean, width): (f64, f64, f64) = (5.0, 0.1, 0.1);
    let wait = rate * (mean.powi(2) + width.powi(2) / 12.0) / (2.0 * (1.0 - rate * mean));
    for order in ["Fifo", "Lifo", "AdaptiveLifo()"] {
        let fields = format!("workers: 1, queue: (order: {order})");
        let system = poisson(rate, CALL).api(&fields, "Busy(Uniform(min: '50ms', max: '150ms'))");
        system.lasting(15_000).run().near("services.api.wait.mean", wait, 0.06);
    }
}

#[test]
fn three_priorities_follow_cobham() {
    let residual = 7.0 * 2.0 * 0.1 * 0.1 / 2.0;
    let latency = |load_above: f64, load: f64| 0.1 + residual / ((1.0 - load_above) * (1.0 - load_above - load));
    let system = system().client("high", "Poisson(rate: 2)", CALL).having("priority: 5");
    let system = system.client("middle", "Poisson(rate: 3)", CALL);
    let system = system.client("low", "Poisson(rate: 2)", CALL).having("priority: -1");
    let run = system.api("workers: 1, queue: (order: Priority)", EXPONENTIAL).lasting(30_000).run();
    run.near("clients.high.latency.mean", latency(0.0, 0.2), 0.025)
        .near("clients.middle.latency.mean", latency(0.2, 0.3), 0.04)
        .near("clients.low.latency.mean", latency(0.5, 0.2), 0.09);
}

#[test]
fn max_age_follows_baccelli_and_hebuterne() {
    let (rate, workers, max_age) = (35.0, 3, 0.3);
    let capacity = workers as f64 * SERVICE_RATE;
    let weights = state_weights(rate / SERVICE_RATE, workers, workers - 1);
    let no_wait = weights.iter().sum::<f64>() / weights[workers - 1];
    let growth = ((rate - capacity) * max_age).exp();
    let (in_time, too_late) = (rate * (growth - 1.0) / (rate - capacity), rate * growth / capacity);
    let run = poisson(rate, CALL).api("workers: 3, queue: (max_age: '300ms')", EXPONENTIAL).lasting(4000).run();
    run.near("clients.web.success_ratio", 1.0 - too_late / (no_wait + in_time + too_late), 0.015);
    run.within("services.api.wait.max", 0.29, max_age);
}

#[test]
fn an_agent_loop_is_a_jackson_network() {
    let (rate, turns, tool_share) = (1.0, 4.0, 0.25);
    let time_at = |visits: f64, service_rate: f64| visits / (service_rate - rate * visits);
    let turn = "Call(to: 'model'), Choose([(weight: 1, work: [Call(to: 'tool')]), (weight: 3, work: [])])";
    let run = poisson(rate, &format!("Repeat(count: Geometric(mean: 4), work: [{turn}])"))
        .service("model", "workers: 1", EXPONENTIAL)
        .service("tool", "workers: 1", "Busy(Exp(mean: '400ms'))")
        .lasting(40_000)
        .run();
    run.near("clients.web.latency.mean", time_at(turns, 10.0) + time_at(turns * tool_share, 2.5), 0.05);
    run.near("clients.web.amplification", turns * (1.0 + tool_share), 0.02);
}

#[test]
fn recursion_is_a_branching_process() {
    let children = 0.3 * 2.0;
    let work = "Choose([(weight: 3, work: [Fanout(count: Fixed(2), work: [Call(to: 'api')])]), (weight: 7, work: [])])";
    let run = poisson(100, CALL).api("", work).lasting(500).run();
    run.near("clients.web.amplification", 1.0 / (1.0 - children), 0.03);
}

#[test]
fn one_slow_leaf_makes_a_fan_out_slow() {
    let leaf = "Choose([(weight: 0.05, work: [Busy(Fixed('2s'))]), (weight: 0.95, work: [])])";
    let system = poisson(10, "Fanout(count: Fixed(10), work: [Call(to: 'api')])").having("deadline: '1s'");
    system.api("", leaf).lasting(1000).run().near("clients.web.success_ratio", 0.95f64.powi(10), 0.035);
}

#[test]
fn joins_take_the_order_statistics_of_their_branches() {
    for (join, needed) in [("All", 5), ("Quorum(3)", 3), ("Any", 1)] {
        let work = format!("Fanout(count: Fixed(5), join: {join}, work: [Wait(Exp(mean: '1s'))])");
        let run = poisson(10, &work).lasting(2000).run();
        run.near("clients.web.latency.mean", harmonic(5) - harmonic(5 - needed), 0.03);
    }
}

#[test]
fn a_hedge_halves_what_is_left_of_an_exponential_time() {
    let (rate, mean) = (50.0, 0.1);
    let hedged = (-0.05f64 / mean).exp();
    let system = poisson(rate, "Call(to: 'api', hedge: (after: '50ms'), cancel: true)").api("", EXPONENTIAL);
    let run = system.lasting(1500).run();
    run.near("clients.web.latency.mean", mean * (1.0 - hedged / 2.0), 0.015)
        .near("clients.web.amplification", 1.0 + hedged, 0.005)
        .near("services.api.in_flight.mean", rate * mean, 0.025);
}

#[test]
fn two_choices_follow_mitzenmacher_and_random_choice_is_mm1() {
    let load: f64 = 0.7;
    let two_choices: f64 = (1..8).map(|level| load.powi((1 << level) - 2)).sum();
    for (balance, service_times, error) in [("TwoChoices", two_choices, 0.04), ("Random", 1.0 / (1.0 - load), 0.08)] {
        let system = poisson(1400, CALL).api(&format!("workers: 1, replicas: 200, balance: {balance}"), EXPONENTIAL);
        system.lasting(100).during(10.0..100.0).run().near("clients.web.latency.mean", 0.1 * service_times, error);
    }
}

#[test]
fn contention_in_proportion_is_processor_sharing() {
    let system = poisson(6, CALL).api("contention: (above: 1, slowdown: 1)", "Busy(Fixed('100ms'))");
    system.lasting(20_000).run().near("clients.web.latency.mean", 0.1 / (1.0 - 0.6), 0.04);
}

#[test]
fn a_pool_with_no_queue_follows_erlang_b() {
    let system = poisson(30, "Hold(pool: 'lines', work: [Wait(Exp(mean: '100ms'))])");
    let run = system.with("pools: {'lines': (size: 4, queue: (capacity: 0))}").lasting(3000).run();
    run.near("clients.web.success_ratio", 1.0 - erlang_b(3.0, 4), 0.012);
    run.near("pools.lines.utilization", 3.0 * (1.0 - erlang_b(3.0, 4)) / 4.0, 0.02);
}

#[test]
fn waiting_for_credits_is_waiting_in_the_same_queue() {
    let plain = poisson(16, CALL).api("workers: 2", EXPONENTIAL).lasting(1000).run();
    let fields = "workers: 2, queue: (capacity: 1), credits: Reserved({'web': 3})";
    let credited = poisson(16, CALL).api(fields, EXPONENTIAL).lasting(1000).run();
    credited.is("clients.web.latency.mean", plain.get("clients.web.latency.mean")).is("services.api.rejected", 0);
}

#[test]
fn independent_failures_make_a_geometric_series_of_attempts() {
    let failure: f64 = 0.4;
    let run =
        poisson(100, "Call(to: 'api', retry: (attempts: 3))").api("", "Fail(probability: 0.4)").lasting(500).run();
    run.near("clients.web.amplification", 1.0 + failure + failure.powi(2), 0.01);
    run.near("clients.web.success_ratio", 1.0 - failure.powi(3), 0.005);
}

#[test]
fn newest_first_in_overload_strands_the_excess_without_a_failure() {
    let run = poisson(40, CALL).api("workers: 1, queue: (order: Lifo)", EXPONENTIAL).lasting(1500).run();
    run.is("clients.web.success_ratio", 1).near("clients.web.served_ratio", SERVICE_RATE / 40.0, 0.04);
    run.near("clients.web.backlog_growth", 40.0 - SERVICE_RATE, 0.05);
}

#[test]
fn a_collapse_lasts_only_while_attempts_exceed_capacity() {
    let after_burst = |retry: &str, queue: u32| {
        poisson(35, &format!("Call(to: 'api', timeout: '2s', retry: ({retry}))"))
            .api(&format!("workers: 5, queue: (capacity: {queue})"), EXPONENTIAL)
            .event(20.0..30.0, "Load(client: 'web', factor: 3)")
            .lasting(300)
            .during(200.0..300.0)
            .run()
    };
    let stuck = after_burst("attempts: 2", 400);
    stuck.is("clients.web.goodput", 0).near("clients.web.amplification", 2, 0.02).is("services.api.utilization", 1);
    after_burst("attempts: 2, budget: (ratio: 0.2, burst: 5)", 400).near("clients.web.served_ratio", 1, 0.01);
    after_burst("attempts: 2", 40).near("clients.web.served_ratio", 1, 0.01);
}
