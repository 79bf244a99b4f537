//! Rate limits and the other rules at a service's door.

use super::support::*;

const ADMITTED: &str = "services.api.admitted";
const TWICE: &str = "Call(to: 'api', retry: (attempts: 2))";

fn limits(system: System, limits: &str) -> Results {
    system.api(&format!("limits: [{limits}]"), SECOND).run()
}

fn two_tenants() -> System {
    system().client("a", "Batch(count: 10)", CALL).client("b", "Batch(count: 10, at: '100ms')", CALL)
}

#[test]
fn a_bucket_starts_full_and_then_admits_its_rate() {
    // The last attempt is at 49.98 s, by when 7 × 49.98 = 349.86 tokens have come.
    constant(50, CALL).api("rate_limit: (rate: 7, burst: 12)", "").lasting(50).run().is(ADMITTED, 12 + 349);
}

#[test]
fn a_bucket_holds_no_more_than_its_burst() {
    web("Herd(count: 20, every: '50s')", CALL).api("rate_limit: (rate: 1, burst: 5)", "").run().is(ADMITTED, 10);
}

#[test]
fn rounding_never_loses_a_token() {
    for rate in [0.1, 0.3, 3.0, 7.0, 10.0, 49.0] {
        let run = constant(rate, CALL).api(&format!("rate_limit: (rate: {rate}, burst: 1)"), "").run();
        run.is("services.api.rejected", 0);
    }
}

#[test]
fn the_token_stays_spent_when_the_queue_rejects() {
    let fields = "workers: 1, queue: (capacity: 0), rate_limit: (rate: 0.01, burst: 3)";
    let run = batch(3, CALL).task("late", 5, CALL).api(fields, SECOND).run();
    run.is("services.api.rejected.queue_full", 2).is("clients.late.failed.rate_limit", 1);
}

#[test]
fn concurrency_counts_waiting_and_running() {
    let run = batch(10, CALL).api("workers: 1, limits: [(rule: Concurrency(max: 4))]", SECOND).run();
    run.is(ADMITTED, 4).is("services.api.rejected.concurrency", 6);
}

#[test]
fn concurrency_can_count_sizes() {
    let system = batch(5, "Call(to: 'api', size: Fixed(30))").task("small", 0.5, "Call(to: 'api', size: Fixed(10))");
    limits(system, "(rule: Concurrency(max: 100, meter: Size))").is("clients.web.succeeded", 3).is(ADMITTED, 4);
}

#[test]
fn each_tenant_has_its_own_allowance() {
    let run = limits(two_tenants(), "(rule: Concurrency(max: 3), per: Tenant)");
    run.is("clients.a.succeeded", 3).is("clients.b.succeeded", 3).is("services.api.rejected.tenant_budget", 14);
}

#[test]
fn a_tenant_is_inherited_through_a_service_and_a_caller_is_not() {
    let nested = "Call(to: 'front')";
    let system = system().client("a", "Batch(count: 5)", nested).client("b", "Batch(count: 5)", nested);
    let system = system.service("front", "", CALL);
    limits(system.clone(), "(rule: Concurrency(max: 2), per: Tenant)").is(ADMITTED, 4);
    limits(system, "(rule: Concurrency(max: 2), per: Caller)").is(ADMITTED, 2);
}

#[test]
fn a_limit_can_apply_to_some_only() {
    limits(two_tenants(), "(rule: Concurrency(max: 3), only: ['b'])")
        .is("clients.a.failed", 0)
        .is("clients.b.succeeded", 3);
    let urgent = two_tenants().having("priority: 2");
    limits(urgent, "(rule: Concurrency(max: 4), priority_min: 1)")
        .is("clients.a.failed", 0)
        .is("clients.b.succeeded", 4);
}

#[test]
fn limits_apply_in_order_and_keep_their_charge_unless_they_refund() {
    let (quota, slots) = ("rule: Rate(rate: 0.001, burst: 5)", "(rule: Concurrency(max: 1))");
    let served_later = |rules: &str| limits(batch(5, CALL).task("late", 5, CALL), rules).get("clients.late.succeeded");
    assert_eq!(served_later(&format!("({quota}), {slots}")), 0.0);
    assert_eq!(served_later(&format!("{slots}, ({quota})")), 1.0);
    assert_eq!(served_later(&format!("({quota}, refunds: true), {slots}")), 1.0);
}

#[test]
fn a_smooth_limit_spaces_a_burst_as_nginx_does() {
    let run = batch(10, CALL).api("limits: [(rule: Rate(rate: 10, burst: 6, smooth: true))]", "").run();
    run.is(ADMITTED, 6).is("clients.web.latency.max", 0.5).is("clients.web.latency.mean", 0.25);
}

#[test]
fn a_policy_rejection_is_never_retried() {
    let run = limits(batch(3, TWICE), "(rule: Concurrency(max: 1), action: Forbid)");
    run.is("clients.web.attempts", 3).is("services.api.forbidden", 2).is("services.api.rejected", 2);
}

#[test]
fn a_limit_can_degrade_what_is_over_it() {
    let fields = "limits: [(rule: Concurrency(max: 2), action: Degrade)], degraded: (quality: 0.5)";
    batch(5, CALL).api(fields, SECOND).run().is("clients.web.degraded", 3).is("clients.web.succeeded", 5);
}

#[test]
fn a_hidden_reason_reaches_metrics_and_not_the_caller() {
    let call = "Call(to: 'api', retry: (attempts: 2, on: [Concurrency]))";
    let run = batch(2, call).api("hides_reasons: true, limits: [(rule: Concurrency(max: 1))]", SECOND).run();
    run.is("clients.web.attempts", 2).is("services.api.rejected.concurrency", 1);
}

#[test]
fn a_high_water_mark_sheds_only_the_less_urgent() {
    let system = batch(10, CALL).client("chat", "Batch(count: 5, at: '500ms')", CALL).having("priority: 1");
    let run = system.api("workers: 1, limits: [(rule: HighWater(depth: 3), priority_max: 0)]", SECOND).run();
    run.is("clients.web.succeeded", 4).is("clients.web.failed.shed", 6).is("clients.chat.succeeded", 5);
}

#[test]
fn shedding_goes_on_down_to_the_low_mark() {
    // Five wait at 0, three at 2.5 s and one at 4.5 s.
    let system = batch(10, CALL).task("early", 2.5, CALL).task("late", 4.5, CALL);
    let run = system.api("workers: 1, limits: [(rule: HighWater(depth: 5, until: 1))]", SECOND).run();
    run.is("clients.early.failed", 1).is("clients.late.succeeded", 1);
}

#[test]
fn work_that_cannot_meet_its_deadline_is_refused() {
    let system = batch(10, CALL).having("deadline: '4500ms'");
    let run = system.api("workers: 1, limits: [(rule: Deadline(needs: '1s'))]", SECOND).run();
    run.is("clients.web.succeeded", 4).is("clients.web.failed.queue_deadline", 6);
}

#[test]
fn the_time_a_request_needs_is_learned_from_all_its_steps() {
    let work = "Busy(Fixed('500ms')), Fanout(count: Fixed(2), work: [Wait(Fixed('500ms'))])";
    let system =
        system().task("first", 0, CALL).client("web", "Batch(count: 10, at: '5s')", CALL).having("deadline: '4500ms'");
    let run = system.api("workers: 1, limits: [(rule: Deadline())]", work).run();
    run.is("clients.web.succeeded", 4).is("clients.web.failed.queue_deadline", 6);
}

#[test]
fn reserved_places_wait_for_their_class() {
    let system = batch(10, CALL).client("chat", "Batch(count: 5, at: '500ms')", CALL).having("class: 'chat'");
    let run = system.api("workers: 4, queue: (capacity: 1), limits: [(rule: Reserve({'chat': 2}))]", SECOND).run();
    run.is("clients.web.succeeded", 3).is("clients.chat.succeeded", 2);
}

#[test]
fn rejecting_can_take_the_workers_time() {
    // Rejections take half of the worker's time, which leaves it a request every two seconds at best.
    let fields = "workers: 1, queue: (capacity: 2), reject_cost: '10ms'";
    constant(50.5, CALL).api(fields, SECOND).lasting(400).run().near("clients.web.goodput", 0.5, 0.03);
}

#[test]
fn computed_advice_is_the_time_to_the_next_token() {
    let bucket = "rate_limit: (rate: 0.4, burst: 1)";
    batch(2, TWICE).api(&format!("{bucket}, retry_after: (computed: true)"), "").run().sends("api", &[0.0, 0.0, 2.5]);
    let rounded = format!("{bucket}, retry_after: (computed: true, whole_seconds: true)");
    batch(2, TWICE).api(&rounded, "").run().sends("api", &[0.0, 0.0, 3.0]);
}

#[test]
fn jittered_advice_adds_up_to_its_share() {
    let fields = "limits: [(rule: Concurrency(max: 0))], retry_after: (wait: '10s', jitter: 0.5)";
    let run = batch(5000, &format!("Optional(work: [{TWICE}])")).api(fields, "").run();
    run.near("clients.web.latency.mean", 12.5, 0.01).within("clients.web.latency.max", 14.9, 15);
}

#[test]
fn aimd_adds_one_for_each_success_that_used_half_the_limit() {
    // Admitted with 1 to 10 in flight. From the fifth on, twice that reaches the limit: six steps up.
    let system = batch(30, CALL).during(2.0..3.0);
    let run = limits(system, "(rule: Aimd(range: (initial: 10, min: 1)))");
    run.is("services.api.limit.max", 16);
}

#[test]
fn aimd_shrinks_for_each_slow_request_down_to_its_minimum() {
    let rule = "(rule: Aimd(range: (initial: 100, min: 50), slow_after: '500ms'))";
    // 100 → 90 → 81 → 72.
    limits(batch(3, CALL).during(2.0..3.0), rule).is("services.api.limit.max", 72);
    limits(batch(30, CALL).during(2.0..3.0), rule).is("services.api.limit.max", 50);
}

#[test]
fn vegas_keeps_a_few_requests_queued() {
    // It steers for 3 to 6 waiting. With none, Erlang B gives a utilization of 0.924.
    let system = poisson(200, CALL).api("workers: 10, limits: [(rule: Vegas())]", "Busy(Fixed('100ms'))");
    let run = system.lasting(4).during(1.0..3.0).run();
    run.within("services.api.queue.mean", 2, 8).within("services.api.utilization", 0.924, 1);
}

#[test]
fn gradient2_grows_while_latency_is_steady_and_shrinks_when_it_jumps() {
    let system =
        constant(1000, CALL).api("limits: [(rule: Gradient2(range: (min: 5, max: 80)))]", "Busy(Fixed('100ms'))");
    let system = system.from(10, "Slow(service: 'api', factor: 5)").lasting(15);
    system.clone().during(5.0..10.0).run().is("services.api.limit.mean", 80);
    system.during(11.0..13.0).run().within("services.api.limit.mean", 5, 20);
}

#[test]
fn a_limit_can_name_its_reason() {
    limits(batch(3, CALL), "(rule: Concurrency(max: 1), reason: Shed)").is("clients.web.failed.shed", 2);
}
