//! Made-up runs, for the tests with and without a browser.

use super::*;

/// Each would end an element, open a comment, or be taken for a slot, if it were not escaped.
pub const MARKUP: &str = "</script><!--<script><img src=x>\"'\\\u{2028}\u{2029}&lt;{script}";

/// Ten seconds of a game with everything that the page can show. Its ticks count from 1,000.
pub fn game(actors: u64) -> Page {
    const TYPES: [&str; 4] = ["Player", "Projectile", "Door", "Pickup"];
    const RANGE: f64 = 40.0;
    let mut random = fastrand::Rng::with_seed(1);
    let mut spot = || [random.f64() * 300.0 - 150.0, random.f64() * 200.0 - 100.0];
    let homes: Vec<_> = (0..actors).map(|id| if id == 0 { [0.0; 2] } else { spot() }).collect();
    let scenery = (0..30).map(|_| spot()).map(|[x, y]| Block([x, y], [x + 14.0, y + 4.0]));
    let mut report = Report::new(ReportConfig {
        first_tick: 1000,
        scenery: scenery.collect(),
        ..report_config()
    });

    for tick in 0..300 {
        let place = |id: u64| {
            let angle = id as f64 + if id % 4 < 2 { tick as f64 / 40.0 } else { 0.0 };
            [homes[id as usize][0] + 9.0 * angle.cos(), homes[id as usize][1] + 9.0 * angle.sin()]
        };
        let sample = |id| {
            let [x, y] = place(id);
            let error = if (tick, id) == (200, 0) { 2.0 } else { 0.5 };
            let seen = (stage::distance([x, y], place(0)) < RANGE).then_some([x + error, y]);
            ActorSample { id, kind: id as usize % 4, truth: Some([x, y]), seen }
        };
        report.bytes(if tick == 77 { 450 } else { random.u64(200..300) }, Some(random.u64(20..30)));
        report.error(random.f64().powi(3));
        if report.wants_frame(tick) {
            let viewer = Viewer { position: place(0), range: Some(RANGE) };
            report.frame(tick, Some(viewer), (0..actors).map(sample).collect(), |id| Label {
                type_name: TYPES[id as usize % 4].into(),
                ..label(id)
            });
        }
        if tick % 100 == 51 {
            let [x, y] = place(0);
            report.correction(Correction { tick, from: [x + 3.0, y + 4.0], to: [x, y] });
        }
    }
    let share = |group: &str, name: &str, bytes_per_tick| Share {
        group: group.into(),
        name: name.into(),
        bytes_per_tick,
    };
    let shares = vec![
        share("Projectile", "position", 90.0),
        share("Player", "position", 80.0),
        share("Player", "aim", 30.0),
    ];
    let detail_levels = vec![("full detail".into(), 150.0), ("steps × 2".into(), 50.0)];
    Page::of(&report, &Overview { shares, detail_levels, ..overview() })
}

/// One tick, in which every text is [`MARKUP`].
pub fn markup() -> Page {
    let text = || MARKUP.to_string();
    let mut report = Report::new(ReportConfig { unit: text(), ..report_config() });
    report.bytes(9, None);
    report.error(0.5);
    report
        .frame(0, None, vec![exact(0, [1.0, 2.0])], |_| Label { type_name: text(), name: text() });
    let facts = vec![Fact { name: text(), value: text(), detail: text() }];
    let shares = vec![Share { group: text(), name: text(), bytes_per_tick: 9.0 }];
    Page::of(&report, &Overview { title: text(), description: text(), facts, shares, ..overview() })
}

/// Twenty actors in a row near 10^12, a stray, and every kind of number that is none.
pub fn wild_numbers() -> Page {
    let wild = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX];
    let scenery = wild.map(|value| Block([0.0, 0.0], [value, 1.0])).into();
    let mut report = Report::new(ReportConfig {
        tick_rate: f64::NAN,
        first_tick: i64::MAX,
        scenery,
        ..report_config()
    });
    for (tick, value) in (0..).zip(wild) {
        let row = (0..20).map(|id| exact(id, [1e12 + id as f64, 0.0]));
        let actors = row.chain([exact(20, [value, 0.0]), exact(21, [0.0, -1e14])]).collect();
        report.frame(
            tick,
            Some(Viewer { position: [1e12, 0.0], range: Some(value) }),
            actors,
            label,
        );
        report.correction(Correction { tick, from: [value, 0.0], to: [0.0, 0.0] });
        report.bytes(u64::MAX, Some(0));
        [value, 0.0, 2e-7].into_iter().for_each(|error| report.error(error));
    }
    let share = |bytes_per_tick| Share { group: "a".into(), name: "b".into(), bytes_per_tick };
    Page::of(&report, &Overview { shares: wild.map(share).into(), ..overview() })
}

/// A million ticks of a client's view alone, one of them of 999 bytes.
pub fn long_capture() -> Page {
    let mut report = Report::new(ReportConfig { budget: None, ..report_config() });
    for tick in 0..1_000_000 {
        report.bytes(if tick == 654_321 { 999 } else { 10 }, None);
        if report.wants_frame(tick) {
            let seen = Some([tick as f64, 0.0]);
            report.frame(
                tick,
                None,
                vec![ActorSample { id: 0, kind: 0, truth: None, seen }],
                label,
            );
        }
    }
    Page::of(&report, &overview())
}
