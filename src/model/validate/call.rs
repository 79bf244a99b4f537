//! Calls and their policies.

use super::names::{Names, find};
use super::service::{validate_bucket, validate_plain_queue};
use super::{Checked, Within, distribution, each_item, if_set, not_zero};
use crate::model::{Backoff, BeyondMax, Breaker, BudgetKind, Call, Jitter, Model, Pacer, Policy, Reason, Retry};

const HEDGE_COPIES_MAX: u32 = 100;
/// A breaker remembers each attempt in its window.
const BREAKER_WINDOW_MAX: u32 = 100_000;

pub fn validate(names: &Names, call: &Call) -> Checked {
    let model = names.model;
    let service = find(&model.services, "service", &call.to, "to")?;
    validate_layers(model, &call.policies)?;
    let delays = call.policies.iter().map(|name| &model.policies[name].delay).chain([&call.delay]).flatten();
    ensure!(delays.count() <= 1, "policies", "a call crosses one network, so only one layer may give a `delay`");
    if_set(&call.tokens, "tokens", |tokens| {
        distribution::amount(&tokens.input).within("input").and(distribution::amount(&tokens.output).within("output"))
    })?;
    if_set(&call.size, "size", distribution::amount)?;
    if_set(&call.read, "read", distribution::time)?;
    validate_policy(names, &call.own_policy(), service.credits.is_some())
}

pub fn validate_named(names: &Names, policy: &Policy) -> Checked {
    let may_get_credits =
        policy.backlog.is_some() && names.model.services.values().any(|service| service.credits.is_some());
    validate_policy(names, policy, may_get_credits)
}

pub fn validate_layers(model: &Model, policies: &[String]) -> Checked {
    for (index, name) in policies.iter().enumerate() {
        find(&model.policies, "policy", name, "").map(drop).within(format_args!("policies.{index}"))?;
        ensure!(!policies[..index].contains(name), format!("policies.{index}"), "`{name}` is given twice");
    }
    Ok(())
}

fn validate_policy(names: &Names, policy: &Policy, may_get_credits: bool) -> Checked {
    not_zero(policy.timeout, "timeout")?;
    if_set(&policy.retry, "retry", validate_retry)?;
    if_set(&policy.breaker, "breaker", validate_breaker)?;
    if_set(&policy.pacer, "pacer", validate_pacer)?;
    if_set(&policy.delay, "delay", distribution::time)?;
    if let Some(hedge) = &policy.hedge {
        ensure!(
            hedge.copies.get() <= HEDGE_COPIES_MAX,
            "hedge.copies",
            "a hedge may send {HEDGE_COPIES_MAX} copies at most"
        );
    }
    if let Some(throttle) = &policy.throttle {
        ensure!(
            throttle.multiplier.0 >= 1.0,
            "throttle.multiplier",
            "below 1, a throttle would choke a healthy service"
        );
        not_zero(throttle.window, "window").within("throttle")?;
    }
    if_set(&policy.backlog, "backlog", |backlog| {
        let waits = policy.pacer.is_some() || policy.cool_down || may_get_credits && !policy.ignore_credits;
        ensure!(
            waits,
            "",
            "nothing waits in this backlog: it needs a `pacer`, `cool_down`, or a service with `credits`"
        );
        validate_plain_queue(names, backlog)
    })
}

pub fn validate_retry(retry: &Retry) -> Checked {
    if_set(&retry.backoff, "backoff", validate_backoff)?;
    let advice = &retry.advice;
    ensure!(
        advice.max.is_some() || advice.beyond_max == BeyondMax::Cap,
        "advice.beyond_max",
        "there is no `max` to be beyond"
    );
    if let Some(BudgetKind::Window(window)) = retry.budget.map(|budget| budget.kind) {
        not_zero(window, "kind").within("budget")?;
    }
    validate_reasons(&retry.on)?;
    let rules = each_item(&retry.rules, |rule| {
        ensure!(!rule.on.is_empty(), "on", "a rule needs a reason to apply to");
        validate_reasons(&rule.on)?;
        if_set(&rule.backoff, "backoff", validate_backoff)
    });
    rules.within("rules")
}

fn validate_reasons(reasons: &[Reason]) -> Checked {
    let retriable = |reason: &Reason| {
        ensure!(!matches!(reason, Reason::Policy | Reason::TaskBudget), "", "a refusal by policy is never retried");
        Ok(())
    };
    each_item(reasons, retriable).within("on")
}

pub fn validate_backoff(backoff: &Backoff) -> Checked {
    let Backoff::Exponential { factor, jitter, .. } = backoff;
    ensure!(factor.0 >= 1.0, "factor", "below 1, each wait would be shorter than the last; 1 keeps it constant");
    if let Some(Jitter::Proportional { min, max }) = jitter {
        ensure!(min <= max, "jitter.max", "`max` is below `min`");
    }
    Ok(())
}

fn validate_breaker(breaker: &Breaker) -> Checked {
    for (field, count) in [("window", breaker.window), ("probes", breaker.probes)] {
        ensure!(
            count.get() <= BREAKER_WINDOW_MAX,
            field,
            "a breaker may judge by {BREAKER_WINDOW_MAX} attempts at most"
        );
    }
    for (field, ratio) in [("failure_ratio", breaker.failure_ratio), ("slow_ratio", breaker.slow_ratio)] {
        ensure!(ratio.0 > 0.0, field, "at 0, the breaker would open on a healthy service");
    }
    Ok(())
}

fn validate_pacer(pacer: &Pacer) -> Checked {
    let paces = pacer.requests.is_some() || pacer.tokens.is_some() || pacer.adaptive;
    ensure!(paces, "", "a pacer needs `requests`, `tokens` or `adaptive: true`");
    if_set(&pacer.requests, "requests", validate_bucket)
}
