//! The page in headless Chromium, which must be on `PATH`. `.ci/report` runs these.

use std::{env, fs, time::Duration};

use assert_cmd::Command;
use serde_json::json;
use tempfile::TempDir;

use super::*;

const OFFLINE: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
];

/// Opens the page, checks that it is sound, and gives the value of a JavaScript expression that
/// uses the functions of `driver.js`.
#[track_caller]
fn evaluate(page: &Page, expression: &str) -> Value {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("report.html");
    let driver = format!("<script>{}</script></body>", include_str!("driver.js"));
    fs::write(&path, page.html.replace("</body>", &driver.replace("QUESTION", expression)))
        .unwrap();

    let chromium = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .flat_map(|folder| ["chromium", "chromium-browser"].map(|name| folder.join(name)))
        .find(|program| program.is_file());
    let run = Command::new(chromium.expect("chromium is on PATH"))
        .args(OFFLINE)
        .args(is_root(&folder).then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .args(["--window-size=1200,1000", "--dump-dom"])
        .arg(&path)
        .timeout(Duration::from_secs(120))
        .assert()
        .success();
    let dom = String::from_utf8_lossy(&run.get_output().stdout);
    let bytes = BASE64_STANDARD.decode(between(&dom, "data-answer=\"", "\"")).unwrap();
    let mut result: Value = serde_json::from_slice(&bytes).unwrap();
    assert_eq!(result["faults"], json!([]));
    result["answer"].take()
}

/// Chromium refuses to start its sandbox as root. A new folder belongs to whoever runs the test.
#[cfg(unix)]
fn is_root(new_folder: &TempDir) -> bool {
    std::os::unix::fs::MetadataExt::uid(&new_folder.path().metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &TempDir) -> bool {
    false
}

#[track_caller]
fn assert_says(text: &Value, words: &str) {
    assert!(text.as_str().unwrap().contains(words), "no {words:?} in {text}");
}

#[test]
#[ignore = "needs chromium"]
fn a_game_is_drawn_and_its_controls_move_the_playback() {
    let seen = evaluate(
        &runs::game(100),
        "{
            painted: ['--type-0', '--type-1', '--type-2', '--type-3', '--alarm'].map(isPainted),
            shapes: ['.down', '.up', '.budget', '.over', '.bar'].map(isDrawn),
            shares: texts('#shares tbody td:first-child'),
            levels: texts('#levels tbody td'),
            note: texts('#bytes-note')[0],
            start: state(),
            slid: slide(150),
            back: slide(0),
            played: (press('play'), wait(2)),
            paused: (press('play'), wait(2)),
            ended: (slide(290), press('play'), wait(2)),
            corrected: press('next-correction'),
            alarm: isPainted('--alarm'),
            clicked: clickChartAt('.peak'),
            followed: press('follow'),
            hover: hoverOverCentre(),
            worst: (press('fit'), press('worst')),
            worstHover: hoverOverCentre(),
        }",
    );
    assert_eq!(seen["painted"], json!([true, true, true, true, false]));
    assert_eq!(seen["shapes"], json!([true, true, true, true, true]));
    assert_eq!(seen["shares"], json!(["Player", "position", "aim", "Projectile", "position"]));
    let levels = ["full detail", "", "150.00", "75.0%", "steps × 2", "", "50.00", "25.0%"];
    assert_eq!(seen["levels"], json!(levels));
    assert_says(&seen["note"], "450 bytes, at 2.57 s, tick 1077. 1 tick went over the budget");

    assert_eq!(seen["slid"]["clock"], "5.00 s, tick 1150");
    assert_ne!(seen["slid"]["picture"], seen["start"]["picture"]);
    assert_ne!(seen["slid"]["cursor"], seen["start"]["cursor"]);
    assert_eq!(seen["back"], seen["start"]);

    assert_eq!([&seen["played"]["slider"], &seen["played"]["button"]], ["60", "Pause"]);
    assert_eq!([&seen["paused"]["slider"], &seen["paused"]["button"]], ["60", "Play"]);
    assert_eq!([&seen["ended"]["slider"], &seen["ended"]["button"]], ["299", "Play"]);

    assert_eq!(seen["corrected"]["slider"], "51");
    assert_says(&seen["corrected"]["population"], "Corrected by 5 m");
    assert_eq!(seen["alarm"], true);
    assert_eq!(seen["clicked"]["slider"], "77");
    assert_says(&seen["hover"], "thing 0 (Player)");
    assert_says(&seen["hover"], "Off by 0.5 m");
    assert_eq!(seen["worst"]["slider"], "200");
    assert_says(&seen["worstHover"], "Off by 2 m");
}

#[test]
#[ignore = "needs chromium"]
fn a_thinned_page_says_so_and_still_draws_the_peak() {
    let crowd = runs::game(20_000);
    assert!(crowd.html.len() < 4_200_000);
    let seen = evaluate(&crowd, "texts('#playback-note, #population').join()");
    for words in ["1,000 of 20,000 actors", "one tick in 4", "the 50 nearest the client"] {
        assert_says(&seen, words);
    }

    let seen = evaluate(
        &runs::long_capture(),
        "[topOf('.down-peak') - topOf('.peak'), isDrawn('#errors'), texts('#marks-legend li')]",
    );
    assert!(seen[0].as_f64().unwrap().abs() < 5.0, "the band misses the peak's dot: {seen}");
    assert_eq!([&seen[1], &seen[2]], [&json!(false), &json!(["Client's view"])]);
}

#[test]
#[ignore = "needs chromium"]
fn names_are_shown_as_text() {
    let seen = evaluate(
        &runs::markup(),
        "[texts('h1, #description, dt, dd, #types-legend li, tbody td:first-child'),
          hoverOverCentre(), document.images.length]",
    );
    assert_eq!(seen[0], json!(vec![runs::MARKUP; 8]));
    assert_says(&seen[1], runs::MARKUP);
    assert_eq!(seen[2], 0);
}

#[test]
#[ignore = "needs chromium"]
fn empty_runs_and_wild_numbers_give_a_sound_page() {
    let empty = Page::of(&Report::new(report_config()), &overview());
    let seen = evaluate(&empty, "[texts('#bytes-note')[0], isDrawn('#playback')]");
    assert_eq!(seen, json!(["The run has no ticks.", false]));

    let seen = evaluate(&runs::wild_numbers(), "[slide(3).clock, isPainted('--type-0')]");
    assert_eq!(seen, json!(["3.00 s, tick 9223372036854775810", true]));
}
