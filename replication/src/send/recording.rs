//! A view of the world as a stream of changes, from the end that has it to whoever records it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use foldhash::HashSet;
use tickwire_codec::NetId;

use crate::{
    base::{ClientId, Tick, limits::MAX_CAPTURE_BACKLOG},
    messages::RpcMessage,
    schema::{Protocol, Row, TypeIndex, size_of_part},
    timeline::Timestamp,
    world::{ActorFlags, CloseReason},
};

/// One thing that happened to a view.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    /// The client has adopted its server's protocol, and the view starts again. It comes before `Joined`.
    Adopted(Protocol),
    /// The view is this client's. It comes before the first tick.
    Joined(ClientId),
    /// What follows was learnt at this tick. What comes before the first is the world at the start.
    Tick(Tick),
    Spawn {
        id: NetId,
        identity: Identity,
        timestamp: Timestamp,
        row: Row,
    },
    State {
        id: NetId,
        timestamp: Timestamp,
        row: Row,
    },
    Flags {
        id: NetId,
        flags: ActorFlags,
        tick: Tick,
    },
    End {
        id: NetId,
        reason: CloseReason,
        tick: Tick,
    },
    Rpc {
        rpc: RpcMessage,
        tick: Tick,
    },
    /// Nothing up to this tick is missing, so that an object without a state for it was at rest.
    Complete(Tick),
}

/// What a view knows of an object beside its states.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Identity {
    pub kind: TypeIndex,
    pub parent: Option<NetId>,
    pub flags: ActorFlags,
}

impl Change {
    /// About how much memory it takes, but for the parts, which rows share.
    pub fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Spawn { row, .. } | Self::State { row, .. } => {
                    8 * (row.lanes.len() + row.parts.len())
                }
                Self::Rpc { rpc, .. } => rpc.payload.len(),
                _ => 0,
            }
    }
}

/// The changes that wait for a recorder.
#[derive(Debug, Default)]
pub(crate) struct Backlog {
    changes: Vec<Change>,
    size: usize,
    /// The addresses of the parts that `size` includes. Rows share the parts that did not change.
    counted: HashSet<usize>,
    has_overflowed: bool,
}

impl Backlog {
    fn push(&mut self, change: Change) {
        self.size += change.size();
        if let Change::Spawn { row, .. } | Change::State { row, .. } = &change {
            let new = row.parts.iter().filter(|part| self.counted.insert(Arc::as_ptr(part).addr()));
            self.size += new.map(|part| size_of_part(part)).sum::<usize>();
        }
        self.changes.push(change);
    }
}

/// The end that changes go into. It closes when its [`ChangeReceiver`] is dropped.
#[derive(Debug, Default)]
pub(crate) struct ChangeSender(Weak<Mutex<Backlog>>);

/// The end that they come out of, which may be on another thread.
#[derive(Debug)]
pub(crate) struct ChangeReceiver(Arc<Mutex<Backlog>>);

impl ChangeSender {
    pub fn open() -> (Self, ChangeReceiver) {
        let backlog = Arc::default();
        (Self(Arc::downgrade(&backlog)), ChangeReceiver(backlog))
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        // Without the feature, this leaves all recording out of the program.
        cfg!(feature = "capture") && self.0.strong_count() > 0
    }

    /// The recorder gets all of them in one go.
    pub fn send(&self, changes: impl IntoIterator<Item = Change>) {
        let Some(backlog) = self.0.upgrade() else { return };
        let mut backlog = lock(&backlog);
        backlog.has_overflowed |= backlog.size > MAX_CAPTURE_BACKLOG;
        if !backlog.has_overflowed {
            changes.into_iter().for_each(|change| backlog.push(change));
        }
    }
}

impl ChangeReceiver {
    /// Exchanges an empty list for what waits. Returns false if changes were lost after those.
    pub fn take(&self, changes: &mut Vec<Change>) -> bool {
        let mut backlog = lock(&self.0);
        std::mem::swap(&mut backlog.changes, changes);
        backlog.size = 0;
        backlog.counted.clear();
        !backlog.has_overflowed
    }
}

/// A list is whole after any panic.
fn lock(backlog: &Mutex<Backlog>) -> MutexGuard<'_, Backlog> {
    backlog.lock().unwrap_or_else(PoisonError::into_inner)
}
