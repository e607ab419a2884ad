//! The result in words: for the terminal, and as the headlines of the report.

use std::{fmt, iter::once};

use super::{Share, Summary};
use crate::{
    detail,
    numbers::{budget_in_words, kbit_per_second, send_rate_in_words, significant},
    report::{self, Fact, Overview},
    table,
};

/// A field that costs less of the payload than this is not listed in the terminal.
const LEAST_SHARE: f64 = 0.005;

impl Summary {
    pub fn overview(&self) -> Overview {
        let fact =
            |name: &str, value: String, detail: String| Fact { name: name.into(), value, detail };
        let rate = |name, bytes: f64| {
            let kbit = kbit_per_second(bytes, self.tick_rate);
            fact(name, format!("{bytes:.1}"), format!("bytes a tick\n{kbit:.1} kbit/s"))
        };
        let budget = format!("bytes of payload\nbudget {}", self.budget);
        let mut facts = vec![
            rate("Payload", self.payload_bytes_per_tick),
            rate("On the wire", self.wire_bytes_per_tick),
            fact("Largest tick", self.max_tick_bytes.to_string(), budget),
        ];
        facts.extend(self.bots.as_ref().and_then(|bots| bots.position_error).map(|error| {
            let detail = format!("cm\n99% within {}", significant(error.p99 * 100.0));
            fact("Median error", significant(error.median * 100.0), detail)
        }));
        let detail = format!("in {} moves\n{} pushes", self.moves, self.pushes());
        facts.push(fact("Corrections", self.corrections.to_string(), detail));
        facts.extend(self.server_tick_ms.map(|tick| {
            let held = if self.held_tick_rate { "held" } else { "not held" };
            fact("Server tick", significant(tick.mean), format!("ms\n{} Hz {held}", self.tick_rate))
        }));
        let detail = format!("{} clients\n{} differences", self.clients_compared, self.differences);
        facts.push(fact("Converged", if self.converged { "Yes" } else { "No" }.into(), detail));

        let share = |share: &Share| report::Share {
            group: share.group.clone(),
            name: share.name.clone(),
            bytes_per_tick: share.bytes_per_tick,
        };
        Overview {
            title: "tickwire arena".into(),
            description: format!(
                "{}. The first two charts follow one client.",
                self.conditions().join("; ")
            ),
            facts,
            shares: self.shares.iter().map(share).collect(),
            detail_levels: detail::named_levels(&self.detail_level_bytes_per_tick),
        }
    }

    /// A line on the match, and one on the link.
    fn conditions(&self) -> [String; 2] {
        let Self { players, actors, ticks, tick_rate, .. } = self;
        let plural = if *players == 1 { "" } else { "s" };
        let link = self.bots.iter().map(|bots| bots.link.in_words());
        [
            format!(
                "{players} player{plural}, {actors} other actors, {ticks} ticks at {tick_rate} Hz"
            ),
            Vec::from_iter(
                link.chain([budget_in_words(self.budget.into())])
                    .chain(self.send_rate.map(send_rate_in_words))
                    .chain(self.full_detail.map(detail::in_words))
                    .chain(self.baselines.in_words()),
            )
            .join(", "),
        ]
    }

    /// The times that the server's game moved a player, which no client can foresee.
    fn pushes(&self) -> u64 {
        self.events.knock_backs + self.events.respawns
    }

    fn write_bytes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rates = [
            ("to it", self.payload_bytes_per_tick),
            ("  with encryption and UDP/IP", self.wire_bytes_per_tick),
            ("from it", self.upstream_payload_bytes_per_tick),
            ("  with encryption and UDP/IP", self.upstream_wire_bytes_per_tick),
        ];
        f.write_str(&table::rates("for each client", self.tick_rate, &rates))?;
        let Self { max_tick_bytes, budget, .. } = self;
        writeln!(
            f,
            "The largest tick took {max_tick_bytes} bytes of the {budget}. The budget held back updates in {:.1}% of the ticks.",
            100.0 * self.saturated_share
        )?;
        writeln!(f, "{}", self.gaps)
    }

    /// A row for each group, with its larger fields beside it.
    fn write_shares(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut groups: Vec<(&str, f64, Vec<String>)> = Vec::new();
        for Share { group, name, bytes_per_tick } in &self.shares {
            let at = groups.iter().position(|it| it.0 == group).unwrap_or_else(|| {
                groups.push((group, 0.0, Vec::new()));
                groups.len() - 1
            });
            let (_, sum, fields) = &mut groups[at];
            *sum += bytes_per_tick;
            if fields.is_empty() || *bytes_per_tick >= LEAST_SHARE * self.payload_bytes_per_tick {
                fields.push(format!("{name} {bytes_per_tick:.1}"));
            }
        }
        groups.sort_by(|a, b| b.1.total_cmp(&a.1));
        let header = ["type", "bytes/tick", "share", "most of it in"].map(String::from);
        let rows = groups.into_iter().map(|(group, bytes, fields)| {
            let share = 100.0 * bytes / self.payload_bytes_per_tick;
            [group.into(), format!("{bytes:.2}"), format!("{share:.1}%"), fields.join(", ")]
        });
        f.write_str(&table::render(0, 1..3, once(header).chain(rows)))
    }

    fn write_events(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let it = &self.events;
        writeln!(
            f,
            "Rifle shots {}, hits {} ({} only by rewind), rockets {}, respawns {}, jumps {}, {:.0} s on platforms,",
            it.rifle_shots,
            it.rifle_hits,
            it.hits_owed_to_rewind,
            it.rockets,
            it.respawns,
            it.jumps,
            it.seconds_on_platforms
        )?;
        writeln!(
            f,
            "pickups {}, doors {}, balls kicked {}, chat lines {}, late joiners {}, leavers {}.",
            it.pickups_taken,
            it.doors_opened,
            it.balls_kicked,
            it.chat_messages,
            it.late_joiners,
            it.leavers
        )
    }

    fn write_quality(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { corrections, moves, tick_rate, late_ticks, ticks, .. } = self;
        let bots = self.bots.as_ref();
        if let Some(error) = bots.and_then(|bots| bots.position_error) {
            writeln!(f, "Position error, in metres: {error}.")?;
        }
        let pushes = self.pushes();
        writeln!(
            f,
            "Corrections: {corrections} in {moves} moves. Knock-backs and respawns, which no client can foresee: {pushes}."
        )?;
        let Some((tick, achieved)) = self.server_tick_ms.zip(self.achieved_tick_rate) else {
            return Ok(());
        };
        writeln!(f, "Server tick, in ms: {tick}.")?;
        let held = if self.held_tick_rate { "held" } else { "was NOT held" };
        write!(
            f,
            "The rate of {tick_rate} Hz {held}: {achieved:.1} Hz, with {late_ticks} of {ticks} ticks late."
        )?;
        if let Some(frame) = bots.and_then(|bots| bots.bots_frame_ms) {
            write!(f, " The bots took {} ms a tick.", significant(frame.mean))?;
        }
        if !self.held_tick_rate && cfg!(debug_assertions) {
            write!(f, "\nThis is a debug build; try --release.")?;
        }
        writeln!(f)
    }

    fn write_comparison(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { clients_compared, objects_compared, differences, .. } = self;
        write!(
            f,
            "{}. Clients compared with the server: {clients_compared}, with {objects_compared} objects. Differences: {differences}.",
            if self.converged { "Converged" } else { "NOT converged" }
        )?;
        self.first_differences.iter().try_for_each(|difference| write!(f, "\n  {difference}"))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.conditions().join("\n"))?;
        for part in [Self::write_events, Self::write_bytes, Self::write_shares] {
            part(self, f)?;
            writeln!(f)?;
        }
        f.write_str(&detail::table(&self.detail_level_bytes_per_tick))?;
        self.write_quality(f)?;
        self.write_comparison(f)
    }
}
