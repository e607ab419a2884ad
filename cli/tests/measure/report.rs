//! The page that `--report` writes.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::workspace::*;

fn page_data(workspace: &Workspace) -> Value {
    let page = workspace.read("out.html");
    let (_, data) = page.split_once("application/json\">").unwrap();
    serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap()
}

/// For each frame, each actor's true and seen position, which are NaN where there is none.
fn frames(data: &Value) -> Vec<Vec<[f64; 4]>> {
    let bytes = BASE64_STANDARD.decode(data["playback"]["rows"].as_str().unwrap()).unwrap();
    let float = |row: &[u8], at: usize| f32::from_le_bytes(row[4 * at..][..4].try_into().unwrap());
    let centre = |axis: usize| data["stage"]["centre"][axis].as_f64().unwrap();
    let actor = |row| [0, 1, 2, 3].map(|at| f64::from(float(row, at + 1)) + centre(at % 2));
    let (mut rows, mut frames) = (bytes.chunks(20), Vec::new());
    while let Some(heading) = rows.next() {
        frames.push(rows.by_ref().take(float(heading, 0) as usize).map(actor).collect());
    }
    frames
}

#[test]
fn the_page_agrees_with_the_figures_and_does_not_change_them() {
    let workspace = Workspace::with(walkers());
    let figures = workspace.report("--budget 16 --loss 10 --report out.html");
    assert_eq!(figures, workspace.report("--budget 16 --loss 10"));
    let data = page_data(&workspace);
    let total = |list: &Value, at: usize| -> f64 {
        list.as_array().unwrap().iter().map(|row| row[at].as_f64().unwrap()).sum()
    };
    let is_near = |value: f64, key| (value - figures.get(key)).abs() < 1e-4;
    assert!(is_near(total(&data["bytes"]["down"], 0), "payload_bytes"));
    assert!(is_near(
        total(&data["bytes"]["up"], 0) / f64::from(TICKS),
        "acknowledgement_bytes_per_tick"
    ));
    assert!(is_near(total(&data["overview"]["shares"], 2), "payload_bytes_per_tick"));
    assert!(is_near(data["errors"]["largest"].as_f64().unwrap(), "max_position_error"));
    assert_eq!(data["bytes"]["budget"], 16);

    let frames = frames(&data);
    assert_eq!(frames.len(), TICKS as usize);
    let mut errors = Vec::new();
    for (tick, actors) in (0..).zip(frames) {
        assert_eq!(actors.len(), WALKERS as usize);
        for (id, [x, y, seen_x, seen_y]) in (0..).zip(actors) {
            let [true_x, true_y, ..] = walker(tick, id);
            assert!((x - true_x).hypot(y - true_y) < 1e-4);
            errors.extend(Some((x - seen_x).hypot(y - seen_y)).filter(|error| !error.is_nan()));
        }
    }
    assert!(is_near(errors.iter().sum::<f64>() / errors.len() as f64, "mean_position_error"));
}

#[test]
fn an_entity_is_shown_from_its_first_row_to_its_last_and_holds_still_between_rows() {
    let workspace =
        Workspace::with("tick,id,x,y\n-7,</script>,1,0\n-5,</script>,2,0\n-5,b,5,0\n-3,b,6,0\n");
    workspace.report("--report out.html");
    let data = page_data(&workspace);
    let truths = |actors: Vec<[f64; 4]>| actors.iter().map(|[x, ..]| *x).collect::<Vec<_>>();
    let truths: Vec<_> = frames(&data).into_iter().map(truths).collect();
    assert_eq!(truths, [&[1.0][..], &[1.0], &[2.0, 5.0], &[5.0], &[6.0]]);
    assert_eq!(data["playback"]["labels"], json!([["Entity", "</script>"], ["Entity", "b"]]));
    assert_eq!(data["firstTick"], "-7");
}

#[test]
fn the_playback_looks_down_whichever_of_y_and_z_is_up() {
    for (header, axes) in [("x,y,z", ["x", "y"]), ("x,z,y", ["x", "z"])] {
        let workspace = Workspace::with(format!("tick,id,{header}\n0,a,0,0,100\n1,a,9,9,101\n"));
        workspace.report("--report out.html");
        assert_eq!(page_data(&workspace)["axes"], json!(axes));
    }
}

#[test]
fn a_report_that_cannot_be_written_stops_the_run_before_it_starts() {
    let workspace = Workspace::with(walkers());
    workspace
        .assert_fails("trace.csv --packets p.txt --report no/out.html", &["cannot write no/out"]);
    assert_eq!(workspace.read("p.txt"), "");
}
