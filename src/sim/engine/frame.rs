//! The one record type for a task, a request or a branch.

use super::{Engine, gate::GateId, limits::Charge, pools::Permits, task::TaskId, trace::Mark};
use crate::kernel::{FOREVER, Id, Key, Nanos, Ticket};
use crate::metrics::SIZE_SCALE;
use crate::model::Reason;
use crate::sim::plan::{Address, FAIL};

pub type FrameId = Id<Frame>;

/// The replica of a frame that runs at a client.
pub const NO_REPLICA: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Task,
    Request,
    /// Part of its parent's steps: a branch, an iteration, a rung or a layer of a call.
    Branch,
    /// Steps that nobody waits for.
    Detached,
}

/// What a frame is waiting for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Running,
    /// Its turn, in one of the engine's three lists: to run, to send an attempt, or to hear a reply.
    Ready,
    Sending,
    Hearing,
    /// Its children, or a reply.
    Waiting,
    Working,
    Paused,
    BackingOff,
    /// A worker.
    Queued,
    /// A credit, a permit, a pacer or a consumer.
    Held,
    /// The end of a fault: on its way to the door, or with a worker.
    Parked,
    Hung,
    /// Its reader.
    Stalled,
    /// It has ended, but is still in one of the lists.
    Gone,
}

/// How something failed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(4))]
pub struct Failure {
    /// What really went wrong, however far down. Metrics use this.
    pub cause: Reason,
    /// What the caller is told. Policies use this.
    pub heard: Reason,
    /// A refusal by policy, which no layer retries.
    pub is_final: bool,
}

impl Failure {
    pub fn transient(reason: Reason) -> Self {
        Self { cause: reason, heard: reason, is_final: false }
    }

    pub fn by_policy(reason: Reason) -> Self {
        Self { is_final: true, ..Self::transient(reason) }
    }
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub key: Key,
    /// When it started; for a request, when it reached the door.
    pub since: Nanos,
    /// The work done for it so far, which is wasted unless its result is used.
    pub work: Nanos,
    /// The one event it waits for.
    pub timer: Ticket,
    pub at: Address,
    pub task: TaskId,
    pub replica: u32,

    /// None once its caller has stopped waiting.
    pub parent: Option<FrameId>,
    /// Its newest child, which leads to the others.
    pub child: Option<FrameId>,
    pub older_sibling: Option<FrameId>,
    pub newer_sibling: Option<FrameId>,
    /// Its neighbours in the line it waits in.
    pub ahead: Option<FrameId>,
    pub behind: Option<FrameId>,

    /// How far it is through its op: attempts failed, branches started, the rung in use, chunks or limits to go.
    pub progress: u32,
    /// For a fan, the branches yet to start and those running. For work on a clock, `open` is its slot there.
    pub unstarted: u32,
    pub open: u32,

    pub role: Role,
    pub state: State,
    /// What it is about to hear, or to end with.
    pub failure: Option<Failure>,
    pub is_listed: bool,
    /// Whether it runs beside siblings, and so hears an instant reply only once they have been sent.
    pub is_in_fanout: bool,
    /// Whether it is part of a retry or a hedge, so that its attempts are not new calls.
    pub is_repeat: bool,
    pub is_in_budget: bool,
    pub is_admitted: bool,
    pub has_worker: bool,
}

impl Default for Frame {
    fn default() -> Self {
        Self::new(Role::Task, Key::default(), FAIL, TaskId::UNUSED, 0)
    }
}

impl Frame {
    #[inline(always)]
    pub fn new(role: Role, key: Key, at: Address, task: TaskId, now: Nanos) -> Self {
        Self {
            key,
            since: now,
            work: 0,
            timer: Ticket::default(),
            at,
            task,
            replica: NO_REPLICA,
            parent: None,
            child: None,
            older_sibling: None,
            newer_sibling: None,
            ahead: None,
            behind: None,
            progress: 0,
            unstarted: 0,
            open: 0,
            role,
            state: State::Running,
            failure: None,
            is_listed: false,
            is_in_fanout: false,
            is_repeat: false,
            is_in_budget: false,
            is_admitted: false,
            has_worker: false,
        }
    }
}

/// The size of a request.
#[derive(Clone, Copy, Debug)]
pub struct Payload {
    pub input: u32,
    pub cached: u32,
    pub output: u32,
    /// In the thousandths of [`SIZE_SCALE`].
    pub size: u64,
}

impl Payload {
    /// Its size is its tokens, or 1 if it has none.
    pub fn of_tokens(input: u32, cached: u32, output: u32) -> Self {
        Self { input, cached, output, size: (u64::from(input) + u64::from(output)).max(1) * SIZE_SCALE as u64 }
    }
}

/// What a frame passes on to its children.
#[derive(Clone, Copy, Debug)]
pub struct Inheritance {
    pub payload: Payload,
    /// The same for each retry of the same piece of work, unlike the key.
    pub identity: Key,
    /// The deadline handed down to it, or [`FOREVER`].
    pub deadline: Nanos,
    pub depth: u32,
    /// The tokens of the conversation so far.
    pub context: u32,
    /// The fan whose next hedge is timed from when this frame's attempt is sent.
    pub hedge: Option<FrameId>,
}

impl Default for Inheritance {
    fn default() -> Self {
        Self {
            payload: Payload::of_tokens(0, 0, 0),
            identity: Key::default(),
            deadline: FOREVER,
            depth: 0,
            context: 0,
            hedge: None,
        }
    }
}

/// Something that a frame must settle however it ends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Duty {
    #[default]
    None,
    Permits(Id<Permits>),
    /// To tell the [`Guard`](crate::sim::plan::Guard) at this address the outcome.
    Guard(Address),
    /// To report to its task, which has been deferred.
    Deferred,
}

/// A credit: the gate it came through, and the replica that granted it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Credit {
    pub gate: GateId,
    pub replica: u32,
}

/// The rest of a frame, which most models never need.
#[derive(Clone, Copy, Debug, Default)]
pub struct Details {
    pub inherited: Inheritance,
    pub duty: Duty,
    /// The op that sent this request.
    pub origin: Address,
    /// The credit that it came with, and one that it has been granted for an attempt of its own.
    pub credit: Option<Credit>,
    pub unspent_credit: Option<Credit>,
    /// When it got its worker.
    pub started_at: Nanos,
    /// The last of the charges on it, which leads to the others.
    pub charge: Option<Id<Charge>>,
    pub deadline_timer: Ticket,
    pub owes_deadline_timer: bool,
    pub is_degraded: bool,

    /// The gate it waits at.
    pub gate: Option<GateId>,
    /// When it began to wait there, passed its guard, or started its fan.
    pub marked_at: Nanos,
    /// The Retry-After that came with its last failure.
    pub advice: Nanos,
    pub previous_wait: Nanos,
    pub retry_cost: f64,
    /// Whether the retry budget that its call entered is shared. An operator may have changed that since.
    pub shares_budget: bool,
    pub branches_failed: u32,
    pub next_branch_at: Nanos,

    /// How far its result falls short of full quality.
    pub quality_lost: f64,
    /// The tokens spent for it so far, which are wasted unless its result is used.
    pub tokens: u64,
    /// The tokens it has added to the conversation, and the size of its answer.
    pub grown: u32,
    pub answer: u32,
    /// The output tokens it has generated itself.
    pub generated: u32,
    pub chunks_read: u32,
    pub mark: Option<Mark>,
}

impl<const DETAILED: bool> Engine<DETAILED> {
    /// Makes a frame that runs for another, which waits for it.
    #[inline(always)]
    pub(super) fn spawn(&mut self, parent_id: FrameId, role: Role, key: Key, at: Address) -> FrameId {
        let (now, id) = (self.now(), self.frames.claim());
        let parent = &mut self.frames[parent_id];
        // A caller has one request at a time.
        let older_sibling = parent.child.replace(id).filter(|_| role == Role::Branch);
        parent.state = State::Waiting;
        let mut frame = Frame { parent: Some(parent_id), older_sibling, ..Frame::new(role, key, at, parent.task, now) };
        if role == Role::Branch {
            (frame.replica, frame.is_in_fanout, frame.is_repeat) =
                (parent.replica, parent.is_in_fanout, parent.is_repeat);
        }
        self.frames[id] = frame;
        if let Some(sibling) = older_sibling {
            self.frames[sibling].newer_sibling = Some(id);
        }
        if DETAILED {
            self.trace(parent_id);
            self.inherit_details(parent_id, id);
        }
        id
    }

    #[inline(always)]
    pub(super) fn inherit_details(&mut self, parent: FrameId, id: FrameId) {
        let &Details { inherited, mark, .. } = self.details(parent);
        self.reset_details(id, inherited).mark = mark.map(Mark::inherited);
    }

    #[inline(always)]
    pub(super) fn reset_details(&mut self, id: FrameId, inherited: Inheritance) -> &mut Details {
        if self.details.len() <= id.index() {
            std::hint::cold_path();
            self.details.resize_with(id.index() + 1, Details::default);
        }
        let details = self.details_mut(id);
        *details = Details { inherited, ..Details::default() };
        details
    }

    #[inline(always)]
    pub(super) fn details(&self, id: FrameId) -> &Details {
        &self.details[id.index()]
    }

    #[inline(always)]
    pub(super) fn details_if_kept(&self, id: FrameId) -> Option<&Details> {
        DETAILED.then(|| self.details(id))
    }

    #[inline(always)]
    pub(super) fn details_mut(&mut self, id: FrameId) -> &mut Details {
        &mut self.details[id.index()]
    }

    /// Takes a frame from its parent's children, leaves the parent some of its work, and returns the parent.
    #[inline(always)]
    pub(super) fn unlink(&mut self, id: FrameId, work: Nanos) -> Option<FrameId> {
        let frame = &mut self.frames[id];
        let (parent, older, newer) = (frame.parent.take()?, frame.older_sibling, frame.newer_sibling);
        let record = &mut self.frames[parent];
        record.work = record.work.saturating_add(work);
        match newer {
            Some(newer) => self.frames[newer].older_sibling = older,
            None => record.child = older,
        }
        if let Some(older) = older {
            self.frames[older].newer_sibling = newer;
        }
        Some(parent)
    }

    #[inline(always)]
    pub(super) fn free(&mut self, id: FrameId) {
        let frame = &mut self.frames[id];
        frame.state = State::Gone;
        if !frame.is_listed {
            self.frames.remove(id);
        }
    }

    /// Leaves a frame waiting.
    #[inline(always)]
    pub(super) fn block(&mut self, id: FrameId, state: State) {
        self.frames[id].state = state;
        self.trace(id);
    }

    /// Notes a change of a frame's state, if it is traced.
    #[inline(always)]
    pub(super) fn trace(&mut self, id: FrameId) {
        if DETAILED && self.tracer.is_some() {
            self.trace_state(id);
        }
    }

    /// Takes up a frame whose timer has fired.
    #[inline(always)]
    pub(super) fn wake(&mut self, id: FrameId) -> FrameId {
        let frame = &mut self.frames[id];
        (frame.timer, frame.state) = (Ticket::default(), State::Running);
        self.trace(id);
        id
    }

    /// Puts a frame in a state that waits in one of the engine's lists, and returns whether to add it to that list.
    #[inline(always)]
    pub(super) fn enlist(&mut self, id: FrameId, state: State) -> bool {
        let frame = &mut self.frames[id];
        frame.state = state;
        let was_listed = std::mem::replace(&mut frame.is_listed, true);
        self.trace(id);
        !was_listed
    }

    /// Has a frame run once the one in hand must wait.
    #[inline(always)]
    pub(super) fn run_later(&mut self, next: Option<FrameId>) {
        if let Some(id) = next
            && self.enlist(id, State::Ready)
        {
            self.ready.push_back(id);
        }
    }

    /// Sends a frame to its end with a failure, and returns it.
    #[inline(always)]
    pub(super) fn fail(&mut self, id: FrameId, failure: Failure) -> Option<FrameId> {
        let frame = &mut self.frames[id];
        (frame.at, frame.failure) = (FAIL, Some(failure));
        Some(id)
    }

    /// Moves a frame to another op, and returns it.
    #[inline(always)]
    pub(super) fn go_to(&mut self, id: FrameId, address: Address) -> Option<FrameId> {
        self.frames[id].at = address;
        Some(id)
    }

    /// Moves a frame to the op after its present one, and returns it.
    #[inline(always)]
    pub(super) fn go_on(&mut self, id: FrameId) -> Option<FrameId> {
        self.frames[id].at += 1;
        Some(id)
    }
}
