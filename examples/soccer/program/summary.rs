//! The figures of a match. `docs/soccer.md` says what each means.

use std::fmt;

use serde::Serialize;
use soccer::{Event, TICK_RATE, Team};
use tickwire_report::histogram::{Histogram, significant};

use crate::{meter::Samples, options::Options};

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub options: Options,
    pub converged: bool,
    goals: [usize; 2],
    ball_touches: usize,
    car_contacts: usize,
    /// Nothing if no player saw the ball react.
    ball_reaction_ms: Option<f64>,
    corrections_per_minute: f64,
    corrected_m_per_minute: f64,
    median_correction_m: f64,
    p99_correction_m: f64,
    largest_drawn_jump_m: f64,
    median_drawn_error_m: f64,
    p99_drawn_error_m: f64,
    payload_bytes_per_tick: f64,
    replayed_ticks_per_frame: f64,
}

impl Summary {
    pub fn new(
        options: &Options,
        converged: bool,
        events: &[Event],
        samples: &Samples,
        payload_bytes_per_tick: f64,
    ) -> Self {
        let count = |event| events.iter().filter(|&&it| it == event).count();
        let quantiles =
            |it: &Histogram| it.statistics().map_or((0.0, 0.0), |it| (it.median, it.p99));
        let (median_correction_m, p99_correction_m) = quantiles(&samples.corrections);
        let (median_drawn_error_m, p99_drawn_error_m) = quantiles(&samples.errors);
        let corrections: u64 = samples.corrections.samples().map(|(_, count)| count).sum();
        let frames = samples.frames.max(1) as f64;
        let corrections_per_minute = corrections as f64 / frames * f64::from(60 * TICK_RATE);
        let mean_correction = samples.corrections.statistics().map_or(0.0, |it| it.mean);
        Self {
            options: options.clone(),
            converged,
            goals: [Team::Blue, Team::Orange].map(|team| count(Event::Goal(team))),
            ball_touches: count(Event::Touch),
            car_contacts: count(Event::Bump),
            ball_reaction_ms: samples.reactions.statistics().map(|it| it.median),
            corrections_per_minute,
            corrected_m_per_minute: corrections_per_minute * mean_correction,
            median_correction_m,
            p99_correction_m,
            largest_drawn_jump_m: samples.largest_jump.into(),
            median_drawn_error_m,
            p99_drawn_error_m,
            payload_bytes_per_tick,
            replayed_ticks_per_frame: samples.replayed_ticks as f64 / frames,
        }
    }

    /// Each figure's name, value and remark.
    pub fn facts(&self) -> [[String; 3]; 9] {
        let metres = |it| format!("{} m", significant(it));
        let tail = |it| format!("median; 99th percentile {}", metres(it));
        let [blue, orange] = self.goals;
        let hits =
            format!("{} ball touches, {} car contacts", self.ball_touches, self.car_contacts);
        let reaction = self.ball_reaction_ms.map_or("never".into(), |it| format!("{it:.0} ms"));
        [
            ("Score", format!("{blue} : {orange}"), hits),
            ("Ball reacts", reaction, "after a touch, median".into()),
            (
                "Corrections",
                significant(self.corrections_per_minute),
                format!(
                    "a minute, which move the own car by {}",
                    metres(self.corrected_m_per_minute)
                ),
            ),
            ("Correction", metres(self.median_correction_m), tail(self.p99_correction_m)),
            ("Largest jump", metres(self.largest_drawn_jump_m), "in a frame, of any piece".into()),
            ("Others are off", metres(self.median_drawn_error_m), tail(self.p99_drawn_error_m)),
            ("Payload", significant(self.payload_bytes_per_tick), "bytes per tick".into()),
            ("Replayed", significant(self.replayed_ticks_per_frame), "ticks per frame".into()),
            (
                "Converged",
                if self.converged { "yes" } else { "no" }.into(),
                "after all let go".into(),
            ),
        ]
        .map(|(name, value, remark)| [name.into(), value, remark])
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.options)?;
        let mut facts = self.facts().into_iter();
        facts.try_for_each(|[name, value, remark]| write!(f, "\n{name:<15}{value:>10}  {remark}"))
    }
}
