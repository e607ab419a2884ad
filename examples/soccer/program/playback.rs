//! The HTML report of the first player's match.

use std::io::{self, Write};

use rapier3d::math::Vector;
use soccer::{Kind, TICK_RATE, pitch};
use tickwire::Traffic;
use tickwire_report::{
    ActorSample, Block, Correction, Fact, Label, Overview, Point, Report, ReportConfig, Share,
    Viewer,
};

use crate::{summary::Summary, truth::CheckedView};

pub struct Playback {
    report: Report,
    /// What the client had been sent by the last tick.
    bytes: u64,
    shares: Vec<Share>,
}

impl Playback {
    pub fn new() -> Self {
        // The page draws no turned boxes, so the corners are left out.
        let on_floor = |it: &pitch::Wall| it.yaw == 0.0 && it.centre[1] == it.half_size[1];
        let block = |pitch::Wall { centre, half_size, .. }| {
            let (centre, half_size) = (Vector::from(centre), Vector::from(half_size));
            Block(from_above(centre - half_size), from_above(centre + half_size))
        };
        let report = Report::new(ReportConfig {
            tick_rate: TICK_RATE.into(),
            first_tick: 0,
            budget: None,
            unit: "m".into(),
            position_step: 0.001,
            axes: ["x", "z"],
            scenery: pitch::walls().into_iter().filter(on_floor).map(block).collect(),
        });
        Self { report, bytes: 0, shares: Vec::new() }
    }

    /// Takes all that the client has been sent, after each tick.
    pub fn count_bytes(&mut self, total: u64) {
        self.report.bytes(total - std::mem::replace(&mut self.bytes, total), None);
    }

    /// Takes the client's traffic at the end of the play.
    pub fn count_shares(&mut self, traffic: &Traffic, ticks: u64) {
        let fields = traffic.fields.iter().map(|it| (&*it.type_name, &*it.field, it.bits));
        let sections = traffic.sections.iter().map(|it| ("Prediction", &*it.name, it.bits));
        let mut parts: Vec<_> = fields.chain(sections).collect();
        let rest = traffic.bytes as f64 * 8.0 - parts.iter().map(|(.., bits)| bits).sum::<f64>();
        parts.push(("Overhead", "headers, addresses and the handshake", rest));
        let share = |(group, name, bits): (&str, &str, f64)| Share {
            group: group.into(),
            name: name.into(),
            bytes_per_tick: bits / 8.0 / ticks as f64,
        };
        self.shares = parts.into_iter().map(share).collect();
    }

    pub fn add_frame(&mut self, checked: &CheckedView) {
        let CheckedView { tick, view, truth, .. } = checked;
        checked.errors_of_others().for_each(|error| self.report.error(error));
        if let Some([from, to]) = view.correction.filter(|_| !view.is_kick_off) {
            self.report.correction(Correction {
                tick: *tick,
                from: from_above(from),
                to: from_above(to),
            });
        }
        let own = view.pieces.iter().find(|it| it.is_own);
        let viewer = own.map(|it| Viewer { position: from_above(it.position), range: None });
        let actors = view.pieces.iter().zip(truth).map(|(drawn, truth)| ActorSample {
            id: id_of(drawn.piece.kind),
            kind: 0,
            truth: truth.map(from_above),
            seen: Some(from_above(drawn.position)),
        });
        self.report.frame(*tick, viewer, actors.collect(), |id| {
            let piece = view.pieces.iter().map(|it| it.piece).find(|it| id_of(it.kind) == id);
            match piece.and_then(|it| it.team()) {
                Some(team) => Label { type_name: format!("{team:?}"), name: format!("car {id}") },
                None => Label { type_name: "Ball".into(), name: "ball".into() },
            }
        });
    }

    pub fn write(self, summary: &Summary, output: impl Write) -> io::Result<()> {
        let overview = Overview {
            title: "Car soccer".into(),
            description: summary.options.to_string(),
            facts: summary.facts().map(|[name, value, detail]| Fact { name, value, detail }).into(),
            shares: self.shares,
            detail_levels: Vec::new(),
        };
        self.report.write(&overview, output)
    }
}

fn id_of(kind: Kind) -> u64 {
    if let Kind::Car { number } = kind { number.into() } else { u64::MAX }
}

fn from_above(position: Vector) -> Point {
    [position.x.into(), position.z.into()]
}
