//! A service's replicas: which of them take requests, how one is picked, and how they come and go.

use super::{
    Engine, Event,
    credits::CreditBook,
    faults::Faults,
    frame::{Failure, FrameId, Role, State},
    gate::GateId,
    line::Line,
    work::Clocks,
};
use crate::kernel::{Nanos, Phase, Salt};
use crate::metrics::{Gauge, SIZE_SCALE};
use crate::model::{
    Balance, Reason,
    metric::{Counter, Level},
};
use crate::policy::autoscale;
use crate::sim::plan::{Program, ServicePlan, UNLIMITED};
use rand::RngExt;
use std::collections::VecDeque;

const BALANCE: Salt = Salt::named("balance");

#[derive(Clone, Debug, Default)]
pub struct ServiceState {
    /// The replicas that take requests.
    pub active: Vec<u32>,
    pub faults: Faults,
    /// Its one replica, while a request has nothing to choose between and no fault to meet.
    pub direct: Option<u32>,
    /// Every replica it has had. The first `size` are in service, unless lost or crashed.
    pub replicas: Vec<u32>,
    size: u32,
    /// The sizes it will have as the replicas it has ordered start, in order.
    starting: VecDeque<u32>,
    turn: usize,
    /// Its requests in flight since autoscaling last looked.
    pub demand: Gauge,
    /// How long a request has lately held its worker.
    pub held_mean: Option<f64>,
    pub credits: CreditBook,
    pub store: Option<GateId>,
    pub parked: Line,
    pub hung: Line,
    pub is_on_clock: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Replica {
    pub service: u32,
    /// Its service's scope, which is wanted sooner than the rest of that plan.
    pub scope: usize,
    pub workers: u32,
    /// Workers in use, of which `rejecting` are saying no.
    pub busy: u32,
    pub rejecting: u32,
    pub rejecting_owed: Nanos,
    /// Whether a change in `busy` must be followed up.
    pub is_unusual: bool,
    pub line: Line,
    /// Whether new work goes on its clocks, which it has if that has ever been so.
    pub is_on_clock: bool,
    pub clocks: Option<Box<Clocks>>,
    /// Of those waiting or running, how many have a credit.
    pub credited: u32,
    pub units: u64,
    pub chunks: u64,
    /// What it now adds to its service's levels.
    workers_counted: u32,
    memory_counted: u64,
    is_active: bool,
    is_lost: bool,
    is_crashed: bool,
    is_crashing: bool,
}

impl Replica {
    /// Requests waiting or running.
    pub fn load(&self) -> u32 {
        self.busy - self.rejecting + self.line.len
    }

    pub fn is_down(&self) -> bool {
        self.is_lost || self.is_crashed
    }
}

impl<const DETAILED: bool> Engine<DETAILED> {
    pub(super) fn open_services(&mut self, program: &Program) {
        self.services = vec![ServiceState::default(); program.services.len()];
        for (index, service) in program.services.iter().enumerate() {
            let (replicas, autoscale) = (service.settings.replicas, service.settings.autoscale);
            self.services[index].size =
                autoscale.map_or(replicas, |range| replicas.min(range.max).max(range.min)).get();
            self.open_credits(program, index);
            self.refresh_service(program, index);
            if let Some(autoscale) = autoscale {
                self.calendar.schedule(autoscale.every.0.max(1), Phase::GiveUp, Event::Scale(index as u32));
            }
        }
    }

    /// Brings a service's replicas into line with its settings, its size and its faults.
    pub(super) fn refresh_service(&mut self, program: &Program, index: usize) {
        let (service, state) = (&program.services[index], &mut self.services[index]);
        if service.settings.autoscale.is_none() {
            state.size = service.settings.replicas.get();
        }
        while state.replicas.len() < state.size as usize {
            state.replicas.push(self.replicas.len() as u32);
            let mut replica = Replica { service: index as u32, scope: service.scope, ..Replica::default() };
            replica.line.arrange(&service.queue, Vec::new());
            self.replicas.push(replica);
        }
        let workers = if service.workers() == UNLIMITED {
            UNLIMITED
        } else {
            service.workers().saturating_sub(state.faults.workers_lost)
        };
        let (size, kept, replicas) =
            (state.size, state.size.saturating_sub(state.faults.replicas_lost), state.replicas.clone());
        let mut newly_lost = Vec::new();
        state.active.clear();
        for (position, &number) in (0..).zip(&replicas) {
            let (replica, is_lost) = (&mut self.replicas[number as usize], (kept..size).contains(&position));
            newly_lost.extend((is_lost && !replica.is_down()).then_some(number));
            replica.is_lost = is_lost;
            replica.is_active = position < size && !replica.is_down();
            replica.workers = if replica.is_down() { 0 } else { workers };
            state.active.extend(replica.is_active.then_some(number));
        }
        state.faults.has_replicas = !state.active.is_empty();
        state.direct =
            state.active.first().copied().filter(|_| state.active.len() == 1 && !state.faults.troubles_door());
        let (now, active) = (self.calendar.now(), state.active.len());
        self.meter(service.scope).level(Level::Replicas).set(now, active as u64);
        self.fit_clocks(program, index);
        self.fail_requests_at(program, &newly_lost);
        for replica in replicas {
            self.follow_busy(program, replica, service);
            self.fill_workers(program, replica, service);
        }
        self.offer_credits(program, index);
        self.offer_messages(index);
    }

    /// Follows up a change in how many of a replica's workers are in use.
    #[inline(never)]
    pub(super) fn follow_busy(&mut self, program: &Program, index: u32, service: &ServicePlan) {
        let replica = &mut self.replicas[index as usize];
        // A worker that is on its way out is still there while it runs, so utilization never passes 1.
        let available = if replica.is_active { replica.workers.max(replica.busy) } else { replica.busy };
        let counted = if service.workers() == UNLIMITED { 0 } else { available };
        let change = i64::from(counted) - i64::from(std::mem::replace(&mut replica.workers_counted, counted));
        let may_hang = self.services[replica.service as usize].faults.hang_chance > 0.0;
        replica.is_unusual =
            !replica.is_active || replica.busy > replica.workers || may_hang || service.slows_under_load();
        if change != 0 {
            self.shift_level(service.scope, Level::Workers, change);
        }
        self.set_speed(program, index);
    }

    #[inline(never)]
    pub(super) fn pick_replica(&mut self, program: &Program, id: FrameId, index: usize) -> u32 {
        let details = self.details_if_kept(id);
        if let Some(credit) =
            details.and_then(|details| details.credit).filter(|credit| self.replicas[credit.replica as usize].is_active)
        {
            return credit.replica;
        }
        if details.is_some_and(|details| program.destination_at(details.origin).is_from_store) {
            return self.least_loaded(index).expect("a message is pulled by some replica");
        }
        let position = self.balance(program, id, index);
        self.services[index].active[position]
    }

    /// The position among a service's active replicas that its balancer picks for a frame.
    pub(super) fn balance(&mut self, program: &Program, id: FrameId, index: usize) -> usize {
        let (state, frame) = (&mut self.services[index], &self.frames[id]);
        let (count, mut random) = (state.active.len(), frame.key.child(BALANCE, frame.progress.into()).random(BALANCE));
        let load = |position: usize| self.replicas[state.active[position] as usize].load();
        match program.services[index].settings.balance {
            _ if count == 1 => 0,
            Balance::Random => random.random_range(0..count as u32) as usize,
            Balance::TwoChoices => {
                let first = random.random_range(0..count as u32) as usize;
                let second = (first + random.random_range(1..count as u32) as usize) % count;
                if load(second) < load(first) { second } else { first }
            }
            Balance::RoundRobin | Balance::LeastLoaded => {
                // Starting from the next in turn also spreads the least loaded's ties.
                let mut in_turn = (state.turn..state.turn + count).map(|position| position % count);
                let is_plain = program.services[index].settings.balance == Balance::RoundRobin;
                let picked = if is_plain {
                    in_turn.next()
                } else {
                    in_turn
                        .clone()
                        .find(|&position| load(position) == 0)
                        .or_else(|| in_turn.min_by_key(|&position| load(position)))
                };
                state.turn = picked.unwrap_or(0) + 1;
                state.turn - 1
            }
        }
    }

    pub(super) fn least_loaded(&self, service: usize) -> Option<u32> {
        self.services[service].active.iter().copied().min_by_key(|&replica| self.replicas[replica as usize].load())
    }

    /// How long the oldest request in a service's queues has waited.
    pub(super) fn oldest_wait(&self, service: &ServiceState) -> Nanos {
        let oldest = service.replicas.iter().filter_map(|&replica| self.replicas[replica as usize].line.oldest);
        oldest.map(|id| self.now() - self.frames[id].since).max().unwrap_or(0)
    }

    /// Follows up a change in what a replica holds.
    pub(super) fn follow_memory(&mut self, program: &Program, index: u32) {
        let (service, replica) = (self.service_of(program, index), &mut self.replicas[index as usize]);
        let Some(memory) = service.settings.memory else { return };
        let used = (replica.units as f64 * memory.per_request.0
            + replica.chunks as f64 * memory.per_chunk.0 * SIZE_SCALE)
            .round()
            .min(1e18);
        let change = used as i64 - std::mem::replace(&mut replica.memory_counted, used as u64) as i64;
        // The crash is an event of its own, since it may end the very frames that are in hand.
        if memory.limit.is_some_and(|limit| used > limit.0 * SIZE_SCALE)
            && !replica.is_down()
            && !std::mem::replace(&mut replica.is_crashing, true)
        {
            self.calendar.schedule(0, Phase::Finish, Event::OutOfMemory(index));
        }
        self.shift_level(service.scope, Level::Memory, change);
    }

    pub(super) fn run_out_of_memory(&mut self, program: &Program, index: u32) {
        let restart = self.service_of(program, index).settings.memory.map_or(0, |memory| memory.restart.0);
        let replica = &mut self.replicas[index as usize];
        (replica.is_crashed, replica.is_crashing, replica.workers) = (true, false, 0);
        let service = replica.service as usize;
        self.calendar.schedule(restart, Phase::GiveUp, Event::Restart(index));
        self.refresh_service(program, service);
        self.fail_requests_at(program, &[index]);
    }

    pub(super) fn restart(&mut self, program: &Program, index: u32) {
        self.replicas[index as usize].is_crashed = false;
        self.refresh_service(program, self.replicas[index as usize].service as usize);
    }

    /// Crashes replicas, given in order.
    fn fail_requests_at(&mut self, program: &Program, replicas: &[u32]) {
        if replicas.is_empty() {
            return;
        }
        for &replica in replicas {
            self.replicas[replica as usize].rejecting_owed = 0;
            self.meter(self.service_of(program, replica).scope).count(Counter::Crashes);
        }
        for id in self.frames.ids() {
            // Ending one request may have ended another since the list was made.
            let frame = &self.frames[id];
            if frame.role == Role::Request
                && frame.state != State::Gone
                && replicas.binary_search(&frame.replica).is_ok()
                && (frame.is_admitted || self.pipes.contains_key(&id))
            {
                self.oust(program, id, Failure::transient(Reason::Crash));
            }
        }
    }

    pub(super) fn scale(&mut self, program: &Program, index: usize) {
        let (now, service, state) = (self.now(), &program.services[index], &mut self.services[index]);
        let Some(settings) = service.settings.autoscale.filter(|_| !self.is_draining) else { return };
        let every = settings.every.0.max(1);
        state.demand.settle(now);
        let wanted =
            autoscale::replicas_wanted(&settings, state.demand.area() as f64 / every as f64, service.workers());
        state.demand.restart();
        state.starting.iter_mut().for_each(|size| *size = wanted.min(*size));
        // Replicas are ordered first, so that those due at a decision have started by then.
        if wanted > state.starting.back().map_or(state.size, |&size| size.max(state.size)) {
            state.starting.push_back(wanted);
            self.calendar.schedule(settings.delay.0, Phase::GiveUp, Event::ReplicasStarted(index as u32));
        }
        self.calendar.schedule(every, Phase::GiveUp, Event::Scale(index as u32));
        if wanted < state.size {
            state.size = wanted;
            self.refresh_service(program, index);
        }
    }

    pub(super) fn start_replicas(&mut self, program: &Program, index: usize) {
        let state = &mut self.services[index];
        state.size = state.starting.pop_front().map_or(state.size, |size| size.max(state.size));
        self.refresh_service(program, index);
    }
}
