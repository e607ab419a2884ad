//! What a connection has sent, and where the bits went.

use std::time::Duration;

use super::sender::Sender;
use crate::{entropy::Cost, link::Link, messages::SectionSet, world::World};

/// Everything that one end has sent on one connection.
///
/// `bytes` is the length of the real packets. The shares in bits come from the entropy model, and
/// add up to it: `header_bits` is what the others leave.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Traffic {
    /// Packets of every kind.
    pub packets: u64,
    /// The bytes in them.
    pub bytes: u64,
    /// Packets with content that the other end took in.
    pub packets_received: u64,
    /// Packets with content that did not arrive, came too late, or were refused.
    pub packets_lost: u64,
    /// From sending a packet to reading its acknowledgement, as a running mean.
    pub round_trip: Option<Duration>,
    /// The times that the two ends' histories differed, and replication started again. Only a bug,
    /// or a transport that delivers damaged packets, makes this more than zero.
    pub restarts: u64,
    /// The ticks in which something had to wait for want of room.
    pub saturated_ticks: u64,
    /// The actors that have now been waiting for room for more than a second.
    pub starved_actors: usize,
    /// The client's RPCs that were dropped because it did not own their actor when they came.
    pub rejected_rpcs: u64,
    /// The reliable RPCs that were dropped because their actor went before the client could get
    /// it back.
    pub undeliverable_rpcs: u64,
    /// Each type of RPC that was sent.
    pub rpcs: Vec<RpcTraffic>,
    /// All RPCs, with their framing and what was sent again.
    pub rpc_bits: f64,
    /// Strings and lists that were too large for their actor's update.
    pub large_value_bits: f64,
    /// Each registered section.
    pub sections: Vec<SectionTraffic>,
    /// Actor states sent.
    pub updates: u64,
    /// The mean time from one tick whose states arrived to the next, once any has. Ticks with nothing to
    /// send do not count, so it is one tick, or the send rate's interval, unless packets are lost.
    pub mean_update_gap: Option<Duration>,
    /// The longest such time. It shows the price of [optimistic](crate::Baselines::Optimistic) baselines.
    pub longest_update_gap: Option<Duration>,
    /// The values of each field of each type that was sent.
    pub fields: Vec<FieldTraffic>,
    /// The same bits by [detail level](crate::ActorConfig::full_detail_distance), up to the coarsest that
    /// was sent. At index `n`, steps are 2 to the power of `n` times the fields' own.
    pub detail_level_bits: Vec<f64>,
    /// Saying which actors a packet is about, spawns and despawns included.
    pub addressing_bits: f64,
    /// Updates that were larger than the room for them, and went in fragments.
    pub fragment_bits: f64,
    /// The handshake, requests and the goodbye.
    pub control_bits: f64,
    /// Headers, probes, and the rounding of packets to whole bytes.
    pub header_bits: f64,
}

/// What one field has cost.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldTraffic {
    /// The type's name on the wire.
    pub type_name: String,
    /// The field's name on the wire.
    pub field: String,
    /// The bits of its values.
    pub bits: f64,
}

/// What one type of RPC has cost.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RpcTraffic {
    /// The type's name on the wire.
    pub name: String,
    /// How many were sent.
    pub calls: u64,
    /// Their bytes, each counted once.
    pub bytes: u64,
}

/// What one registered [`Section`](crate::Section) has cost.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SectionTraffic {
    /// The section's name.
    pub name: String,
    /// The bits that it wrote.
    pub bits: f64,
}

impl Traffic {
    /// The share of packets with content that were lost, from 0 to 1.
    pub fn loss(&self) -> f64 {
        self.packets_lost as f64 / (self.packets_lost + self.packets_received).max(1) as f64
    }

    pub(crate) fn new(
        world: &World,
        link: &Link,
        control: Cost,
        sender: &Sender,

        sections: &SectionSet,
    ) -> Self {
        let protocol = &world.protocol;
        let stats = &sender.state.stats;
        let messages = &sender.outbox.stats;
        let sent_types = protocol
            .schemas()
            .iter()
            .enumerate()
            .filter_map(|(kind, schema)| Some((schema, stats.costs_of(kind, schema)?)));
        let fields: Vec<_> = sent_types
            .flat_map(|(schema, lanes)| {
                schema.fields().iter().map(|field| FieldTraffic {
                    type_name: schema.name().into(),
                    field: field.name().into(),
                    bits: lanes[field.lanes.clone()]
                        .iter()
                        .chain(&lanes[schema.lane_count()..][field.parts.clone()])
                        .copied()
                        .sum::<Cost>()
                        .as_bits(),
                })
            })
            .collect();
        let named = fields.iter().map(|field| field.bits).sum::<f64>()
            + (stats.addressing
                + stats.fragments
                + control
                + sections.spent().sum()
                + messages.rpc_cost
                + messages.large_value_cost)
                .as_bits();
        let sent_rpcs =
            protocol.rpcs().iter().zip(&messages.rpcs).filter(|(_, (calls, _))| *calls > 0);
        let (counts, gaps) = (link.counts, Some(stats.gaps).filter(|gaps| gaps.count > 0));
        let level_count =
            stats.levels.iter().rposition(|&cost| cost > Cost::ZERO).map_or(0, |last| last + 1);
        let held_back = protocol.duration_of(link.send_interval() - 1);
        Self {
            packets: counts.packets,
            bytes: counts.bytes,
            packets_received: counts.received,
            packets_lost: counts.lost,
            round_trip: link.round_trip(),
            restarts: counts.restarts,
            saturated_ticks: sender.saturated_ticks,
            starved_actors: sender.starved_actors(world),
            rejected_rpcs: 0,
            undeliverable_rpcs: messages.undeliverable,
            rpcs: sent_rpcs
                .map(|(rpc, &(calls, bytes))| RpcTraffic { name: rpc.name.clone(), calls, bytes })
                .collect(),
            rpc_bits: messages.rpc_cost.as_bits(),
            large_value_bits: messages.large_value_cost.as_bits(),
            sections: protocol
                .sections()
                .iter()
                .zip(sections.spent())
                .map(|(kind, cost)| SectionTraffic {
                    name: kind.name.clone(),
                    bits: cost.as_bits(),
                })
                .collect(),
            updates: stats.updates,
            mean_update_gap: gaps.map(|gaps| {
                protocol.duration_of(gaps.total).div_f64(gaps.count as f64) + held_back
            }),
            longest_update_gap: gaps.map(|gaps| protocol.duration_of(gaps.longest) + held_back),
            fields,
            detail_level_bits: stats.levels[..level_count]
                .iter()
                .map(|cost| cost.as_bits())
                .collect(),
            addressing_bits: stats.addressing.as_bits(),
            fragment_bits: stats.fragments.as_bits(),
            control_bits: control.as_bits(),
            header_bits: counts.bytes as f64 * 8.0 - named,
        }
    }
}
