//! One member and its object, for tests that choose each date and each packet's fate.

use super::{Exposure, Member};
use crate::{
    Moment, Protocol, Tick,
    delta::{Carrier, ChannelKey, Outcome, Receipt},
    link::Fate,
    schedule::Views,
    schema::{Sight, Standing},
    time::Shift,
    transform::{Part, Profile, Settings, Transform2},
    world::{Dating, Object, Space, World},
};

struct Flat;

impl Profile for Flat {
    const NAME: &'static str = "Flat";
    const SYNC: Settings = Settings::new().velocity(Part::OFF).spin(Part::OFF);
}

type Dot = Transform2<Flat>;

pub(super) struct Sent {
    pub date: Moment,
    receipt: Receipt,
    tick: Tick,
    carrier: Carrier,
}

pub(super) struct Trial {
    pub member: Member,
    /// Its tick starts at 10.
    pub exposure: Exposure,
    /// The last tick at which the client knew that it had everything.
    pub rest: Option<Tick>,
    world: World,
    views: Views,
    packets: u16,
}

pub(super) fn at(ticks: f64) -> Moment {
    Moment::default().offset(ticks)
}

pub(super) fn own(date: f64) -> Dating {
    Dating::Own(at(date))
}

pub(super) fn moving(date: f64) -> Dating {
    Dating::Relayed { date: at(date), is_still: false }
}

pub(super) fn still(date: f64) -> Dating {
    Dating::Relayed { date: at(date), is_still: true }
}

/// The least by which two dates differ.
pub(super) const STEP: f64 = 1.0 / Shift::TICK as f64;

impl Trial {
    pub fn new() -> Self {
        let (protocol, tick) = (Protocol::builder().actor::<Dot>().build().unwrap(), Tick::new(10));
        let (mut world, mut views) =
            (World::new(&protocol, Space::default(), tick), Views::default());
        let id = world.spawn(Dot::default(), |config| config).unwrap();
        let place = world.place(id).unwrap();
        let blank = views.blank(world[place].kind, protocol.schema_at(world[place].kind));
        let exposure = Exposure {
            place,
            standing: Standing::default(),
            limit: Sight::Live,
            is_live: true,
            tick,
            is_new: false,
            is_last: false,
            update_rate: None,
        };
        let member = Member::new(id, None, blank, tick);
        Self { member, exposure, rest: None, world, views, packets: 0 }
    }

    /// At tick 12, the client has these two states, of an object that went from 1 to 2.
    pub fn after(datings: [Dating; 2]) -> Self {
        let mut trial = Self::new();
        for (x, dating) in (1..).zip(datings) {
            trial.step(x, dating).deliver();
        }
        trial
    }

    pub fn object(&mut self) -> &mut Object {
        &mut self.world[self.exposure.place]
    }

    /// The next tick, in which the object is at `x`.
    pub fn step(&mut self, x: i64, dating: Dating) -> &mut Self {
        self.exposure.tick = self.exposure.tick + 1;
        (self.object().row.lanes[0], self.object().dating) = (x, dating);
        let object = &self.world[self.exposure.place];
        let schema = self.world.protocol.schema_at(object.kind);
        self.member.follow(object, schema, self.exposure, &mut self.views);
        self
    }

    pub fn send(&mut self) -> Sent {
        self.packets += 1;
        let (tick, carrier) = (self.exposure.tick, Carrier::Packet(self.packets));
        let action = self.member.action(false, false).unwrap();
        let mut entry = self.member.entry(ChannelKey::default(), action, tick);
        self.member.record(&entry, carrier, self.rest, self.world.protocol.schema_at(entry.kind));
        Sent { date: Shift::date(tick, entry.shift), receipt: entry.receipt(), tick, carrier }
    }

    /// Returns whether the member has closed.
    pub fn settle(&mut self, sent: &Sent, fate: Fate) -> bool {
        self.member.settle(&sent.receipt, Outcome { tick: sent.tick, carrier: sent.carrier, fate })
    }

    /// Sends until nothing is due, without loss, and returns the dates.
    pub fn deliver(&mut self) -> Vec<Moment> {
        let mut dates = Vec::new();
        while self.member.is_due() {
            assert!(dates.len() < 10, "it is due for ever");
            let sent = self.send();
            self.settle(&sent, Fate::Received);
            dates.push(sent.date);
        }
        dates
    }

    /// The dates and places of the states that the client goes by, newest first.
    pub fn course(&self) -> Vec<(Moment, i64)> {
        let course = self.member.course();
        let states = course.into_iter().flat_map(|course| [Some(course.newest), course.previous]);
        states.flatten().map(|(date, lanes)| (date, lanes[0])).collect()
    }
}
