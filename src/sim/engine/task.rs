//! Tasks: what all the frames of one share, and how one starts.

use super::{
    Engine, Event, Next,
    details::{Inheritance, Payload},
    frame::{Frame, FrameId, Role},
    outcome::Yield,
};
use crate::kernel::{FOREVER, Id, Key, Nanos, Phase, Salt, Ticket};
use crate::model::metric::{Counter, Level};
use crate::sim::plan::{ClientPlan, Program};
use rand::RngExt;
use rustc_hash::FxHashSet;

pub type TaskId = Id<Task>;

const TENANT: Salt = Salt::named("tenant");
const INSTANCE: Salt = Salt::named("instance");
pub const RESUBMIT: Salt = Salt::named("resubmit");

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
    pub timers: [Ticket; 2],
    pub branches_granted: u32,
    pub retries: u32,
    pub tokens: u64,
    pub cost: f64,
    pub effects: FxHashSet<Key>,
    /// The deferred parts that have not ended, and what those that have, and the root, came to.
    pub deferred: u32,
    pub is_deferred: bool,
    pub result: Yield,
}

impl TaskDetails {
    pub fn has_timer(&self) -> bool {
        self.timers.iter().any(|timer| timer.is_set())
    }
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
}
