//! The state that a layer of call policy keeps across calls: its retry budget, throttle, breaker and pacer.

use super::{
    Engine, Next,
    details::Duty,
    ending::Ending,
    frame::{Failure, FrameId},
    gate::{GateId, Purpose},
};
use crate::kernel::{FOREVER, Nanos};
use crate::model::{Reason, RetryBudget};
use crate::policy::{breaker::CircuitBreaker, pacer::Pace, retry_budget::Budget, throttle::AdaptiveThrottle};
use crate::sim::plan::{Address, Guard, LayerRef, Op, Program, Try};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayerKey {
    pub index: usize,
    instance: u32,
}

#[derive(Clone, Debug, Default)]
pub struct LayerState {
    budget: Budget,
    throttle: AdaptiveThrottle,
    breaker: CircuitBreaker,
    pace: Pace,
}

/// The state of every layer. Most have only the one that all share, which takes no search to find.
#[derive(Clone, Debug)]
pub struct Layers {
    shared: Vec<LayerState>,
    by_instance: FxHashMap<LayerKey, LayerState>,
}

impl Layers {
    pub fn new(program: &Program) -> Self {
        Self { shared: vec![LayerState::default(); program.layers.len()], by_instance: FxHashMap::default() }
    }

    pub fn retune(&mut self, program: &Program, now: Nanos) {
        let of_instances = self.by_instance.iter_mut().map(|(key, state)| (key.index, state));
        for (index, state) in self.shared.iter_mut().enumerate().chain(of_instances) {
            state.pace.retune(program.layers[index].policy.pacer.as_ref(), now);
        }
    }

    #[inline(never)]
    fn of_instance(&mut self, program: &Program, key: LayerKey, now: Nanos) -> &mut LayerState {
        self.by_instance.entry(key).or_insert_with(|| {
            let mut state = LayerState::default();
            state.pace.retune(program.layers[key.index].policy.pacer.as_ref(), now);
            state
        })
    }
}

fn budget_settings(op: &Try) -> Option<&RetryBudget> {
    op.retry.as_ref()?.budget.as_ref()
}

impl<const DETAILED: bool> Engine<DETAILED> {
    fn layer_key(&self, id: FrameId, layer: LayerRef, is_shared: bool) -> LayerKey {
        let task = (DETAILED && layer.is_per_instance && !is_shared).then(|| self.task_details(self.frames[id].task));
        LayerKey { index: layer.index, instance: task.map_or(0, |task| task.instance) }
    }

    #[inline(always)]
    fn layer(&mut self, program: &Program, key: LayerKey) -> &mut LayerState {
        if key.instance == 0 {
            &mut self.layers.shared[key.index]
        } else {
            self.layers.of_instance(program, key, self.calendar.now())
        }
    }

    #[inline(always)]
    pub(super) fn budget_of(&mut self, program: &Program, id: FrameId, op: &Try) -> &mut Budget {
        let key =
            self.layer_key(id, op.layer, self.details.get(id.index()).is_some_and(|details| details.shares_budget));
        &mut self.layer(program, key).budget
    }

    #[inline(never)]
    pub(super) fn enter_budget(&mut self, program: &Program, id: FrameId, op: &Try) {
        let (now, Some(settings)) = (self.now(), budget_settings(op)) else { return };
        self.frames[id].is_in_budget = true;
        self.details.get_mut(id.index()).into_iter().for_each(|details| details.shares_budget = settings.shared);
        self.budget_of(program, id, op).call_started(settings, now);
    }

    #[inline(never)]
    pub(super) fn reward_budget(&mut self, program: &Program, id: FrameId, op: &Try) {
        if let Some(settings) = budget_settings(op) {
            let details = self.details_if_kept(id).filter(|_| self.frames[id].progress > 0);
            let cost = details.map(|details| details.retry_cost);
            self.budget_of(program, id, op).attempt_succeeded(settings, cost);
        }
        self.leave_budget(program, id, false);
    }

    pub(super) fn penalize_budget(&mut self, program: &Program, id: FrameId, op: &Try) {
        if let Some(settings) = budget_settings(op) {
            self.budget_of(program, id, op).attempt_failed(settings);
        }
    }

    pub(super) fn withdraw_from_budget(&mut self, program: &Program, id: FrameId, op: &Try, cost: Option<f64>) -> bool {
        let (now, is_retry) = (self.now(), self.frames[id].progress > 0);
        let Some(settings) = budget_settings(op) else {
            // An operator has taken the budget away since the call began.
            self.leave_budget(program, id, false);
            return true;
        };
        let cost = cost.unwrap_or(settings.cost.0);
        if DETAILED {
            self.details_mut(id).retry_cost = cost;
        }
        self.budget_of(program, id, op).withdraw(settings, now, cost, is_retry)
    }

    pub(super) fn leave_budget(&mut self, program: &Program, id: FrameId, was_backing_off: bool) {
        let frame = &mut self.frames[id];
        frame.is_in_budget = false;
        let (op, has_retried) = (program.try_at(frame.at), frame.progress > 0);
        self.budget_of(program, id, op).call_ended(has_retried, was_backing_off);
    }

    /// The pacer comes first, so that the throttle and the breaker judge an attempt as it is about to go.
    pub(super) fn guard(&mut self, program: &Program, id: FrameId, guard: Guard) -> Next {
        let (key, policy) = (self.layer_key(id, guard.layer, false), &program.layers[guard.layer.index].policy);
        if policy.pacer.is_some() || policy.cool_down {
            let gate = self.gates.get(program, Purpose::Pace(key));
            if self.gates.all[gate].line.len > 0 || self.pace_wait(program, id, key) > 0 {
                self.wait_at(program, id, gate);
                return None;
            }
            self.sample_gate_wait(program, id, Purpose::Pace(key), 0);
        }
        self.pass_guard(program, id, key)
    }

    fn pace_wait(&mut self, program: &Program, id: FrameId, key: LayerKey) -> Nanos {
        let (now, tokens) = (self.now(), self.details(id).inherited.payload.input);
        self.layer(program, key).pace.wait_for(now, tokens.into())
    }

    fn pass_guard(&mut self, program: &Program, id: FrameId, key: LayerKey) -> Next {
        let (now, at, policy) = (self.now(), self.frames[id].at, &program.layers[key.index].policy);
        let (draw, tokens) =
            (self.frames[id].key.fraction(guard_at(program, at).salt), self.details(id).inherited.payload.input);
        let layer = self.layer(program, key);
        let refusal = if policy.throttle.is_some_and(|settings| !layer.throttle.allows(&settings, now, draw)) {
            Some(Reason::Throttled)
        } else {
            policy.breaker.filter(|settings| !layer.breaker.allows(settings, now)).map(|_| Reason::BreakerOpen)
        };
        if let Some(reason) = refusal {
            return self.hear_at_once(program, id, Some(Failure::transient(reason)));
        }
        layer.pace.send(now, tokens.into());
        let details = self.details_mut(id);
        (details.duty, details.marked_at) = (Duty::Guard(at), now);
        self.go_on(id)
    }

    pub(super) fn offer_pace(&mut self, program: &Program, gate: GateId, key: LayerKey) {
        while let Some(id) = self.first_at(program, gate) {
            let wait = self.pace_wait(program, id, key);
            if wait > 0 {
                return self.set_gate_alarm(gate, wait);
            }
            if self.let_through(program, id, gate) {
                let next = self.pass_guard(program, id, key);
                self.run_later(next);
            }
        }
        self.set_gate_alarm(gate, FOREVER);
    }

    pub(super) fn report_to_guard(&mut self, program: &Program, id: FrameId, address: Address, ending: Ending) {
        let (now, key) = (self.now(), self.layer_key(id, guard_at(program, address).layer, false));
        let (policy, details) = (&program.layers[key.index].policy, self.details(id));
        let (took, advice, layer) = (now - details.marked_at, details.advice, self.layer(program, key));
        if matches!(ending, Ending::Stopped(_)) {
            return layer.breaker.abandon();
        }
        let failure = ending.failure();
        if let Some(settings) = &policy.breaker {
            layer.breaker.record(settings, now, failure.is_some(), took);
        }
        if let Some(settings) = &policy.throttle {
            // A service that answers with an error did accept the request.
            layer.throttle.record(settings, now, failure.is_none_or(|failure| failure.heard == Reason::Error));
        }
        if policy.cool_down && failure.is_some() {
            layer.pace.cool_down(now + advice);
        }
        if policy.pacer.is_some_and(|pacer| pacer.adaptive) {
            layer.pace.adapt(now, failure.is_some_and(|failure| failure.heard.is_overload()));
            // A new rate moves the time at which the next may go.
            if let Some(gate) = self.gates.find(Purpose::Pace(key)).filter(|&gate| self.gates.all[gate].line.len > 0) {
                self.set_gate_alarm(gate, 0);
            }
        }
    }
}

fn guard_at(program: &Program, address: Address) -> Guard {
    match program.op(address) {
        Op::Guard(guard) => *guard,
        op => unreachable!("{op:?} guards nothing"),
    }
}
