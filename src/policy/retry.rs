//! Whether to try again, and after how long. A retry helps with a blip, and feeds an overload.

use super::backoff;
use crate::kernel::{Nanos, Random, round_nanos};
use crate::model::{BeyondMax, Reason, Retry, RetryRule};
use rand::RngExt;

/// A failed attempt, as its caller knows it.
pub struct Setback {
    pub reason: Reason,
    /// The attempts made so far.
    pub attempts: u32,
    /// The Retry-After heard, or 0.
    pub advice: Nanos,
    pub previous_wait: Nanos,
}

/// A retry that the settings allow. Budgets and deadlines may still forbid it.
#[derive(Debug, PartialEq)]
pub struct Again {
    pub wait: Nanos,
    /// What it takes from a budget, if not the budget's usual cost.
    pub cost: Option<f64>,
}

#[inline(always)]
fn rule_for(retry: &Retry, reason: Reason) -> Option<&RetryRule> {
    retry.rules.iter().find(|rule| reason.is_among(&rule.on))
}

/// Whether failures for this reason are ever retried.
#[inline(always)]
pub fn covers(retry: &Retry, reason: Reason) -> bool {
    retry.on.is_empty() || reason.is_among(&retry.on) || rule_for(retry, reason).is_some()
}

#[inline(always)]
pub fn decide(retry: &Retry, setback: &Setback, mut random: Random) -> Option<Again> {
    let rule = rule_for(retry, setback.reason);
    let attempts_max = rule.and_then(|rule| rule.attempts).unwrap_or(retry.attempts);
    if setback.attempts >= attempts_max.get() || !covers(retry, setback.reason) {
        return None;
    }
    let backoff = rule.and_then(|rule| rule.backoff.as_ref()).or(retry.backoff.as_ref());
    let mut wait =
        backoff.map_or(0, |backoff| backoff::wait(backoff, setback.attempts, setback.previous_wait, random.random()));
    if retry.honor_retry_after && setback.advice > 0 {
        let advised =
            match retry.advice.max.filter(|max| setback.advice > max.0).map(|max| (max, retry.advice.beyond_max)) {
                None => Some(setback.advice),
                Some((max, BeyondMax::Cap)) => Some(max.0),
                Some((_, BeyondMax::Ignore)) => None,
                Some((_, BeyondMax::Fail)) => return None,
            };
        if let Some(advised) = advised {
            let advised = round_nanos(advised as f64 * (1.0 + retry.advice.jitter.0 * random.random::<f64>()));
            wait = if retry.advice.replaces_backoff { advised } else { wait.max(advised) };
        }
    }
    Some(Again { wait, cost: rule.and_then(|rule| rule.cost).map(|cost| cost.0) })
}

#[cfg(test)]
mod tests {
    use super::super::settings;
    use super::*;
    use crate::kernel::{Key, SECOND, Salt};

    fn seconds_waited(fields: &str, reason: Reason, attempts: u32, advice: u64) -> Option<u64> {
        let retry = settings(&format!(r#"(attempts: 3, backoff: Exponential(base: "10s"), {fields})"#));
        let setback = Setback { reason, attempts, advice: advice * SECOND, previous_wait: 0 };
        decide(&retry, &setback, Key::default().random(Salt::default())).map(|again| again.wait / SECOND)
    }

    #[test]
    fn attempts_include_the_first() {
        assert_eq!(
            [1, 2, 3].map(|attempts| seconds_waited("", Reason::Error, attempts, 0)),
            [Some(10), Some(20), None]
        );
    }

    #[test]
    fn advice_is_honoured_capped_ignored_or_fatal() {
        let waited = |fields, advice| seconds_waited(fields, Reason::QueueFull, 1, advice);
        assert_eq!([waited("", 3), waited("", 30)], [Some(10), Some(30)]);
        assert_eq!(waited("honor_retry_after: false", 30), Some(10));
        assert_eq!(waited("advice: (replaces_backoff: true)", 3), Some(3));
        assert_eq!(waited(r#"advice: (max: "60s")"#, 90), Some(60));
        assert_eq!(waited(r#"advice: (max: "60s", beyond_max: Ignore)"#, 90), Some(10));
        assert_eq!(waited(r#"advice: (max: "60s", beyond_max: Fail)"#, 90), None);
    }

    #[test]
    fn rules_go_by_reason() {
        let fields = "on: [Error], rules: [(on: [Overload], attempts: 5)]";
        assert_eq!(seconds_waited(fields, Reason::Timeout, 1, 0), None);
        assert_eq!(seconds_waited(fields, Reason::Error, 3, 0), None);
        assert_eq!(seconds_waited(fields, Reason::RateLimit, 3, 0), Some(40));
    }
}
