//! No bound that a model states is ever exceeded.

use super::{Audit, is_smoothed, replicas_max};
use surgelab::model::*;
use surgelab::sim::{Span, SpanKind};

impl<'a> Audit<'a> {
    pub(super) fn client_keeps_its_bounds(&mut self, name: &str, client: &Client) {
        let metric = |metric: &str| format!("clients.{name}.{metric}");
        for (part, whole) in [
            ("deadlocked", "unfinished"),
            ("admitted", "offered"),
            ("deferred", "offered"),
            ("degraded", "succeeded"),
            ("failed_after_effects", "failed"),
            ("duplicates", "side_effects"),
            ("rejected", "attempts"),
            ("wasted_tokens", "tokens"),
        ] {
            self.bounded(&metric(part), Some(self.run.get(&metric(whole))));
        }
        if self.run.get(&metric("deferred")) == 0.0 {
            self.bounded(&metric("latency.max"), client.deadline.map(Time::seconds));
        }
        if let Some(budget) = &client.budget {
            let in_all = |each: u32| f64::from(each) * self.run.get(&metric("offered"));
            let retries = budget.retries.map(in_all);
            self.bounded(&metric("retries"), retries);
            self.bounded(&metric("task_children.max"), budget.fan_out.map(f64::from));
        }
        let floor = client.class.as_ref().map_or(0.0, |class| self.model.classes[class].quality_floor.0);
        if let Some(quality) = self.run.in_window(0, &metric("quality")) {
            self.at_most(metric("quality keeps its floor"), floor, quality);
        }
    }

    pub(super) fn service_keeps_its_bounds(&mut self, name: &str, service: &Service) {
        let metric = |metric: &str| format!("services.{name}.{metric}");
        let replicas = replicas_max(service);
        self.bounded(&metric("replicas.max"), Some(replicas));
        self.bounded(
            &metric("memory.max"),
            service.memory.and_then(|memory| memory.limit).map(|limit| limit.0 * replicas),
        );
        // Messages come from the store, and do not pass the door.
        if service.store.is_some() {
            return;
        }
        self.bounded(
            &metric("queue_age.max"),
            service.queue.max_age.filter(|_| !is_smoothed(service)).map(Time::seconds),
        );
        let loses_workers = self.has_event(|effect| matches!(effect, Effect::LoseWorkers { .. }));
        if service.queue.per == Per::All && !(loses_workers && service.credits.is_some()) {
            self.bounded(&metric("queue.max"), service.queue.capacity.map(|capacity| f64::from(capacity) * replicas));
        }
        let is_steady = service.autoscale.is_none() && self.run.get(&metric("crashes")) == 0.0;
        if is_steady && !self.has_event(|effect| matches!(effect, Effect::Quota { .. })) {
            let tokens = |bucket: Bucket| (bucket.burst.0 + bucket.rate.0 * self.model.duration.seconds()) * replicas;
            self.bounded(&metric("admitted"), service.rate_limit.map(tokens));
        }
    }

    /// Credits and concurrency limits. Messages and degraded answers go round them.
    pub(super) fn admissions_keep_their_bounds(&mut self, name: &str, service: &Service) {
        if service.store.is_some() || service.degraded.is_some() {
            return;
        }
        let (in_flight, replicas) = (format!("services.{name}.in_flight.max"), replicas_max(service));
        let has_quota = self.has_event(|effect| matches!(effect, Effect::Quota { .. }));
        for limit in service.limits.iter().filter(|limit| limit.per == Per::All && limit.only.is_empty() && !has_quota)
        {
            if let (&Rule::Concurrency { max, meter: Meter::Requests }, None) =
                (&limit.rule, limit.priority_min.or(limit.priority_max))
            {
                self.bounded(&in_flight, Some(max.0 * replicas));
            }
        }
        let ignores = |(_, step): &(_, &Step)| matches!(step, Step::Call(call) if call.ignore_credits);
        if self.model.steps_with_paths().iter().any(ignores)
            || self.model.policies.values().any(|policy| policy.ignore_credits)
        {
            return;
        }
        match &service.credits {
            Some(Credits::Shared { total, .. } | Credits::Adaptive { max: total, .. }) => {
                self.bounded(&in_flight, Some(f64::from(total.get()) * replicas));
            }
            // A reply that is still being read has given its credit back.
            Some(Credits::Reserved(reserved)) if self.run.get(&format!("services.{name}.buffered.max")) == 0.0 => {
                for (client, &credits) in reserved {
                    let sent = most_at_once(&self.requests_from(client, name));
                    self.at_most(format_args!("{client}'s requests at {name}"), sent, f64::from(credits) * replicas);
                }
            }
            _ => {}
        }
    }

    /// The requests that a client sent to a service itself.
    fn requests_from(&self, client: &str, service: &str) -> Vec<&'a Span> {
        let direct = |spans: &'a Vec<Span>| {
            let above = |span: &Span| std::iter::successors(span.parent, |&parent| spans[parent].parent);
            let is_direct = move |span: &&Span| above(span).all(|parent| spans[parent].kind != SpanKind::Request);
            spans.iter().filter(|span| span.kind == SpanKind::Request && span.name == service).filter(is_direct)
        };
        self.run.traces().iter().filter(|spans| spans[0].name == client).flat_map(direct).collect()
    }

    pub(super) fn pool_keeps_its_bounds(&mut self, name: &str, pool: &Pool) {
        let prefix = format!("pools.{name}");
        self.bounded(&format!("{prefix}.wait.max"), pool.queue.max_age.map(Time::seconds));
        if pool.per == PoolScope::All && !self.is_changed(&prefix) {
            self.bounded(&format!("{prefix}.in_use.max"), Some(f64::from(pool.size.get())));
            self.bounded(&format!("{prefix}.queue.max"), pool.queue.capacity.map(f64::from));
        }
    }
}

fn most_at_once(spans: &[&Span]) -> f64 {
    let mut changes: Vec<_> =
        spans.iter().flat_map(|span| [(span.start, 1), (span.end.unwrap_or(Time::MAX), -1)]).collect();
    changes.sort();
    let (_, most) = changes.iter().fold((0, 0), |(open, most), (_, change)| (open + change, most.max(open + change)));
    f64::from(most)
}
