//! What a verifier takes, and what it refuses with which reason.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};
use tickwire_token::{limits::*, *};

const NOW: u64 = 1_800_000_000;

fn at(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
}

fn setup() -> (PrivateKey, TokenVerifier) {
    let key = PrivateKey::generate().unwrap();
    (key.clone(), TokenVerifier::new("match-7", key.public_keys()))
}

/// A token as any backend might sign it: good claims with these changes, where a null takes one away.
fn signed(key: &PrivateKey, changes: Value) -> String {
    let mut claims = json!({ "sub": "ada", "aud": "match-7", "exp": NOW + 60 });
    let map = claims.as_object_mut().unwrap();
    map.extend(changes.as_object().unwrap().clone());
    map.retain(|_, value| !value.is_null());
    let key = EncodingKey::from_ed_der(pem::parse(key.to_pem()).unwrap().contents());
    jsonwebtoken::encode(&Header::new(Algorithm::EdDSA), &claims, &key).unwrap()
}

fn with_part(token: &str, index: usize, json: &str) -> String {
    let (mut parts, new) = (Vec::from_iter(token.split('.')), BASE64_URL_SAFE_NO_PAD.encode(json));
    parts[index] = &new;
    parts.join(".")
}

#[test]
fn a_token_works_once_and_each_that_is_signed_is_another() {
    let (key, verifier) = setup();
    let claims = Claims::new("ada", "match-7").with("team", 2);
    let tokens = [(); 2].map(|()| key.sign(&claims).unwrap());
    for token in &tokens {
        let taken = verifier.redeem(format!("{token}\r\n")).unwrap();
        assert_eq!((&*taken.player, &taken.custom["team"]), ("ada", &json!(2)));
        assert_eq!(verifier.clone().redeem(token), Err(TokenError::Reused));
    }
}

#[test]
fn each_kind_of_bad_token_is_refused_with_its_reason() {
    use TokenError::*;

    let ((key, verifier), (other_key, _)) = (setup(), setup());
    let good = signed(&key, json!({}));
    let unsigned = good.rsplit_once('.').unwrap().0.to_owned() + ".";
    let public_as_secret = EncodingKey::from_secret(key.public_keys().to_pem().as_bytes()).unwrap();
    let claims = json!({ "sub": "ada", "aud": "match-7", "exp": NOW + 60 });
    let cases = [
        (String::new(), Missing),
        ("sesame".into(), Malformed),
        (format!("Bearer {good}"), Malformed),
        ("a".repeat(5000), TooLong(5000)),
        (unsigned.clone(), Unsigned),
        (with_part(&unsigned, 0, r#"{"alg":"none"}"#), Unsigned),
        (with_part(&good, 0, r#"{"alg":"nOnE"}"#), Unsigned),
        (
            jsonwebtoken::encode(&Header::default(), &claims, &public_as_secret).unwrap(),
            WrongAlgorithm("HS256".into()),
        ),
        (with_part(&good, 0, r#"{"alg":"ML-DSA-44"}"#), WrongAlgorithm("ML-DSA-44".into())),
        (with_part(&good, 1, &claims.to_string().replace("ada", "eve")), BadSignature),
        (signed(&other_key, json!({})), BadSignature),
        (signed(&key, json!({ "aud": "match-8" })), WrongServer),
        (signed(&key, json!({ "exp": NOW - 11 })), Expired),
        (signed(&key, json!({ "exp": -5 })), Expired),
        (signed(&key, json!({ "nbf": NOW + 11 })), NotYetValid),
        (signed(&key, json!({ "exp": NOW * 1000 })), TooLongLived),
        (signed(&key, json!({ "sub": "" })), BadPlayer),
        (signed(&key, json!({ "sub": "a".repeat(MAX_PLAYER + 1) })), BadPlayer),
    ];
    for (token, reason) in cases {
        assert_eq!(verifier.redeem_at(&token, at(NOW)), Err(reason), "{token}");
    }
    let wrong_claims = [
        ("sub", Value::Null),
        ("exp", Value::Null),
        ("aud", Value::Null),
        ("aud", json!(7)),
        ("aud", json!(["match-7", "match-8"])),
    ];
    for (name, value) in wrong_claims {
        let error = verifier.redeem_at(signed(&key, json!({ name: value })), at(NOW)).unwrap_err();
        assert!(matches!(&error, BadClaims(text) if text.contains(name)), "{error}");
    }
    assert!(verifier.redeem_at(good, at(NOW + 70)).is_ok());
}

#[test]
fn no_change_to_a_used_token_makes_it_good_again() {
    let (key, verifier) = setup();
    let (token, mut random) = (signed(&key, json!({})).into_bytes(), fastrand::Rng::with_seed(1));
    verifier.redeem_at(&token, at(NOW)).unwrap();
    let with_byte = |index: usize, byte| [&token[..index], &[byte], &token[index + 1..]].concat();
    let last = (0..=255).map(|byte| with_byte(token.len() - 1, byte));
    let any: Vec<_> =
        (0..token.len()).map(|index| with_byte(index, random.alphanumeric() as u8)).collect();
    let cut = (0..token.len()).map(|length| token[..length].to_vec());
    for changed in last.chain(any).chain(cut).chain([[&token, &b"=="[..]].concat()]) {
        assert!(verifier.redeem_at(changed, at(NOW)).is_err());
    }
}

#[test]
fn a_clock_that_is_set_back_does_not_make_a_forgotten_token_good() {
    let (key, verifier) = setup();
    let (early, late) = (signed(&key, json!({})), signed(&key, json!({ "exp": NOW + 900 })));
    verifier.redeem_at(&early, at(NOW)).unwrap();
    verifier.redeem_at(late, at(NOW + 800)).unwrap();
    assert_eq!(verifier.redeem_at(&early, at(NOW)), Err(TokenError::Expired));
}

#[test]
fn during_a_rotation_both_keys_work_and_afterwards_only_the_new_one() {
    let ((old, verifier), (new, _)) = (setup(), setup());
    let works = |key: &PrivateKey| {
        verifier.redeem(key.sign(&Claims::new("ada", "match-7")).unwrap()).is_ok()
    };
    assert_eq!([&old, &new].map(works), [true, false]);
    verifier.set_keys(
        PublicKeys::from_pem(old.public_keys().to_pem() + &new.public_keys().to_pem()).unwrap(),
    );
    assert_eq!([&old, &new].map(works), [true, true]);
    verifier.set_keys(new.public_keys());
    assert_eq!([&old, &new].map(works), [false, true]);
}

/// Python's PyJWT 2.15 has made this key and this token.
#[test]
fn a_token_of_another_library_is_taken() {
    let key = "-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAbRWko66mU7Pw99MqK7QsEy+Q639bySal2UhicD1iwig=\n-----END PUBLIC KEY-----";
    let token = "eyJhbGciOiJFZERTQSIsImtpZCI6IjIwMjctMDEiLCJ0eXAiOiJKV1QifQ.\
        eyJzdWIiOiJab1x1MDBlYiIsImF1ZCI6WyJtYXRjaC03Il0sImV4cCI6MTgwMDAwMDA2MC41LCJpYXQiOjE4MDAwMDAwMDAsInRlYW0iOjJ9.\
        LLCOa3cr8yhuhobBwL8JLK_JdVnFMQJklLECVtKOS0J7R3PeJP82eioSZ-MWh5Y0oIqwwKyJhi7Sz5JdaCb3CA";
    let verifier = TokenVerifier::new("match-7", PublicKeys::from_pem(key).unwrap());
    let claims = verifier.redeem_at(token, at(NOW)).unwrap();
    assert_eq!((&*claims.player, &claims.custom["team"]), ("Zoë", &json!(2)));
}

#[test]
fn claims_that_no_server_would_take_are_not_signed() {
    let (key, claims) = (setup().0, Claims::new("ada", "match-7"));
    let sign = |claims: Claims| key.sign(&claims).unwrap_err();
    assert!(matches!(sign(claims.clone().with("sub", "eve")), TokenError::BadClaims(_)));
    assert!(matches!(sign(claims.clone().with("notes", "a".repeat(4000))), TokenError::TooLong(_)));
    assert_eq!(
        sign(claims.expiring_at(SystemTime::now() + 2 * MAX_LIFETIME)),
        TokenError::TooLongLived
    );
}

#[test]
fn a_key_file_opens_as_people_save_it_and_a_wrong_one_says_what_is_wrong() {
    let key = setup().0;
    let (private, public) = (key.to_pem(), key.public_keys().to_pem());
    let saved =
        |text: &str| format!("\u{feff}# The key of 2027\r\n\r\n{}\r\n", text.replace('\n', "\r\n"));
    assert_eq!(PublicKeys::from_pem(saved(&public)), Ok(key.public_keys()));
    assert_eq!(PrivateKey::from_pem(saved(&private)).unwrap().public_keys(), key.public_keys());

    let cut_short = public.clone() + &public[..60];
    let other_curve = public.replace("MCowBQYDK2Vw", "MCowBQYDK2Vu");
    let cases = [
        (public.clone() + &private, KeyError::Private),
        (String::new(), KeyError::NotFound("PUBLIC KEY")),
        (other_curve, KeyError::NotEd25519),
        (public.repeat(MAX_KEYS + 1), KeyError::TooMany(MAX_KEYS + 1)),
        (cut_short, KeyError::Damaged("a block has no end".into())),
    ];
    cases.into_iter().for_each(|(text, error)| assert_eq!(PublicKeys::from_pem(text), Err(error)));
    assert_eq!(PrivateKey::from_pem(public).err(), Some(KeyError::NotFound("PRIVATE KEY")));
    assert_eq!(PrivateKey::from_pem(private.repeat(2)).err(), Some(KeyError::Several(2)));
}
