//! The states that one client sends of the objects that it writes.

use foldhash::HashMap;
use tickwire_codec::NetId;

use super::{event::ServerEvent, roster::Roster};
use crate::{
    base::{ClientId, Moment, PacketError, PacketNumber, Tick, TickOffset, require},
    delta::{Action, RowLayouts, StateReceiver},
    entropy::RangeDecoder,
    link::{Header, Sections},
    timeline::OwnerClock,
    world::{World, Writing},
};

/// What the client last said of an object.
#[derive(Clone, Copy, Default)]
struct Report {
    epoch: u32,
    teleported: Option<Tick>,
    /// On the client's clock.
    date: Moment,
    is_moving: bool,
}

pub(super) struct Intake {
    state: StateReceiver,
    relay: OwnerClock,
    reports: HashMap<NetId, Report>,
    /// The objects that are not known to have stopped.
    moving: Vec<NetId>,
    /// The last tick of the client's at which it is known to have sent everything.
    rest: Moment,
    /// Whether states have come since this was last asked.
    has_news: bool,
}

impl Intake {
    pub fn new(layouts: &RowLayouts) -> Self {
        let (relay, reports, moving, rest) = Default::default();
        Self { state: StateReceiver::new(layouts), relay, reports, moving, rest, has_news: false }
    }

    pub fn begin(&mut self, confirmed: PacketNumber, restarts: bool) -> u64 {
        self.state.begin(confirmed, restarts)
    }

    /// `grants` is how many objects the client was ever allowed to write. That bounds what it can make
    /// the server keep.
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

    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    pub fn abort(&mut self) {
        self.state.abort();
    }

    /// `client` is nothing once it has left. `unbroken` says that none of its packets is missing.
    pub fn commit(
        &mut self,
        header: &Header,
        unbroken: bool,
        client: Option<ClientId>,
        world: &mut World,
        roster: &mut Roster,
    ) {
        self.has_news |= header.sections.has(Sections::STATE);
        if self.state.is_restarting() {
            self.reports.clear();
        }
        if let Some((client, tick)) = client.zip(header.tick) {
            if header.was_idle && unbroken {
                self.stop_unchanged(Moment::from(tick).offset(-1.0), client, world);
            }
            self.take_states(client, world, roster);
            if header.caught_up && unbroken {
                self.stop_unchanged(tick.into(), client, world);
            }
        }
        self.state.commit();
    }

    fn take_states(&mut self, client: ClientId, world: &mut World, roster: &mut Roster) {
        for entry in self.state.staged() {
            let last = self.reports.remove(&entry.id);
            let mut report = match (&entry.action, last) {
                (Action::Open(metadata), _) => Report {
                    epoch: metadata.grant.epoch,
                    teleported: metadata.teleported,
                    ..last.unwrap_or_default()
                },
                (Action::Update, Some(last)) => last,
                (Action::Close(_), Some(last)) => {
                    world
                        .written_by(client, entry.id, last.epoch)
                        .into_iter()
                        .for_each(|index| world.stop(index));
                    continue;
                }
                _ => continue,
            };
            // A state may cross a correction, a handover or a despawn. It then counts for nothing.
            let Some(index) = world.written_by(client, entry.id, report.epoch) else {
                self.reports.insert(entry.id, Report { is_moving: false, ..report });
                continue;
            };
            report.date = TickOffset::apply(entry.tick, entry.offset);
            // An object with a tolerance is meant to be extrapolated, and is not waited for.
            let is_awaited = |last: &Report| {
                world.timeline(index).is_some_and(|timeline| {
                    !timeline.schema.has_tolerance() && (last.is_moving || timeline.has_velocity())
                })
            };
            let previous = last.filter(is_awaited).map(|last| last.date);
            self.relay.observe(report.date, previous, world.tick, world.protocol.tick_rate());
            if last.is_some_and(|last| {
                !last.is_moving && last.date < self.rest && self.rest < report.date
            }) {
                world.repeat(index, self.relay.translate(self.rest));
            }

            let is_replay = roster.seats.get(&client).is_some_and(|seat| seat.interest.is_replay);
            let is_teleport = report.teleported > last.unwrap_or_default().teleported;
            let natural = self.relay.translate(report.date);
            let written = world.write(
                index,
                &Writing {
                    client,
                    is_replay,
                    kind: entry.kind,
                    row: self.state.row(entry),
                    owner_moment: report.date,
                    is_teleport,
                    is_extrapolated: false,
                    natural,
                },
            );
            let (id, tick) = (entry.id, roster.tick);
            if written.has_changed {
                roster.events.push_back(ServerEvent::Changed { client, id, tick });
            }
            if written.is_corrected {
                roster.events.push_back(ServerEvent::Corrected { client, id, tick });
            }
            self.moving
                .extend((!std::mem::replace(&mut report.is_moving, true)).then_some(entry.id));
            self.reports.insert(entry.id, report);
        }
        // Only a complete tick would clear these out, and there may be none.
        if self.moving.len() > 2 * self.reports.len() {
            self.moving.sort_unstable();
            self.moving.dedup();
            self.moving.retain(|id| self.reports.contains_key(id));
        }
    }

    /// The client had sent everything up to `rest`. A state less than a tick older may only be
    /// waiting for the next step of its game.
    fn stop_unchanged(&mut self, rest: Moment, client: ClientId, world: &mut World) {
        self.rest = rest;
        self.moving.retain(|&id| {
            let Some(report) = self.reports.get_mut(&id).filter(|report| report.is_moving) else {
                return false;
            };
            report.is_moving = rest.ticks_since(report.date) < 1.0;
            if let Some(index) =
                (!report.is_moving).then(|| world.written_by(client, id, report.epoch)).flatten()
            {
                world.stop(index);
            }
            report.is_moving
        });
    }
}
