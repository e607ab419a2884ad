//! Receives the states that one client sends of the objects that it writes.

use foldhash::HashMap;
use tickwire_codec::NetId;

use super::{client_table::ClientTable, event::ServerEvent};
use crate::{
    base::{ClientId, Moment, PacketError, Tick, TickOffset, require},
    delta::{Action, RowLayouts, StateReceiver},
    entropy::RangeDecoder,
    link::{Header, Sections},
    timeline::OwnerClock,
    world::{ClientWrite, World},
};

/// What the client last sent of an object, beside its row. Times are on the client's clock.
#[derive(Clone, Copy, Default)]
struct LastWrite {
    epoch: u32,
    teleported: Option<Tick>,
    /// When the state was true.
    moment: Moment,
    /// False once the object is known to have stopped.
    is_moving: bool,
}

/// The server's end of a client's uplink.
pub(super) struct UplinkReceiver {
    pub state: StateReceiver,
    /// Whether states have come since the connection last considered an early ack.
    pub has_new_states: bool,
    /// Translates moments from the client's clock to the server's.
    clock: OwnerClock,
    last_writes: HashMap<NetId, LastWrite>,
    /// The objects that are not known to have stopped.
    moving: Vec<NetId>,
    /// The last of the client's ticks at which it is known to have sent every change.
    complete_tick: Moment,
}

impl UplinkReceiver {
    pub fn new(layouts: &RowLayouts) -> Self {
        Self {
            state: StateReceiver::new(layouts),
            has_new_states: false,
            clock: OwnerClock::default(),
            last_writes: HashMap::default(),
            moving: Vec::new(),
            complete_tick: Moment::default(),
        }
    }

    /// Decodes a packet's states without applying them. `grants` is how many objects the client was
    /// ever allowed to write, which bounds the memory that it can fill.
    pub fn stage(
        &mut self,
        header: &Header,
        grants: usize,
        decoder: &mut RangeDecoder,
    ) -> Result<(), PacketError> {
        const TOO_MANY: &str = "has states of more objects than this client was given";
        require(grants > 0 && self.state.slot_count() <= grants, TOO_MANY)?;
        self.state.stage(header, decoder)?;
        require(self.state.staged().len() <= grants, TOO_MANY)
    }

    /// Applies a packet that has proved valid. `client` is nothing once it has left. `unbroken`
    /// says that none of its packets is missing.
    pub fn commit(
        &mut self,
        header: &Header,
        unbroken: bool,
        client: Option<ClientId>,
        world: &mut World,
        clients: &mut ClientTable,
    ) {
        self.has_new_states |= header.sections.has(Sections::STATE);
        if self.state.is_restarting() {
            self.last_writes.clear();
        }
        if let Some((client, tick)) = client.zip(header.tick) {
            if header.was_idle && unbroken {
                self.stop_unchanged(Moment::from(tick).offset(-1.0), client, world);
            }
            self.apply_states(client, world, clients);
            if header.caught_up && unbroken {
                self.stop_unchanged(tick.into(), client, world);
            }
        }
        self.state.commit();
    }

    /// Gives each staged state a moment on the server's clock, and hands it to the world.
    fn apply_states(&mut self, client: ClientId, world: &mut World, clients: &mut ClientTable) {
        for entry in self.state.staged() {
            let (id, last) = (entry.id, self.last_writes.remove(&entry.id));
            let mut new = match (&entry.action, last) {
                (Action::Open(metadata), _) => LastWrite {
                    epoch: metadata.grant.epoch,
                    teleported: metadata.teleported,
                    ..last.unwrap_or_default()
                },
                (Action::Update, Some(last)) => last,
                (Action::Close(_), Some(last)) => {
                    stop_if_writer(world, client, id, last.epoch);
                    continue;
                }
                _ => continue,
            };
            // A state that has crossed a correction, a handover or a despawn is ignored.
            let Some(index) = world.check_writer(client, id, new.epoch) else {
                self.last_writes.insert(id, LastWrite { is_moving: false, ..new });
                continue;
            };
            new.moment = TickOffset::apply(entry.tick, entry.offset);

            // The delay that the clock adds must cover the time between two states of a moving
            // object. An object with a tolerance is meant to be extrapolated, so it is not waited
            // for.
            let is_awaited = |last: &LastWrite| {
                world.timeline(index).is_some_and(|timeline| {
                    !timeline.schema.has_tolerance() && (last.is_moving || timeline.has_velocity())
                })
            };
            let previous = last.filter(is_awaited).map(|last| last.moment);
            self.clock.observe(new.moment, previous, world.tick, world.protocol.tick_rate());

            // An object that had stopped starts to move at the last complete tick, and not before.
            let complete = self.complete_tick;
            if last.is_some_and(|last| !last.is_moving && last.moment < complete)
                && complete < new.moment
            {
                world.repeat_state(index, self.clock.translate(complete));
            }

            let write = ClientWrite {
                client,
                is_replay: clients.interest(client).is_some_and(|interest| interest.is_replay),
                kind: entry.kind,
                row: self.state.row(entry),
                owner_moment: new.moment,
                nominal: self.clock.translate(new.moment),
                is_teleport: new.teleported > last.unwrap_or_default().teleported,
                is_extrapolated: false,
            };
            let outcome = world.apply_client_write(index, &write);
            if outcome.has_changed {
                clients.emit(|tick| ServerEvent::Changed { client, id, tick });
            }
            if outcome.is_corrected {
                clients.emit(|tick| ServerEvent::Corrected { client, id, tick });
            }
            if !new.is_moving {
                self.moving.push(id);
            }
            self.last_writes.insert(id, LastWrite { is_moving: true, ..new });
        }
        // A complete tick clears stale ids out of `moving`, but a client may never send one.
        if self.moving.len() > 2 * self.last_writes.len() {
            self.moving.sort_unstable();
            self.moving.dedup();
            self.moving.retain(|id| self.last_writes.contains_key(id));
        }
    }

    /// Stops the objects that have had no state for a whole tick before `complete_tick`. An object
    /// with a newer state may only be waiting for the next step of the client's game.
    fn stop_unchanged(&mut self, complete_tick: Moment, client: ClientId, world: &mut World) {
        self.complete_tick = complete_tick;
        self.moving.retain(|&id| {
            let Some(last) = self.last_writes.get_mut(&id).filter(|last| last.is_moving) else {
                return false;
            };
            last.is_moving = complete_tick.ticks_since(last.moment) < 1.0;
            if !last.is_moving {
                stop_if_writer(world, client, id, last.epoch);
            }
            last.is_moving
        });
    }
}

fn stop_if_writer(world: &mut World, client: ClientId, id: NetId, epoch: u32) {
    if let Some(index) = world.check_writer(client, id, epoch) {
        world.stop(index);
    }
}
