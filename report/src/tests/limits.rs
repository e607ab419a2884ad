//! What the page keeps of a run that is too large, or makes no sense.

use serde_json::json;

use super::*;
use crate::{
    bytes::MAX_SPANS, corrections::MAX_CORRECTIONS, overview::MAX_SHARES, playback::MAX_FRAMES,
    sampling::MAX_ACTORS, stage::MAX_BLOCKS,
};

#[test]
fn a_long_run_keeps_its_one_large_tick_and_all_its_bytes() {
    let page = runs::long_capture();
    let spans: Vec<[u64; 2]> = serde_json::from_value(page.data["bytes"]["down"].clone()).unwrap();
    let ticks_per_span = page.data["bytes"]["ticksPerSpan"].as_u64().unwrap();
    assert!((MAX_SPANS / 2..=MAX_SPANS).contains(&spans.len()));
    assert_eq!(spans[(654_321 / ticks_per_span) as usize][1], 999);
    assert_eq!(spans.iter().map(|[sum, _]| sum).sum::<u64>(), 999_999 * 10 + 999);
    assert_eq!(page.data["bytes"]["peakTick"], 654_321);
    assert!(page.data["bytes"]["up"].is_null());
}

#[test]
fn a_long_run_has_evenly_spaced_frames_from_start_to_end() {
    let page = runs::long_capture();
    let expected: Vec<_> = (0..1_000_000).step_by(64).map(Value::from).collect();
    assert!(expected.len() <= MAX_FRAMES && page.list("playback", "ticks") == expected);
    assert_eq!(page.data["playback"]["ticksPerFrame"], 64);
}

#[test]
fn a_crowded_frame_keeps_the_near_the_rare_the_worst_and_a_steady_sample_of_the_rest() {
    let mut report = Report::new(report_config());
    let viewer = Some(Viewer { position: [0.0, 0.0], range: None });
    let actors = (0..20_000).map(|id| {
        let actor = exact(id, [id as f64, 0.0]);
        match id {
            5000..5064 => ActorSample { kind: 1, ..actor },
            12_345 => ActorSample { seen: Some([0.0, 9.0]), ..actor },
            _ => actor,
        }
    });
    report.frame(0, viewer, actors.clone().collect(), label);
    report.frame(1, viewer, actors.rev().collect(), |_| panic!("the sample changed"));

    let page = Page::of(&report, &overview());
    let has = |id: u64| page.list("playback", "labels").contains(&json!(["Thing", label(id).name]));
    assert_eq!(page.rows()[0][..2], [MAX_ACTORS as f32, 20_000.0]);
    assert!((0..50).chain(5000..5064).chain([12_345]).all(has) && (19_800..20_000).any(has));
}

#[test]
fn a_page_with_too_much_of_everything_stays_under_six_megabytes() {
    let long = || "<".repeat(500);
    let corner = [-1.234_567_8e14, -1.234_567_8e-9];
    let scenery = vec![Block(corner, corner.map(f64::abs)); 2 * MAX_BLOCKS];
    let mut report = Report::new(ReportConfig { scenery, ..report_config() });
    for tick in 0..40 {
        // Each actor lives for one tick, so the labels outweigh the frames.
        let actors = (0..300).map(|id| exact(tick * 300 + id, [0.0, 0.0])).collect();
        report.frame(tick, None, actors, |_| Label { type_name: long(), name: long() });
    }
    for tick in 0..3 * MAX_SPANS as u64 {
        report.bytes(u64::MAX, Some(u64::MAX));
        report.correction(Correction { tick, from: corner, to: corner });
    }
    let share = |_| Share { group: long(), name: long(), bytes_per_tick: 1.0 };
    let page =
        Page::of(&report, &Overview { shares: (0..5000).map(share).collect(), ..overview() });

    assert!(page.html.len() < 6_000_000, "{} bytes", page.html.len());
    assert_eq!(page.list("playback", "labels").len(), 300 * page.list("playback", "ticks").len());
    assert_eq!(page.list("stage", "blocks").len(), MAX_BLOCKS);
    assert_eq!(page.list("overview", "shares")[MAX_SHARES][2], (5000 - MAX_SHARES) as f64);
}

#[test]
fn of_too_many_corrections_the_largest_are_kept_in_the_order_of_time() {
    let mut report = Report::new(report_config());
    for tick in 0..5 * MAX_CORRECTIONS as u64 {
        let size = if tick % 5 == 3 { 100.0 + tick as f64 } else { 1.0 };
        report.correction(Correction { tick, from: [0.0, 0.0], to: [size, 0.0] });
    }
    let page = Page::of(&report, &overview());
    let ticks = page.list("corrections", "kept").iter().map(|row| row[0].as_u64().unwrap());
    assert!(ticks.eq((3..).step_by(5).take(MAX_CORRECTIONS)));
    assert_eq!(page.data["corrections"]["count"], 5 * MAX_CORRECTIONS);
}

#[test]
fn only_ticks_past_the_budget_count_as_over_it() {
    let mut report = Report::new(report_config());
    [399, 400, 401].into_iter().for_each(|bytes| report.bytes(bytes, Some(999)));
    assert_eq!(Page::of(&report, &overview()).data["bytes"]["ticksOverBudget"], 1);
}

#[test]
fn wild_numbers_are_counted_and_leave_the_others_sharp() {
    let page = runs::wild_numbers();
    assert_eq!(page.data["stage"]["size"], json!([19.0, 0.0]));
    assert_eq!(page.rows()[2][1..], [-8.5, 0.0, -8.5, 0.0]);
    assert_eq!(page.data["playback"]["undrawable"], 8);
    assert_eq!([&page.data["errors"]["unusable"], &page.data["errors"]["exact"]], [3, 4]);
    assert_eq!(page.data["errors"]["bins"], json!([[-67, 4], [106, 1]]));
    assert_eq!(page.data["errors"]["largest"], f64::MAX);
}

#[test]
fn names_that_look_like_markup_add_none() {
    let (page, plain) = (runs::markup(), Page::of(&Report::new(report_config()), &overview()));
    assert_eq!(page.html.matches('<').count(), plain.html.matches('<').count());
    assert!(!page.html.contains(['\u{2028}', '\u{2029}']));
    assert_eq!(page.data["overview"]["title"], runs::MARKUP);
    assert_eq!(page.list("playback", "labels"), [json!([runs::MARKUP, runs::MARKUP])]);
}
