//! Unreal's formats against bytes from replay parsers' tests, which are not part of this repository.

use serde_json::{Value, json};
use tickwire_codec::{format::BitWidth, unreal::*, *};

/// Decodes a vector, checks its length and its re-encoding, and returns the value.
fn read<T: Wire<F>, F>(vector: &Value, format: F) -> Result<T, DecodeError> {
    let hex = vector["hex"].as_str().unwrap();
    let bytes: Vec<_> = (0..hex.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
        .collect();
    let mut reader = BitReader::new(&bytes);
    reader.read_bits(vector["bit_offset"].as_u64().unwrap() as u32).unwrap();
    let mut original = reader.clone();
    let value = T::read_wire(&format, &mut reader)?;
    let bits = reader.position() - original.position();
    assert_eq!(vector["bits"], bits, "{}", vector["id"]);
    if vector["canonical"] == true {
        let mut again = Vec::new();
        let mut writer = BitWriter::appending(&mut again);
        value.write_wire(&format, &mut writer).unwrap();
        assert_eq!(writer.position(), bits, "{}", vector["id"]);
        writer.finish().unwrap();
        let mut again = BitReader::new(&again);
        assert!((0..bits).all(|_| again.read_bit() == original.read_bit()), "{}", vector["id"]);
    }
    Ok(value)
}

fn guid(guid: NetGuid) -> Value {
    json!({ "id": guid.0, "kind": format!("{:?}", guid.kind()).to_lowercase() })
}

fn export(found: &NetGuidExport) -> Value {
    let mut value = guid(found.guid);
    value["flags"] = json!((found.guid.0 != 0).then_some(found.flags));
    if let Some(path) = &found.path {
        (value["outer"], value["name"], value["checksum"]) =
            (export(&path.outer), json!(path.name), json!(path.checksum));
    }
    value
}

fn decoded(vector: &Value) -> Result<Value, DecodeError> {
    let number = |name: &str| vector["params"][name].as_u64().unwrap() as u32;
    let rotator = |name| if number(name) == 8 { Rotator::Byte } else { Rotator::Short };
    let decimals = |name| [Decimals::Zero, Decimals::One, Decimals::Two][number(name) as usize];
    let valued = |value: [f64; 3]| json!({ "value": value });
    Ok(match vector["format"].as_str().unwrap() {
        "bits" if vector["params"]["signed"] == true => {
            json!(read::<i64, _>(vector, BitWidth::new(number("bits")).unwrap())?)
        }
        "bits" => json!(read::<u64, _>(vector, BitWidth::new(number("bits")).unwrap())?),
        "bounded_int" => json!(read::<u32, _>(vector, BoundedInt::new(number("max")))?),
        "packed_int" => json!(read::<u32, _>(vector, PackedInt)?),
        "packed_vector_ue4" => {
            valued(read(vector, PackedVector::new(number("scale"), number("max_bits"), 1))?)
        }
        "packed_vector_ue5" => valued(read(vector, PackedVector::new(number("scale"), 24, 23))?),
        "fixed_float" => {
            json!({ "value": read::<f64, _>(vector, FixedFloat::new(1, number("bits")))? })
        }
        "normal" => valued(read(vector, FixedFloat::NORMAL)?),
        "rotator" => json!({ "degrees": read::<[f64; 3], _>(vector, rotator("width"))? }),
        "fstring" => json!(read::<String, _>(vector, FString)?),
        "net_guid" => guid(read(vector, Lossless)?),
        "net_guid_export" => export(&read(vector, Lossless)?),
        "rep_movement" => {
            let mut format = RepMovementFormat::new(number("version"));
            (format.location, format.velocity) =
                (decimals("location_decimals"), decimals("velocity_decimals"));
            format.rotation = rotator("rotation_width");
            let found: RepMovement = read(vector, format)?;
            json!({
                "asleep": found.asleep,
                "physics": found.angular_velocity.is_some(),
                "location": valued(found.location),
                "rotation": { "degrees": found.rotation },
                "linear_velocity": valued(found.linear_velocity),
                "angular_velocity": found.angular_velocity.map(valued),
                "has_server_frame": found.server_frame.is_some(),
                "has_physics_handle": found.physics_handle.is_some(),
                "has_acceleration": found.acceleration.is_some(),
            })
        }
        other => panic!("unknown format {other}"),
    })
}

/// The integer codes are not compared: at this tolerance the values determine them.
fn agrees(found: &Value, expected: &Value) -> bool {
    match expected {
        Value::Object(fields) => fields.iter().all(|(name, field)| {
            ["quantized", "code", "codes"].contains(&name.as_str()) || agrees(&found[name], field)
        }),
        Value::Array(items) => items.iter().enumerate().all(|(at, item)| agrees(&found[at], item)),
        Value::Number(number) if number.is_f64() => {
            found.as_f64().is_some_and(|found| (found - number.as_f64().unwrap()).abs() < 1e-8)
        }
        _ => found == expected,
    }
}

#[test]
#[ignore = "needs the path of vectors.json in UNREAL_VECTORS"]
fn every_vector_decodes_or_is_refused_as_stated() {
    let file = std::fs::read(std::env::var("UNREAL_VECTORS").unwrap()).unwrap();
    let all: Value = serde_json::from_slice(&file).unwrap();
    let vectors = all["vectors"].as_array().unwrap();
    assert_eq!(vectors.len(), 134);
    for vector in vectors {
        match decoded(vector) {
            Ok(found) => assert!(agrees(&found, &vector["expected"]), "{found} for {vector}"),
            Err(error) => assert_eq!(vector["error"], true, "{}: {error}", vector["id"]),
        }
    }
}
