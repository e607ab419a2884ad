//! What decides which actors one client gets: its viewers, groups and levels.

use foldhash::{HashMap, HashSet};
use tickwire_codec::NetId;

use super::viewer::Viewer;
use crate::{
    base::{
        Error, LevelId,
        limits::{MAX_PREDICTED, MAX_VIEWERS},
    },
    schema::SharedProtocol,
    world::{Group, World},
};

/// What the game has said about one client. It outlives a connection, if the client resumes.
#[derive(Debug, Default)]
pub(crate) struct Interest {
    pub viewers: Vec<Viewer>,
    pub groups: HashSet<Group>,
    pub hidden: HashSet<NetId>,
    pub dormant: HashSet<NetId>,
    /// The digest of each level that the client says it has loaded.
    pub levels: HashMap<LevelId, u64>,
    /// The actors that the client predicts, the most important first.
    pub predicted: Vec<NetId>,
    pub is_replay: bool,
    /// What the client has of the protocol. It is sent no other type of object or of RPC.
    pub shared: SharedProtocol,
    /// Whether the relevancy of any actor may have changed.
    pub needs_rescan: bool,
    /// The actors of which it may have.
    pub reviewed: HashSet<NetId>,
}

impl Interest {
    pub fn set_viewers(&mut self, world: &World, viewers: &[Viewer]) -> Result<(), Error> {
        Error::check("the number of viewers", viewers.len(), 0, MAX_VIEWERS)?;
        let followed =
            |viewers: &[Viewer], id| viewers.iter().any(|viewer| viewer.followed == Some(id));
        let mut projected = [Viewer::at([0.0]); MAX_VIEWERS];
        for (viewer, projected) in viewers.iter().zip(&mut projected) {
            Error::check_positive("a viewer's zoom", viewer.zoom)?;
            let known = self
                .viewers
                .iter()
                .find(|old| old.followed.is_some() && old.followed == viewer.followed);
            if let (Some(id), None) = (viewer.followed, known) {
                world.require_actor(id)?;
            }
            let position = world
                .space
                .project(known.unwrap_or(viewer).position)
                .ok_or(Error::NotFinite("a viewer's position"))?;
            *projected = Viewer { position, ..*viewer };
        }
        let mut followed_ids =
            self.viewers.iter().chain(viewers).filter_map(|viewer| viewer.followed);
        let sees_all = |viewers: &[Viewer]| viewers.iter().any(|viewer| viewer.is_everywhere);
        self.needs_rescan |= self.viewers.is_empty() != viewers.is_empty()
            || sees_all(&self.viewers) != sees_all(viewers)
            || followed_ids.any(|id| followed(&self.viewers, id) != followed(viewers, id));
        projected[..viewers.len()].clone_into(&mut self.viewers);
        Ok(())
    }

    pub fn set_predicted(&mut self, world: &mut World, actors: &[NetId]) -> Result<(), Error> {
        if self.predicted == actors {
            return Ok(());
        }
        Error::check("the number of predicted actors", actors.len(), 0, MAX_PREDICTED)?;
        for (position, &id) in actors.iter().enumerate() {
            let actor = world.require_actor(id)?;
            if actors[..position].contains(&id) {
                return Err(Error::NotAllowed(id, "is listed twice"));
            }
            // A static actor has no channel until it is modified.
            world.mark_modified(actor);
        }
        self.reviewed.extend(self.predicted.iter().filter(|id| !actors.contains(id)));
        self.reviewed.extend(actors.iter().filter(|id| !self.predicted.contains(id)));
        actors.clone_into(&mut self.predicted);
        Ok(())
    }

    pub fn follows(&self, id: NetId) -> bool {
        self.viewers.iter().any(|viewer| viewer.followed == Some(id))
    }

    pub fn has_loaded(&self, world: &World, level: LevelId) -> bool {
        world.level(level).is_some_and(|loaded| self.levels.get(&level) == Some(&loaded.digest))
    }

    /// A client of another version reports a digest of what the two have in common of a level. If that is
    /// right, it counts as the digest of the whole.
    pub fn match_level(&mut self, world: &World, level: LevelId) {
        if let Some((loaded, reported)) = world.level(level).zip(self.levels.get_mut(&level))
            && *reported == loaded.digests.of(&self.shared)
        {
            *reported = loaded.digest;
        }
    }

    pub(super) fn follow_actors(&mut self, world: &World) {
        for viewer in &mut self.viewers {
            let followed = viewer.followed.and_then(|id| world.index_of(id).ok());
            viewer.position = followed
                .and_then(|followed| world.actor_data(followed).position)
                .unwrap_or(viewer.position);
        }
    }

    /// Drops what was said about actors that are gone.
    pub fn forget_despawned(&mut self, world: &World) {
        for set in [&mut self.hidden, &mut self.dormant, &mut self.reviewed]
            .into_iter()
            .filter(|set| !set.is_empty())
        {
            for despawn in &world.changes.despawned {
                set.remove(&despawn.id);
            }
        }
    }
}
