//! The types that tickwire brings are in users' captures, so their schemas are stored formats.
//! Never write the golden file again.

use std::io::Cursor;

use tickwire_movement::{Base, Placement, Pose, Posture, collision::BodyId};
use tickwire_replication::{
    capture::{Playback, PlaybackConfig},
    transform::{Transform2, Transform3},
    *,
};

const VERSION_1: &[u8] = include_bytes!("golden/ready-made-v1.twc");

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Cooldown {
    left: Ramp,
}

#[derive(Wire, Debug, PartialEq)]
struct Shot(Frame);

#[test]
fn a_capture_of_the_first_version_opens_with_the_ready_made_types() {
    let protocol = Protocol::builder()
        .actor::<Placement>()
        .actor::<Posture>()
        .actor::<Transform2>()
        .actor::<Transform3>()
        .actor::<Cooldown>()
        .rpc::<Shot>(Direction::Both)
        .build()
        .unwrap();
    let (base, pose) = (Base::Body(BodyId::new(3)), Pose::at([1.0, 2.0, 3.0]));
    let cooldown = Cooldown { left: Ramp::toward(Tick::new(0), 5.0, 0.0, 90) };
    let shot = Shot(Tick::new(7).into());

    let config = PlaybackConfig::new().protocol(&protocol);
    let mut playback = Playback::open(Cursor::new(VERSION_1), config).unwrap();
    assert_eq!(playback.differences().count(), 0);
    while playback.step().unwrap().is_some() {}
    let (client, id) = (playback.client_mut(), NetId::dynamic);

    let placement = client.get::<Placement>(id(1)).unwrap();
    assert_eq!((placement.base(), placement.local().unwrap().position()), (base, pose.position()));
    assert_eq!(client.get::<Posture>(id(2)).unwrap().clip(), None);
    assert_eq!(client.get::<Transform2>(id(3)).unwrap().position, [4.0, 5.0]);
    assert_eq!(client.get::<Transform3>(id(4)).unwrap().position, [6.0, 7.0, 8.0]);
    assert_eq!(client.get::<Cooldown>(id(5)), Ok(cooldown));
    let call = std::iter::from_fn(|| client.poll_event()).find_map(|event| match event {
        ClientEvent::Rpc { rpc, .. } => rpc.read::<Shot>(),
        _ => None,
    });
    assert_eq!(call, Some(shot));
}
