//! The result: for a person, as JSON, or as the headlines of the report.

use std::{fmt, iter::once, path::is_separator};

use serde::Serialize;
use tickwire::Budget;

use super::{
    naive::NaiveSizes,
    options::{Options, Owner},
    play::Measurement,
    trace_schema::TYPE_NAME,
};
use crate::{
    baselines::{Baselines, UpdateGaps},
    detail,
    numbers::{budget_in_words, kbit_per_second, link_in_words, send_rate_in_words, significant},
    report::{self, Fact, Overview},
    table,
    trace::Trace,
};

#[derive(Serialize)]
pub struct Summary {
    source: String,
    ticks: u64,
    tick_rate: f64,
    send_rate: Option<f64>,
    viewer: Option<[f64; 3]>,
    full_detail: Option<f64>,
    entities: usize,
    rows: u64,
    rtt_ms: f64,
    jitter_ms: f64,
    loss_percent: f64,
    budget: Option<usize>,
    #[serde(skip)]
    budget_in_words: String,
    /// Only a server counts these.
    saturated_ticks: Option<u64>,
    baselines: Baselines,
    owner: Owner,
    packets: u64,
    payload_bytes: u64,
    payload_bytes_per_tick: f64,
    wire_bytes_per_tick: f64,
    max_tick_bytes: usize,
    payload_kbit_per_second: f64,
    wire_kbit_per_second: f64,
    handshake_bytes: u64,
    acknowledgement_bytes_per_tick: f64,
    upstream_wire_bytes_per_tick: f64,
    shares: Vec<Share>,
    detail_level_bytes_per_tick: Vec<f64>,
    states_checked: u64,
    mean_position_error: Option<f64>,
    p99_position_error: Option<f64>,
    max_position_error: Option<f64>,
    rows_before_spawn: u64,
    mean_back_time_ms: f64,
    extrapolated_share: f64,
    #[serde(flatten)]
    gaps: UpdateGaps,
    raw_float_bytes_per_tick: f64,
    bit_packed_bytes_per_tick: f64,
}

#[derive(Serialize)]
struct Share {
    name: String,
    is_field: bool,
    bytes_per_tick: f64,
}

impl Summary {
    pub fn new(
        source: String,
        trace: &Trace,
        options: &Options,
        measurement: &Measurement,
        naive: NaiveSizes,
    ) -> Self {
        let Measurement { handshake, total, accuracy, .. } = measurement;
        let per_tick = |bytes: u64| bytes as f64 / trace.tick_count() as f64;
        let kbit = |bytes: u64| kbit_per_second(per_tick(bytes), options.tick_rate);
        let (payload, packets) = (total.bytes - handshake.bytes, total.packets - handshake.packets);
        let [wire, wire_back] = measurement.wire_bytes;

        let share = |name: &str, is_field, bits: f64| Share {
            name: name.into(),
            is_field,
            bytes_per_tick: per_tick(1) * bits / 8.0,
        };
        let fields = total.fields.iter().map(|field| share(&field.field, true, field.bits));
        let overheads = [
            share("which actors", false, total.addressing_bits),
            share("fragments", false, total.fragment_bits),
            share("headers", false, total.header_bits - handshake.header_bits),
        ];
        let errors = &accuracy.errors;
        Self {
            source,
            ticks: trace.tick_count(),
            tick_rate: options.tick_rate,
            send_rate: options.send_rate,
            viewer: options.viewer,
            full_detail: options.full_detail,
            entities: trace.entities().len(),
            rows: errors.len() as u64 + accuracy.unknown_rows,
            rtt_ms: options.rtt,
            jitter_ms: options.jitter,
            loss_percent: options.loss,
            budget: options.bytes_per_tick(),
            budget_in_words: budget_in_words(options.budget.unwrap_or(Budget::DEFAULT)),
            saturated_ticks: (options.owner == Owner::Server)
                .then(|| total.saturated_ticks - handshake.saturated_ticks),
            baselines: options.baselines,
            owner: options.owner,
            packets,
            payload_bytes: payload,
            payload_bytes_per_tick: per_tick(payload),
            wire_bytes_per_tick: per_tick(wire),
            max_tick_bytes: measurement.max_tick_bytes,
            payload_kbit_per_second: kbit(payload),
            wire_kbit_per_second: kbit(wire),
            handshake_bytes: handshake.bytes,
            acknowledgement_bytes_per_tick: per_tick(measurement.ack_bytes),
            upstream_wire_bytes_per_tick: per_tick(wire_back),
            shares: fields
                .chain(overheads.into_iter().filter(|share| share.bytes_per_tick > 0.0))
                .collect(),
            detail_level_bytes_per_tick: total
                .detail_level_bits
                .iter()
                .map(|bits| per_tick(1) * bits / 8.0)
                .collect(),
            states_checked: accuracy.states,
            mean_position_error: errors
                .last()
                .map(|_| errors.iter().sum::<f64>() / errors.len() as f64),
            p99_position_error: errors
                .last()
                .map(|_| errors[(errors.len() * 99).div_ceil(100) - 1]),
            max_position_error: errors.last().copied(),
            rows_before_spawn: accuracy.unknown_rows,
            mean_back_time_ms: measurement.render_stats.mean_back_time_ms(),
            extrapolated_share: measurement.render_stats.extrapolated_share(),
            gaps: UpdateGaps::default().with(total),
            raw_float_bytes_per_tick: per_tick(naive.raw_floats),
            bit_packed_bytes_per_tick: per_tick(naive.bit_packed),
        }
    }

    pub fn overview(&self) -> Overview {
        let fact =
            |name: &str, value: String, detail: String| Fact { name: name.into(), value, detail };
        let rate = |name, bytes: f64| {
            let kbit = kbit_per_second(bytes, self.tick_rate);
            fact(name, format!("{bytes:.1}"), format!("bytes a tick\n{kbit:.1} kbit/s"))
        };
        let mut facts = vec![
            rate("Payload", self.payload_bytes_per_tick),
            rate("On the wire", self.wire_bytes_per_tick),
            fact("Largest tick", self.max_tick_bytes.to_string(), "bytes of payload".into()),
        ];
        facts.extend(self.mean_position_error.zip(self.p99_position_error).map(|(mean, p99)| {
            fact(
                "Mean error",
                significant(mean),
                format!("trace units\n99% within {}", significant(p99)),
            )
        }));
        facts.push(fact(
            "Back time",
            format!("{:.0}", self.mean_back_time_ms),
            format!("ms\n{:.2}% extrapolated", 100.0 * self.extrapolated_share),
        ));
        facts.push(rate("Plain bit-packing", self.bit_packed_bytes_per_tick));
        facts.push(rate("Raw floats", self.raw_float_bytes_per_tick));
        let share = |share: &Share| report::Share {
            group: if share.is_field { TYPE_NAME } else { "Overhead" }.into(),
            name: share.name.clone(),
            bytes_per_tick: share.bytes_per_tick,
        };
        Overview {
            // The page gets passed around, and has no use for the folder.
            title: self.source.rsplit(is_separator).next().unwrap_or_default().into(),
            description: self.conditions().join("; "),
            facts,
            shares: self.shares.iter().map(share).collect(),
            detail_levels: detail::named_levels(&self.detail_level_bytes_per_tick),
        }
    }

    /// A line on the trace, and one on the link.
    fn conditions(&self) -> [String; 2] {
        let Self { ticks, tick_rate, entities, rows, rtt_ms, jitter_ms, loss_percent, .. } = self;
        let link =
            [link_in_words(*rtt_ms, *jitter_ms, *loss_percent), self.budget_in_words.clone()];
        [
            format!(
                "{ticks} ticks at {tick_rate} Hz, {entities} entities, {rows} rows{}",
                if self.owner == Owner::Client { ", sent by a client" } else { "" }
            ),
            Vec::from_iter(
                link.into_iter()
                    .chain(self.send_rate.map(send_rate_in_words))
                    .chain(self.full_detail.map(detail::in_words))
                    .chain(self.baselines.in_words()),
            )
            .join(", "),
        ]
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n{}", self.source, self.conditions().join("\n"))?;

        let rates = [
            ("tickwire", self.payload_bytes_per_tick),
            ("  with encryption and UDP/IP", self.wire_bytes_per_tick),
            ("acknowledgements, coming back", self.acknowledgement_bytes_per_tick),
            ("  with encryption and UDP/IP", self.upstream_wire_bytes_per_tick),
            ("plain bit-packing, no header", self.bit_packed_bytes_per_tick),
            ("raw floats, no header", self.raw_float_bytes_per_tick),
        ];
        write!(f, "\n{}", table::rates("", self.tick_rate, &rates))?;
        writeln!(
            f,
            "The largest tick took {} bytes. The handshake, not counted, took {}.",
            self.max_tick_bytes, self.handshake_bytes
        )?;

        if let Some(ticks @ 1..) = self.saturated_ticks {
            writeln!(
                f,
                "The budget held back updates in {ticks} ticks. `--budget unlimited` lifts it."
            )?;
        }

        let header = ["where the bytes go", "bytes/tick", "share"].map(String::from);
        let shares = self.shares.iter().map(|Share { name, is_field, bytes_per_tick }| {
            [
                if *is_field { name.clone() } else { format!("({name})") },
                format!("{bytes_per_tick:.2}"),
                format!("{:.1}%", 100.0 * bytes_per_tick / self.payload_bytes_per_tick),
            ]
        });
        writeln!(f, "\n{}", table::render(0, 1..3, once(header).chain(shares)))?;
        f.write_str(&detail::table(&self.detail_level_bytes_per_tick))?;
        if let (Some(mean), Some(p99), Some(max)) =
            (self.mean_position_error, self.p99_position_error, self.max_position_error)
        {
            let [mean, p99, max] = [mean, p99, max].map(significant);
            writeln!(
                f,
                "Position error, in the trace's units: mean {mean}, 99th percentile {p99}, largest {max}."
            )?;
        }
        writeln!(
            f,
            "Drawn {:.0} ms behind the link's latency, with {:.2}% of the motion extrapolated.",
            self.mean_back_time_ms,
            100.0 * self.extrapolated_share
        )?;
        writeln!(f, "{}", self.gaps)?;
        let receiver = if self.owner == Owner::Server { "client" } else { "server" };
        if self.rows_before_spawn > 0 {
            writeln!(
                f,
                "{} rows have no error taken, because the {receiver} did not have their entity yet.",
                self.rows_before_spawn
            )?;
        }
        write!(
            f,
            "All {} states that the {receiver} decoded match the trace, within their precision.",
            self.states_checked
        )
    }
}
