//! Where a player aims in each move: from a recording, or made up.

use std::{
    error::Error,
    fs::File,
    io::{BufRead, BufReader, Read},
};

use flate2::read::GzDecoder;

/// The ticks a second of the recording, and of made-up aim.
pub const RATE: f64 = 68.0;

/// A yaw and a pitch in degrees.
pub type Aim = [f64; 2];

/// Each player's aim in every tick of a trace that has the columns `tick`, `id`, `yaw` and `pitch`.
pub fn recorded(path: &str) -> Result<Vec<Vec<Aim>>, Box<dyn Error>> {
    let file = File::open(path).map_err(|error| format!("{path}: {error}"))?;
    let text: Box<dyn Read> =
        if path.ends_with(".gz") { Box::new(GzDecoder::new(file)) } else { Box::new(file) };
    let mut lines = BufReader::new(text).lines();
    let header = lines.next().ok_or("the trace is empty")??;
    let column = |name| {
        header.split(',').position(|own| own == name).ok_or(format!("the trace has no `{name}`"))
    };
    let columns = [column("tick")?, column("id")?, column("yaw")?, column("pitch")?];

    let mut players = std::collections::BTreeMap::<u64, (f64, Vec<Aim>)>::new();
    for line in lines {
        let line = line?;
        let cells: Vec<_> = line.split(',').collect();
        let [tick, id, yaw, pitch] = columns.map(|at| cells.get(at).unwrap_or(&"").parse::<f64>());
        let (tick, aim) = (tick?, [yaw?, pitch?]);
        let (first, aims) = players.entry(id? as u64).or_insert((tick, Vec::new()));
        // A player holds its aim between rows.
        aims.resize(((tick - *first) as usize).min(1 << 20), aims.last().copied().unwrap_or(aim));
        aims.push(aim);
    }
    Ok(players.into_values().map(|(_, aims)| aims).collect())
}

/// A minute of sweeps and flicks, with a tremor.
pub fn generated() -> Vec<Vec<Aim>> {
    let (mut random, mut aim, mut speed) = (fastrand::Rng::with_seed(1), [0.0; 2], [0.0; 2]);
    let next = |_| {
        for (axis, scale) in [(0, 1.0), (1, 0.25)] {
            let flick = if random.u8(..40) == 0 { 16.0 } else { 0.8 };
            speed[axis] = 0.9 * speed[axis] + scale * flick * (random.f64() - 0.5);
            aim[axis] += speed[axis];
        }
        aim[1] *= 0.97;
        aim
    };
    vec![(0..60 * RATE as u32).map(next).collect()]
}
