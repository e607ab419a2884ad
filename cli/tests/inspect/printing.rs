use serde_json::json;

use crate::fixture::*;

#[test]
fn the_summary_counts_what_was_recorded() {
    let fixture = Fixture::new();
    let summary = &fixture.json("")["summary"];
    assert_eq!(summary["file_bytes"], fixture.path("match.twc").metadata().unwrap().len());
    assert_eq!(summary["spawns_by_type"], json!({"Buoy": 2, "Score": 1, "Ship": 1}));
    let figures = ["ticks", "seconds", "spawns", "most_objects", "calls"]
        .map(|key| summary[key].as_f64().unwrap());
    assert_eq!(figures, [150.0, 5.0, 4.0, 3.0, 2.0]);

    let text = fixture.inspect("");
    assert_line(&text, "match.twc: a spectator's view, in format version 1");
    assert_line(&text, "Spawns 4 at most 3 objects at once");
    assert_line(&text, r"map harbour\u{1b}[2J");
}

#[test]
fn the_schema_has_each_fields_encoding_and_settings_and_the_calls() {
    let fixture = Fixture::new();
    let text = fixture.inspect("--schema");
    assert_line(&text, "position 3 x step 0.1, the position, rate `velocity`");
    assert_line(&text, "ammo integer 0..=255, to owner");
    assert_line(&text, "Horn {u8}");
    let types = &fixture.json("--schema --type Ship")["schema"]["types"];
    assert_eq!(
        (types.as_array().unwrap().len(), &types[0]["fields"][0]["rate"]),
        (1, &json!("velocity"))
    );
}

#[test]
fn the_bytes_by_field_add_up_to_the_ticks_bytes() {
    let fixture = Fixture::new();
    let fields = fixture.json("--fields")["fields"].as_array().unwrap().clone();
    let total: u64 = fields.iter().map(|field| field["bytes"].as_u64().unwrap()).sum();
    assert_eq!(fixture.json("")["summary"]["unpacked_bytes"], total);
    // Three axes that each move by less than 64 steps take three bytes.
    let position = fields.iter().find(|field| field["field"] == "position").unwrap();
    assert_eq!((&position["changes"], &position["bytes"]), (&json!(149), &json!(447)));
    assert!(fixture.inspect("--fields").lines().any(|line| {
        line.split_whitespace().take(5).eq(["Ship", "position", "149", "447", "2.98"])
    }));
}

#[test]
fn the_world_at_a_tick_has_numbers_strings_references_and_subobjects() {
    let fixture = Fixture::new();
    let objects = &fixture.json("--tick 33")["world"]["objects"];
    let ship = json!({
        "position": [3.3, 0.0, 33.0], "velocity": [3.0, 0.0, 30.0], "yaw": objects[0]["fields"]["yaw"].as_f64().filter(|yaw| (yaw - 1.57).abs() < 0.01),
        "health": 90, "ammo": 0, "name": "Ada \"B\"", "target": [1, "#2"], "cargo": {"items": 2, "bytes": 4},
    });
    assert_eq!(objects[0]["fields"], ship);
    assert_eq!(
        (&objects[1]["fields"]["place"], &objects[1]["fields"]["id"]),
        (&json!([0.3, -4.0]), &json!("NaN"))
    );

    let text = fixture.inspect("--tick 50");
    assert_line(&text, "The world at tick 50: 2 objects");
    assert_line(&text, "#3 Score of #1");
    assert_line(&text, "position 5, 0, 50");
}

#[test]
fn the_report_has_each_ticks_bytes_and_the_objects_seen_from_above() {
    let fixture = Fixture::new();
    let summary = &fixture.json("--report page.html")["summary"];
    let page = fixture.read("page.html");
    let start = page.find("{\"axes\"").or(page.find("{\"overview\"")).unwrap();
    let data: serde_json::Value =
        serde_json::Deserializer::from_str(&page[start..]).into_iter().next().unwrap().unwrap();
    let bytes =
        data["bytes"]["down"].as_array().unwrap().iter().map(|span| span[0].as_u64().unwrap());
    assert_eq!(
        (bytes.len() as u64, json!(bytes.sum::<u64>())),
        (TICKS, summary["unpacked_bytes"].clone())
    );
    assert_eq!(data["playback"]["labels"], json!([["Ship", "#1"], ["Buoy", "#2"]]));
    assert_eq!(data["axes"], json!(["x", "z"]));
}
