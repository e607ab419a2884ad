//! The whole world in every tick, through bitcode. It needs no acknowledgements.

mod format;

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use anyhow::Result;
use zstd::{bulk::Compressor, zstd_safe::CParameter};

use super::coding::{Coding, Numbers};
use crate::{
    bytes::motion::Values,
    cli::measure::trace_schema::TraceSchema,
    ends::{Channel, ClientEnd, Contestant, Outbox, Packet, Replica, ServerEnd, Setup, WireId},
};
use format::{Format, Snapshot};

const ZSTD_LEVEL: i32 = 19;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    None,
    Zstd,
}

#[derive(Clone)]
pub struct Snapshots {
    coding: Coding,
    format: Format,
    compression: Compression,
}

impl Snapshots {
    pub fn new(shape: &TraceSchema, numbers: Numbers, compression: Compression) -> Result<Self> {
        let coding = Coding::new(shape, numbers)?;
        Ok(Self { format: Format::new(numbers, coding.columns), coding, compression })
    }
}

impl Contestant<Values> for Snapshots {
    fn server(&self, setup: Setup) -> Result<Box<dyn ServerEnd<Values>>> {
        let mut compressor = Compressor::new(ZSTD_LEVEL)?;
        compressor.set_parameter(CParameter::ContentSizeFlag(false))?;
        Ok(Box::new(Host {
            scheme: self.clone(),
            clients: setup.clients,
            compressor,
            world: Snapshot { tick: 0, actors: BTreeMap::new() },
            spawned: 0,
        }))
    }

    fn client(&self, _: Setup, _: usize) -> Result<Box<dyn ClientEnd<Values>>> {
        Ok(Box::new(Guest { scheme: self.clone(), actors: BTreeMap::new() }))
    }
}

struct Host {
    scheme: Snapshots,
    clients: usize,
    compressor: Compressor<'static>,
    world: Snapshot,
    spawned: usize,
}

impl ServerEnd<Values> for Host {
    fn spawn(&mut self, state: &Values) -> Result<()> {
        self.spawned += 1;
        self.set(self.spawned - 1, state)
    }

    fn set(&mut self, actor: usize, state: &Values) -> Result<()> {
        self.world.actors.insert(actor as u64, self.scheme.coding.encode(state));
        Ok(())
    }

    fn despawn(&mut self, actor: usize) -> Result<()> {
        self.world.actors.remove(&(actor as u64));
        Ok(())
    }

    fn receive(&mut self, _: Duration, _: &Packet) -> Result<()> {
        Ok(())
    }

    fn tick(&mut self, _: Duration, outbox: &mut Outbox) -> Result<()> {
        self.world.tick = self.world.tick.wrapping_add(1);
        let mut bytes = (self.scheme.format.encode)(&self.world);
        if self.scheme.compression == Compression::Zstd {
            bytes = self.compressor.compress(&bytes)?;
        }
        (0..self.clients).for_each(|client| outbox.send(client, Channel::DATAGRAMS, &bytes));
        Ok(())
    }

    fn has_joined(&self, _: usize) -> bool {
        true
    }

    fn wire_id(&self, _: usize, actor: usize) -> Option<WireId> {
        Some(WireId(actor as u64))
    }
}

struct Guest {
    scheme: Snapshots,
    actors: BTreeMap<u64, Vec<i64>>,
}

impl ClientEnd<Values> for Guest {
    fn frame(&mut self, _: Duration, packets: &[Packet], _: &mut Outbox) -> Result<()> {
        for Packet { bytes, .. } in packets {
            let bytes = match self.scheme.compression {
                Compression::None => bytes,
                Compression::Zstd => &zstd::decode_all(&bytes[..])?,
            };
            self.actors = (self.scheme.format.decode)(bytes)?.actors;
        }
        Ok(())
    }

    fn actors(&self) -> Result<HashMap<WireId, Replica<Values>>> {
        let coding = &self.scheme.coding;
        let copy = |codes| Replica { state: coding.decode(codes), gear: None };
        Ok(self.actors.iter().map(|(&id, codes)| (WireId(id), copy(codes))).collect())
    }
}
