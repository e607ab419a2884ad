//! A contestant whose clients are wrong, to show that the checks notice.

use std::{collections::HashMap, time::Duration};

use anyhow::Result;

use crate::{
    ends::{ClientEnd, Contestant, Outbox, Packet, Replica, ServerEnd, Setup, WireId},
    gameplay::Rpc,
};

#[derive(Clone)]
pub enum Fault<S> {
    /// Changes every copy.
    Skew(fn(&mut S)),
    LacksOne,
    HasOneTooMany,
    LacksGear,
    /// Sends each RPC so many times.
    Sends(fn(Rpc) -> usize),
    GetsNoRpcs,
}

pub struct Faulty<End: ?Sized, S> {
    pub honest: Box<End>,
    pub fault: Fault<S>,
}

impl<S: Clone + 'static> Contestant<S> for Faulty<dyn Contestant<S>, S> {
    fn server(&self, setup: Setup) -> Result<Box<dyn ServerEnd<S>>> {
        self.honest.server(setup)
    }

    fn client(&self, setup: Setup, client: usize) -> Result<Box<dyn ClientEnd<S>>> {
        let honest = self.honest.client(setup, client)?;
        Ok(Box::new(Faulty { honest, fault: self.fault.clone() }))
    }
}

impl<S: Clone> ClientEnd<S> for Faulty<dyn ClientEnd<S>, S> {
    fn frame(&mut self, now: Duration, packets: &[Packet], outbox: &mut Outbox) -> Result<()> {
        self.honest.frame(now, packets, outbox)
    }

    fn actors(&self) -> Result<HashMap<WireId, Replica<S>>> {
        let mut copies = self.honest.actors()?;
        let Some(&first) = copies.keys().min_by_key(|id| id.0) else { return Ok(copies) };
        match self.fault {
            Fault::Skew(skew) => copies.values_mut().for_each(|copy| skew(&mut copy.state)),
            Fault::LacksOne => _ = copies.remove(&first),
            Fault::HasOneTooMany => _ = copies.insert(WireId(u64::MAX), copies[&first].clone()),
            Fault::LacksGear => copies.values_mut().for_each(|copy| copy.gear = None),
            Fault::Sends(_) | Fault::GetsNoRpcs => {}
        }
        Ok(copies)
    }

    fn send(&mut self, rpc: Rpc) -> Result<()> {
        let times = if let Fault::Sends(times) = self.fault { times(rpc) } else { 1 };
        (0..times).try_for_each(|_| self.honest.send(rpc))
    }

    fn poll_rpc(&mut self) -> Option<Rpc> {
        self.honest.poll_rpc().filter(|_| !matches!(self.fault, Fault::GetsNoRpcs))
    }
}
