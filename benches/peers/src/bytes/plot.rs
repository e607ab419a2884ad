//! Draws bytes against error, as the precision goes from fine to coarse.

use std::{ops::RangeInclusive, path::PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use plotters::{coord::Shift, prelude::*};

use super::{
    motion::{Motion, Sources},
    scores,
};

/// Position steps from a quarter of a centimetre to 16 cm.
const DOUBLINGS: RangeInclusive<i32> = -2..=4;

const PANEL: (u32, u32) = (340, 270);
const PANELS_IN_A_ROW: usize = 3;
const LEGEND_HEIGHT: u32 = 56;
const FONT: &str = "sans-serif";

/// Of the palette by Okabe and Ito, which the colour-blind can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    sources: Sources,

    /// The file to write
    #[arg(long, value_name = "FILE.svg")]
    output: PathBuf,
}

/// A library's fewest bytes at each precision.
struct Curve {
    library: &'static str,
    /// The error in centimetres, and the bytes a tick.
    points: Vec<(f64, f64)>,
}

pub fn run(options: &Options) -> Result<()> {
    let motions = options.sources.load()?;
    let sweeps = motions.iter().map(sweep).collect::<Result<Vec<_>>>()?;

    let rows = motions.len().div_ceil(PANELS_IN_A_ROW);
    let size = (PANEL.0 * PANELS_IN_A_ROW as u32, PANEL.1 * rows as u32 + LEGEND_HEIGHT);
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        let (legend, panels) = page.split_vertically(LEGEND_HEIGHT);
        draw_legend(&legend, &sweeps[0])?;
        let panels = panels.split_evenly((rows, PANELS_IN_A_ROW));
        for ((panel, motion), curves) in panels.iter().zip(&motions).zip(&sweeps) {
            draw_panel(panel, motion, curves)?;
        }
        page.present()?;
    }
    std::fs::write(&options.output, svg).with_context(|| options.output.display().to_string())
}

fn sweep(motion: &Motion) -> Result<Vec<Curve>> {
    let mut curves: Vec<Curve> = Vec::new();
    for (step, doublings) in DOUBLINGS.enumerate() {
        // Floats have no precision to sweep.
        for score in scores(motion, doublings, |name| !name.contains("floats"))? {
            let library = match score.name.split_once('-') {
                Some((library, _)) if score.is_peer => library,
                _ => score.name,
            };
            let point = (score.outcome.position_error, score.outcome.bytes_per_tick);
            let Some(curve) = curves.iter_mut().find(|curve| curve.library == library) else {
                curves.push(Curve { library, points: vec![point] });
                continue;
            };
            match curve.points.get_mut(step) {
                Some(best) if point.1 < best.1 => *best = point,
                Some(_) => {}
                None => curve.points.push(point),
            }
        }
    }
    Ok(curves)
}

fn draw_legend(area: &DrawingArea<SVGBackend, Shift>, curves: &[Curve]) -> Result<()> {
    let [finest, coarsest] = [DOUBLINGS.start(), DOUBLINGS.end()].map(|&it| 2f64.powi(it));
    let caption = format!(
        "Position steps from {finest} to {coarsest} cm, other fields in proportion. \
         Each peer is set up for its fewest bytes."
    );
    area.draw(&Text::new(caption, (16, 36), (FONT, 15)))?;
    for ((curve, colour), left) in coloured(curves).zip((22..).step_by(190)) {
        area.draw(&Circle::new((left, 18), 5, colour.filled()))?;
        area.draw(&Text::new(curve.library, (left + 12, 12), (FONT, 17)))?;
    }
    Ok(())
}

fn draw_panel(
    area: &DrawingArea<SVGBackend, Shift>,
    motion: &Motion,
    curves: &[Curve],
) -> Result<()> {
    let points = || curves.iter().flat_map(|curve| &curve.points);
    // A trace of whole numbers can have no error at all, which a logarithmic axis cannot show.
    let least_error = points().map(|point| point.0).fold(f64::MAX, f64::min).max(0.001);
    let most_error = points().map(|point| point.0).fold(least_error, f64::max);
    let most_bytes = points().map(|point| point.1).fold(0.0, f64::max);
    let mut chart = ChartBuilder::on(area)
        .caption(format!("{}, {} Hz", motion.name, motion.tick_rate), (FONT, 18))
        .margin(10)
        .x_label_area_size(38)
        .y_label_area_size(52)
        .build_cartesian_2d(
            (least_error / 1.3..most_error * 1.3).log_scale(),
            0.0..most_bytes * 1.05,
        )?;
    chart
        .configure_mesh()
        .x_desc("Median position error, cm")
        .y_desc("Bytes a tick")
        .x_label_formatter(&|error| format!("{}", *error as f32))
        .y_label_formatter(&|bytes| format!("{bytes:.0}"))
        .y_labels(6)
        .max_light_lines(0)
        .label_style((FONT, 14))
        .draw()?;
    for (curve, colour) in coloured(curves) {
        let line = LineSeries::new(curve.points.clone(), colour.filled().stroke_width(2));
        chart.draw_series(line.point_size(2))?;
    }
    Ok(())
}

fn coloured(curves: &[Curve]) -> impl Iterator<Item = (&Curve, RGBColor)> {
    curves.iter().zip(COLOURS.into_iter().cycle())
}
