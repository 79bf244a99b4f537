//! Tasks: how they start and end, and what they may spend.

use super::{
    Engine, Event, Next,
    frame::{Duty, Failure, Frame, FrameId, Inheritance, Payload, Role},
};
use crate::kernel::{FOREVER, Id, Key, Nanos, Phase, Salt, Ticket};
use crate::metrics::SUM_SCALE;
use crate::model::{
    Reason,
    metric::{Counter, Level, Sample, Sum},
};
use crate::sim::plan::{Address, ClientPlan, Program};
use rand::RngExt;
use rustc_hash::FxHashSet;

pub type TaskId = Id<Task>;

const TENANT: Salt = Salt::named("tenant");
const INSTANCE: Salt = Salt::named("instance");
const RESUBMIT: Salt = Salt::named("resubmit");

/// What all the frames of one task share. It outlasts the task while unheard work runs on.
///
/// The fixed order keeps the compiler from zeroing its counters with overlapping stores, which stall the next load.
#[derive(Clone, Debug, Default)]
#[repr(C)]
pub struct Task {
    pub started: Nanos,
    /// Keys. Without a tenant or class of its own, it has its client's key for them.
    pub client: u32,
    pub tenant: u32,
    pub class: u32,
    /// None once its own steps have ended.
    pub root: Option<FrameId>,
    /// The closed client's user who waits for it.
    pub user: Option<u32>,
    /// How many frames with no parent, and pending resubmissions, refer to it.
    pub holders: u32,
    pub children: u32,
    pub attempts: u32,
    pub tool_calls: u32,
    pub is_open: bool,
    pub is_admitted: bool,
}

impl Task {
    #[inline(always)]
    pub fn groups<const DETAILED: bool>(&self) -> Groups {
        Groups { client: self.client, others: if DETAILED { [self.tenant, self.class] } else { [self.client; 2] } }
    }
}

/// The keys under which a task is counted.
#[derive(Clone, Copy)]
pub struct Groups {
    pub client: u32,
    others: [u32; 2],
}

impl Groups {
    /// Its tenant and class, where it has them.
    #[inline(always)]
    pub fn further(self) -> impl Iterator<Item = usize> {
        self.others.into_iter().filter(move |&key| key != self.client).map(|key| key as usize)
    }
}

/// Where a task comes from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Birth {
    pub client: u32,
    pub key: Key,
    pub user: Option<u32>,
    /// Its place in its arrival pattern, which for a log says which row it is.
    pub position: f64,
    pub resubmissions: u32,
}

/// The rest of a task, which most models never need.
#[derive(Clone, Debug, Default)]
pub struct TaskDetails {
    pub birth: Birth,
    pub instance: u32,
    pub priority: i32,
    /// Its deadline and its user's patience.
    timers: [Ticket; 2],
    pub branches_granted: u32,
    pub retries: u32,
    pub tokens: u64,
    pub cost: f64,
    pub effects: FxHashSet<Key>,
    /// The deferred parts that have not ended, and what those that have, and the root, came to.
    deferred: u32,
    is_deferred: bool,
    result: Yield,
}

impl TaskDetails {
    pub fn has_timer(&self) -> bool {
        self.timers.iter().any(|timer| timer.is_set())
    }
}

/// What some of a task's frames have come to.
#[derive(Clone, Copy, Debug, Default)]
struct Yield {
    failure: Option<Failure>,
    work: Nanos,
    tokens: u64,
    quality_lost: f64,
}

impl<const DETAILED: bool> Engine<DETAILED> {
    #[inline(always)]
    pub(super) fn task_details(&self, task: TaskId) -> &TaskDetails {
        &self.task_details[task.index()]
    }

    #[inline(always)]
    pub(super) fn task_details_mut(&mut self, task: TaskId) -> &mut TaskDetails {
        &mut self.task_details[task.index()]
    }

    #[inline(always)]
    pub(super) fn start_task(&mut self, program: &Program, birth: Birth) -> Next {
        let (now, Birth { client, key, user, resubmissions, .. }) = (self.now(), birth);
        let (task, root, plan) = (self.tasks.claim(), self.frames.claim(), &program.clients[client as usize]);
        self.frames[root] = Frame::new(Role::Task, key.retried(RESUBMIT, resubmissions), plan.start, task, now);
        let record = Task {
            started: now,
            client,
            tenant: client,
            class: client,
            root: Some(root),
            user,
            holders: 1,
            is_open: true,
            ..Task::default()
        };
        let mut groups = record.groups::<DETAILED>();
        self.tasks[task] = record;
        if DETAILED {
            self.detail_task(program, plan, root, birth);
            groups = self.tasks[task].groups::<DETAILED>();
        }
        self.each_of(
            groups,
            #[inline(always)]
            |meter| {
                meter.count(Counter::Offered);
                meter.level(Level::InFlight).shift(now, 1);
            },
        );
        self.shift_total(Level::InFlight, 1);
        Some(root)
    }

    #[inline(never)]
    fn detail_task(&mut self, program: &Program, plan: &ClientPlan, root: FrameId, birth: Birth) {
        let (id, key, now) = (self.frames[root].task, self.frames[root].key, self.now());
        let pick =
            |salt, count: usize| if count > 1 { birth.key.random(salt).random_range(0..count as u32) } else { 0 };
        let task = &mut self.tasks[id];
        (task.tenant, task.class) = (plan.tenants[pick(TENANT, plan.tenants.len()) as usize], plan.class);
        let mut inherited = Inheritance::default();
        if let Some(log) = &plan.log {
            let row = (birth.position as u64 % log.rows.times.len() as u64) as usize;
            task.tenant = log.rows.tenants.rows.get(row).map_or(task.tenant, |&name| log.tenants[name as usize]);
            task.class = log.rows.classes.rows.get(row).map_or(task.class, |&name| log.classes[name as usize]);
            inherited.payload = log
                .rows
                .tokens
                .get(row)
                .map_or(inherited.payload, |&[input, output]| Payload::of_tokens(input, 0, output));
        }
        let instance = birth.user.map_or(pick(INSTANCE, plan.instances.len()), |user| {
            self.users[user as usize].number % plan.instances.len() as u32
        });
        let priority = plan.priority.or(program.classes.get(&task.class).map(|class| class.priority)).unwrap_or(0);

        let mut timers = [Ticket::default(); 2];
        if let Some(deadline) = plan.deadline {
            timers[0] = self.calendar.schedule_in_lane(deadline.lane, deadline.delay, Event::TaskDeadline(id));
            inherited.deadline = plan.margin.map_or(FOREVER, |_| now + deadline.delay);
        }
        if let Some(patience) = &plan.patience {
            timers[1] = self.calendar.schedule(patience.time(key), Phase::GiveUp, Event::OutOfPatience(id));
        }
        self.task_details.resize_with(self.task_details.len().max(id.index() + 1), TaskDetails::default);
        *self.task_details_mut(id) = TaskDetails {
            birth,
            instance: plan.instances.start + instance,
            priority,
            timers,
            ..TaskDetails::default()
        };
        self.reset_details(root, inherited);
        self.each_group(id, |meter| {
            meter.counters[Counter::Resubmitted as usize] += u64::from(birth.resubmissions > 0)
        });
        self.trace_task(program, root);
    }

    /// Ends a task whose deadline has passed, or whose user has cancelled it.
    pub(super) fn give_up_task(&mut self, program: &Program, task: TaskId, reason: Reason) {
        self.task_details_mut(task).timers[usize::from(reason == Reason::Cancelled)] = Ticket::default();
        self.cancel_task(program, task, reason);
    }

    pub(super) fn cancel_task(&mut self, program: &Program, task: TaskId, reason: Reason) {
        if let Some(root) = self.tasks[task].root {
            self.oust(program, root, Failure::transient(reason));
        }
    }

    /// The task's own steps have ended.
    #[inline(always)]
    pub(super) fn end_root(&mut self, program: &Program, root: FrameId, failure: Option<Failure>) {
        let (task, work) = (self.frames[root].task, self.frames[root].work);
        let record = &mut self.tasks[task];
        record.root = None;
        let user = record.user;
        let comes_back = if DETAILED {
            self.end_detailed_root(program, root, failure)
        } else {
            self.conclude(task, Yield { failure, work, ..Yield::default() }, 0);
            false
        };
        if !comes_back {
            if let Some(user) = user {
                self.think(program, user);
            }
            self.release_task(task);
        }
        self.free(root);
    }

    /// Returns whether the user will try again.
    #[inline(never)]
    fn end_detailed_root(&mut self, program: &Program, root: FrameId, failure: Option<Failure>) -> bool {
        let (task, key) = (self.frames[root].task, self.frames[root].key);
        let details = &mut self.task_details[task.index()];
        details.timers.iter_mut().for_each(|timer| self.calendar.cancel(timer));
        let Birth { client, resubmissions, .. } = details.birth;
        self.gather(root, failure);
        let resubmit =
            program.clients[client as usize].resubmit.as_ref().filter(|_| failure.is_some() && !self.is_draining);
        let resubmit =
            resubmit.filter(|resubmit| resubmissions < resubmit.times && key.fraction(RESUBMIT) < resubmit.probability);
        resubmit
            .map(|resubmit| self.calendar.schedule(resubmit.after.time(key), Phase::Start, Event::Resubmit(task)))
            .is_some()
    }

    pub(super) fn resubmit(&mut self, program: &Program, task: TaskId) -> Next {
        let birth = self.task_details(task).birth;
        self.release_task(task);
        self.start_task(program, Birth { resubmissions: birth.resubmissions + 1, ..birth })
    }

    /// Adds the root's or a deferred part's result to its task, which ends at the first failure or the last success.
    fn gather(&mut self, id: FrameId, failure: Option<Failure>) {
        let (task, work) = (self.frames[id].task, self.frames[id].work);
        let (tokens, quality_lost) = (self.details(id).tokens, self.details(id).quality_lost);
        self.trace_end(id, failure);
        if !self.tasks[task].is_open {
            self.count_work(task, work, true);
            return self.waste_tokens(task, tokens);
        }
        let details = &mut self.task_details[task.index()];
        let sum = &mut details.result;
        *sum = Yield {
            failure: sum.failure.or(failure),
            work: sum.work.saturating_add(work),
            tokens: sum.tokens + tokens,
            quality_lost: sum.quality_lost.max(quality_lost),
        };
        if self.tasks[task].root.is_none() && (details.deferred == 0 || sum.failure.is_some()) {
            let (result, tokens, has_effects) = (*sum, details.tokens, !details.effects.is_empty());
            self.conclude(task, result, tokens);
            self.trace_conclusion(id, result.failure);
            match result.failure {
                Some(_) => {
                    self.waste_tokens(task, result.tokens);
                    self.each_group(task, |meter| {
                        meter.counters[Counter::FailedAfterEffects as usize] += u64::from(has_effects)
                    });
                }
                None if result.quality_lost > 0.0 => self.each_group(task, |meter| {
                    meter.count(Counter::Degraded);
                    meter.add(Sum::QualityLost, (result.quality_lost * SUM_SCALE).round() as u64);
                }),
                None => {}
            }
        }
    }

    #[inline(always)]
    fn conclude(&mut self, id: TaskId, Yield { failure, work, .. }: Yield, tokens: u64) {
        let (now, task) = (self.now(), &mut self.tasks[id]);
        task.is_open = false;
        let (latency, shape) =
            (now - task.started, [task.children, task.attempts, tokens.min(u32::MAX.into()) as u32, task.tool_calls]);
        let groups = task.groups::<DETAILED>();
        self.each_of(
            groups,
            #[inline(always)]
            |meter| {
                match failure {
                    None => {
                        meter.count(Counter::Succeeded);
                        meter.sample(Sample::Latency, latency);
                    }
                    Some(failure) => meter.failed[failure.cause as usize] += 1,
                }
                meter.last_end = Some(now);
                meter.add_work(work, failure.is_some());
                meter.sample_task(shape);
                meter.level(Level::InFlight).shift(now, -1);
            },
        );
        self.shift_total(Level::InFlight, -1);
    }

    #[inline(always)]
    pub(super) fn release_task(&mut self, id: TaskId) {
        let task = &mut self.tasks[id];
        task.holders -= 1;
        if task.holders == 0 {
            self.tasks.remove(id);
        }
    }

    /// Starts a body beside a frame, free of its deadline, and returns the new frame.
    pub(super) fn detach(&mut self, id: FrameId, body: Address, is_deferred: bool) -> FrameId {
        let from = &self.frames[id];
        let (task, replica) = (
            from.task,
            if from.is_admitted || from.role != Role::Request { from.replica } else { super::frame::NO_REPLICA },
        );
        let detached =
            self.frames.insert(Frame { replica, ..Frame::new(Role::Detached, from.key, body, task, self.now()) });
        self.tasks[task].holders += 1;
        self.inherit_details(id, detached);
        let details = self.details_mut(detached);
        (details.inherited.deadline, details.inherited.hedge) = (FOREVER, None);
        self.trace_branch(detached);
        if is_deferred {
            self.details_mut(detached).duty = Duty::Deferred;
            let details = self.task_details_mut(task);
            details.deferred += 1;
            if !std::mem::replace(&mut details.is_deferred, true) {
                self.each_group(task, |meter| meter.count(Counter::Deferred));
            }
        }
        self.run_later(Some(detached));
        detached
    }

    pub(super) fn end_detached(&mut self, program: &Program, id: FrameId, failure: Option<Failure>) {
        let (task, work) = (self.frames[id].task, self.frames[id].work);
        self.end_message(program, id, failure);
        if self.details(id).duty == Duty::Deferred {
            self.task_details_mut(task).deferred -= 1;
            self.gather(id, failure);
        } else {
            self.trace_end(id, failure);
            self.count_work(task, work, failure.is_some());
            self.waste_tokens(task, failure.map_or(0, |_| self.details(id).tokens));
        }
        self.release_task(task);
        self.free(id);
    }
}
