//! The server's end of a connection's move stream: it reads moves, and writes answers.

use std::{collections::VecDeque, time::Duration};

use tickwire_replication::{
    Section, StreamReceiver, Time,
    codec::{DecodeError, encode},
};

use crate::{
    error::MoveError,
    limits::MAX_ANSWER_BACKLOG,
    section_user::{Claimed, SectionClaim},
    server::{
        actor::{PendingAnswer, QueuedMove, ServerActor, UnsentEvent},
        event::OpenSpawn,
    },
    simulation::{MoveNumber, Simulation},
    stepper::Stepper,
    wire::{
        answer::{Answer, Correction},
        moves::{Message, MoveCoder},
        section::MoveSection,
    },
};

/// The least time between two corrections.
const CORRECTION_INTERVAL: Duration = Duration::from_millis(100);

/// The most corrections that a client may not have applied yet.
const MAX_UNAPPLIED: usize = 32;

/// The most messages that are read from one client in one update.
pub(crate) const MAX_MESSAGES: usize = 2048;

/// A control epoch that no actor has. A client that was told of it is told again what it controls.
const STALE_EPOCH: u64 = 0;

type AnswerOf<S> = Answer<<S as Simulation>::State, <S as Simulation>::Event>;

/// A correction or a start that the client has not yet said it has applied.
struct SentCorrection {
    epoch: u64,
    number: MoveNumber,
    is_start: bool,
}

/// What the server keeps of a move stream for as long as the connection lasts.
pub(crate) struct ServerStream {
    coder: MoveCoder,
    claim: SectionClaim,
    /// Why the client's bytes could not be read. All further ones are ignored.
    violation: Option<DecodeError>,
    /// The control epoch that the client was last told of, if it controls an actor.
    announced_epoch: Option<u64>,
    /// The control epoch and the number of the last move received. The next move follows it.
    last_received: Option<(u64, MoveNumber)>,
    unapplied: VecDeque<SentCorrection>,
    /// The move that the last ack, correction or start was for.
    answered: MoveNumber,
    corrected_at: Option<Time>,
}

impl ServerStream {
    pub fn new(coder: MoveCoder, claim: SectionClaim) -> Self {
        Self {
            coder,
            claim,
            violation: None,
            announced_epoch: None,
            last_received: None,
            unapplied: VecDeque::new(),
            answered: MoveNumber::default(),
            corrected_at: None,
        }
    }
}

/// Reads the client's messages, and queues its moves on the actor that it controls.
pub(super) fn receive<S: Simulation>(
    MoveSection { receiver, stream, .. }: &mut MoveSection<ServerStream>,
    mut actor: Option<&mut ServerActor<S>>,
    stepper: &Stepper<S>,
) -> Result<(), MoveError> {
    if stream.claim.claim(&stepper.user)? == Claimed::TakenOver {
        // The control epochs so far were counted by another move server.
        stream.announced_epoch = stream.announced_epoch.map(|_| STALE_EPOCH);
        stream.last_received.iter_mut().for_each(|(epoch, _)| *epoch = STALE_EPOCH);
        stream.unapplied.iter_mut().for_each(|correction| correction.epoch = STALE_EPOCH);
    }
    if stream.violation.is_none() {
        stream.violation = stream.read(receiver, actor.as_deref_mut(), stepper).err();
    }
    if stream.violation.is_some() {
        receiver.consume(receiver.ready().len());
    }
    if let Some(actor) = actor {
        actor.awaits_lost_move = receiver.has_gap();
        actor.is_starting = stream.announced_epoch != Some(actor.epoch);
        actor.stats.violation.clone_from(&stream.violation);
    }
    Ok(())
}

/// Sends the client its events, and then an ack, a correction or a change of control. A correction
/// waits while an earlier one has not left, and the others while any earlier bytes have not.
pub(super) fn answer<S: Simulation>(
    section: &mut MoveSection<ServerStream>,
    actor: Option<&mut ServerActor<S>>,
    events: Vec<UnsentEvent<S::Event>>,
    now: Time,
) -> Result<(), MoveError> {
    let is_backed_up = section.is_backed_up();
    let must_wait = section.is_urgent() || section.stream.unapplied.len() >= MAX_UNAPPLIED;
    let MoveSection { sender, stream, urgent_end, .. } = section;
    for UnsentEvent { epoch, number, event } in events {
        let backlog = (sender.end() - sender.acked()) as usize;
        if stream.announced_epoch == Some(epoch) && backlog < MAX_ANSWER_BACKLOG {
            let answer = AnswerOf::<S>::Event { moves: number.0 - stream.answered.0, event };
            sender.push(&encode(&answer).map_err(MoveError::State)?);
        }
    }
    let answer = match actor {
        _ if must_wait => None,
        Some(actor) if stream.announced_epoch == Some(actor.epoch) => {
            stream.ack_or_correct(actor, now, !is_backed_up)
        }
        _ if is_backed_up => None,
        None if stream.announced_epoch.is_none() => None,
        actor => Some(stream.announce_control(actor)),
    };
    if let Some(answer) = answer {
        sender.push(&encode(&answer).map_err(MoveError::State)?);
        if matches!(answer, Answer::Correction { .. }) {
            *urgent_end = sender.end();
        }
    }
    Ok(())
}

/// Tells the client what became of one of its spawns.
pub(super) fn answer_spawn<S: Simulation>(
    section: &mut MoveSection<ServerStream>,
    &OpenSpawn { key, actor, .. }: &OpenSpawn,
) -> Result<(), MoveError> {
    section.sender.push(&encode(&AnswerOf::<S>::Spawned { key, actor }).map_err(MoveError::State)?);
    Ok(())
}

impl ServerStream {
    fn read<S: Simulation>(
        &mut self,
        receiver: &mut StreamReceiver,
        mut actor: Option<&mut ServerActor<S>>,
        stepper: &Stepper<S>,
    ) -> Result<(), DecodeError> {
        let (mut count, mut taken) = (0, 0);
        while count < MAX_MESSAGES
            && let Some((messages, length)) =
                self.coder.read(&receiver.ready()[taken..], stepper.check_every())?
        {
            (count, taken) = (count + messages.len(), taken + length);
            for message in messages {
                self.on_message(message, actor.as_deref_mut(), stepper)?;
            }
        }
        receiver.consume(taken);
        Ok(())
    }

    fn on_message<S: Simulation>(
        &mut self,
        message: Message,
        actor: Option<&mut ServerActor<S>>,
        stepper: &Stepper<S>,
    ) -> Result<(), DecodeError> {
        let unexpected = |what| DecodeError::new(0, what);
        match message {
            Message::Corrected => {
                let applied = self.unapplied.pop_front();
                let SentCorrection { epoch, number, is_start } = applied
                    .ok_or_else(|| unexpected("a correction is claimed that was not sent"))?;
                let last =
                    self.last_received.filter(|_| !is_start).map_or(number, |(_, last)| last);
                self.last_received = Some((epoch, last.max(number)));
            }
            Message::Move(new_move) => {
                let last_received = self.last_received.as_mut();
                let (epoch, number) = last_received
                    .ok_or_else(|| unexpected("a move comes before control was given"))?;
                *number = number.after(1);
                let input = stepper.unpack_input(&new_move.input)?;
                if let Some(actor) = actor.filter(|actor| actor.epoch == *epoch) {
                    let digest = new_move.digest.filter(|_| self.unapplied.is_empty());
                    actor.enqueue(
                        *number,
                        QueuedMove { input, tick: new_move.tick, frame: new_move.frame, digest },
                    );
                }
            }
            Message::Restart => self.announced_epoch = self.announced_epoch.map(|_| STALE_EPOCH),
            Message::Camera(camera) => {
                if let Some(actor) = actor.filter(|actor| actor.is_ragdoll) {
                    actor.camera = Some(camera);
                }
            }
        }
        Ok(())
    }

    /// Tells the client which actor it controls now, if any.
    fn announce_control<S: Simulation>(
        &mut self,
        actor: Option<&mut ServerActor<S>>,
    ) -> AnswerOf<S> {
        self.announced_epoch = actor.as_ref().map(|actor| actor.epoch);
        match actor {
            Some(actor) if !actor.is_ragdoll => {
                actor.queue.clear();
                actor.pending = PendingAnswer {
                    is_teleport: actor.pending.is_teleport,
                    ..PendingAnswer::default()
                };
                self.answered = actor.snapshot.number;
                Answer::Start {
                    actor: actor.id,
                    number: self.answered.0,
                    correction: self.correct(actor, true),
                    settings: std::mem::take(&mut actor.unlisted_settings),
                }
            }
            actor => Answer::Stop { ragdoll: actor.map(|actor| actor.id) },
        }
    }

    fn ack_or_correct<S: Simulation>(
        &mut self,
        actor: &mut ServerActor<S>,
        now: Time,
        may_ack: bool,
    ) -> Option<AnswerOf<S>> {
        let PendingAnswer { is_wrong, is_edited, is_late, .. } = actor.pending;
        if actor.is_ragdoll {
            None
        } else if is_edited || is_wrong || is_late {
            // A failed check waits for the corrections in flight, which may already fix it. An edit
            // does not.
            let is_due = (is_edited || self.unapplied.is_empty())
                && self.corrected_at.is_none_or(|last| now.since(last) >= CORRECTION_INTERVAL);
            is_due.then(|| {
                self.corrected_at = Some(now);
                actor.stats.corrections += 1;
                let moves = self.advance_to(actor.snapshot.number);
                Answer::Correction { moves, correction: self.correct(actor, false) }
            })
        } else {
            Some(Answer::Ack {
                moves: self.advance_to(actor.pending.checked.take_if(|_| may_ack)?),
            })
        }
    }

    /// The actor's state as a correction, which the client must confirm in its stream.
    fn correct<S: Simulation>(
        &mut self,
        actor: &mut ServerActor<S>,
        is_start: bool,
    ) -> Correction<S::State> {
        let (snapshot, pending) = (&actor.snapshot, std::mem::take(&mut actor.pending));
        actor.queue.iter_mut().for_each(|queued| queued.digest = None);
        self.unapplied.push_back(SentCorrection {
            epoch: actor.epoch,
            number: snapshot.number,
            is_start,
        });
        Correction {
            state: snapshot.state.clone(),
            tick: snapshot.tick.get(),
            behind: actor.rate_limiter.moves_behind() as u64,
            is_late: pending.is_late,
            is_teleport: pending.is_teleport,
        }
    }

    /// Notes that the moves up to `number` are answered, and returns how many of them were not yet.
    fn advance_to(&mut self, number: MoveNumber) -> u64 {
        number.0 - std::mem::replace(&mut self.answered, number).0
    }
}
