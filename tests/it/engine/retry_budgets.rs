//! Limits on retries across tasks, against a service that always fails unless a test says otherwise.

use super::support::*;

const RETRIES: &str = "clients.web.retries";

fn call(budget: &str) -> String {
    format!("Call(to: 'api', retry: (attempts: 3, budget: ({budget})))")
}

fn hundred_tasks(budget: &str) -> System {
    constant(1, &call(budget)).api("", ERROR)
}

#[test]
fn a_budget_starts_at_its_burst_and_each_call_adds_its_ratio() {
    // The first call's deposit finds the budget full.
    hundred_tasks("ratio: 0.25, burst: 6").run().is(RETRIES, 6 + 99 / 4);
}

#[test]
fn rounding_never_loses_a_token() {
    for (ratio, calls) in [(0.1, 10), (0.2, 5), (0.05, 20), (0.01, 100)] {
        let system = hundred_tasks(&format!("ratio: {ratio}, burst: 1")).lasting(calls * 30 + 1);
        system.run().is(RETRIES, 1 + 30);
    }
}

#[test]
fn good_times_save_no_more_than_the_burst() {
    let system = constant(1, &call("ratio: 0.1, burst: 4")).api("", "").event(90.0..95.0, "Outage(service: 'api')");
    system.run().is(RETRIES, 4);
}

#[test]
fn the_token_is_taken_before_the_backoff() {
    let call = "Call(to: 'api', retry: (attempts: 2, backoff: Exponential(base: '10s'), budget: (ratio: 0, burst: 1)))";
    let run = constant(1, call).api("", ERROR).lasting(5).run();
    run.is("clients.web.failed", 4).is("clients.web.unfinished", 1);
}

#[test]
fn a_budget_holds_the_extra_load_to_its_ratio() {
    let run = poisson(100, &call("ratio: 0.2, burst: 10")).api("", "Fail(probability: 0.7)").lasting(400).run();
    run.near("clients.web.amplification", 1.2, 0.002).near("clients.web.success_ratio", 1.2 * 0.3, 0.035);
}

#[test]
fn each_step_has_its_own_budget_and_a_named_policy_has_one() {
    let own = call("ratio: 0, burst: 5");
    system()
        .client("a", "Batch(count: 9)", &own)
        .client("b", "Batch(count: 9)", &own)
        .api("", ERROR)
        .run()
        .is("total.retries", 10);
    let named = "Call(to: 'api', policies: ['sdk'])";
    let steps = format!("Optional(work: [{named}]), {named}");
    let policies = "policies: {'sdk': (retry: (attempts: 3, budget: (ratio: 0, burst: 5)))}";
    batch(9, &steps).with(policies).api("", ERROR).run().is(RETRIES, 5);
}

#[test]
fn each_instance_has_its_own_budget_unless_it_is_shared() {
    hundred_tasks("ratio: 0, burst: 2").having("instances: 5").run().is(RETRIES, 10);
    hundred_tasks("ratio: 0, burst: 2, shared: true").having("instances: 5").run().is(RETRIES, 2);
}

#[test]
fn the_aws_quota_allows_35_retries_in_an_outage() {
    hundred_tasks("kind: Successes, ratio: 1, burst: 500, cost: 14").run().is(RETRIES, 500 / 14);
}

#[test]
fn a_rule_can_set_the_cost_of_a_retry() {
    let retry = "attempts: 3, budget: (ratio: 0, burst: 500, cost: 14), rules: [(on: [Error], cost: 5)]";
    constant(1, &format!("Call(to: 'api', retry: ({retry}))")).api("", ERROR).run().is(RETRIES, 100);
}

#[test]
fn grpc_throttling_stops_retries_at_half_its_tokens() {
    // The first task's failures leave 9, 8 and 7 tokens, the second's 6 and then 5, which is not over half.
    hundred_tasks("kind: Failures, ratio: 0.1, burst: 10").run().is(RETRIES, 3);
}

#[test]
fn a_windowed_budget_allows_its_reserve_and_ratio_in_every_window() {
    let system = constant(10, &call("kind: Window('10s'), ratio: 0.2, burst: 30")).api("", ERROR);
    system.during(20.0..100.0).run().near(RETRIES, 8.0 * (30.0 + 0.2 * 100.0), 0.1);
}

#[test]
fn a_concurrent_budget_counts_retries_under_way() {
    let system = |count| batch(count, &call("kind: Concurrent, ratio: 0, burst: 3")).during(0.0..1.5);
    system(20).api("", &format!("{SECOND}, {ERROR}")).run().is(RETRIES, 3);
    system(2).api("", &format!("{SECOND}, {ERROR}")).run().is(RETRIES, 2);
    hundred_tasks("kind: Concurrent, ratio: 0, burst: 1").run().is(RETRIES, 200);
}

#[test]
fn a_failure_rate_budget_retries_only_while_failures_are_rare() {
    let system =
        |failure| poisson(100, &call("kind: FailureRate, ratio: 0.1, burst: 1")).api("", failure).during(20.0..100.0);
    system("Fail(probability: 0.3)").run().is(RETRIES, 0);
    system("Fail(probability: 0.05)").run().near("clients.web.amplification", 1.0525, 0.012);
}

#[test]
fn the_aws_quota_gives_a_successful_retry_its_cost_back() {
    let retry =
        "attempts: 2, backoff: Exponential(base: '1s'), budget: (kind: Successes, ratio: 0, burst: 14, cost: 14)";
    let system = constant(0.1, &format!("Call(to: 'api', retry: ({retry}))")).api("", "");
    let blips =
        [0.0, 10.0, 20.0].iter().fold(system, |system, &at| system.event(at..at + 0.5, "Outage(service: 'api')"));
    blips.run().is(RETRIES, 3).is("clients.web.failed", 0);
}

#[test]
fn a_named_policy_has_one_budget_for_a_client_and_a_service() {
    let named = "Call(to: 'api', policies: ['sdk'])";
    let system = batch(9, named).client("other", "Batch(count: 9)", "Call(to: 'front')").service("front", "", named);
    let policies = "policies: {'sdk': (retry: (attempts: 3, budget: (ratio: 0, burst: 5)))}";
    system.with(policies).api("", ERROR).run().is("total.retries", 5);
}

#[test]
fn an_operator_can_remove_or_share_a_budget_under_calls_in_flight() {
    let changed = |field: &str, value: &str| {
        let system = batch(20, &call("kind: Concurrent, ratio: 0, burst: 4")).having("instances: 3");
        let change = format!("Set(path: 'clients.web.work.0.retry.{field}', value: {value})");
        system.api("", &format!("{SECOND}, {ERROR}")).from(0.5, &change).run()
    };
    changed("budget", "None").is(RETRIES, 40);
    changed("budget.shared", "true").is("clients.web.failed", 20);
}
