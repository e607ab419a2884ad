//! The server's side of one connection: it hears moves, and answers them.

use std::{collections::VecDeque, time::Duration};

use tickwire_replication::{
    Time,
    codec::{DecodeError, encode},
};

use crate::{
    error::MoveError,
    limits::MAX_ANSWER_BACKLOG,
    section_user::{Claimed, SectionClaim},
    server::actor::{News, Queued, ServerActor, UnsentEvent},
    simulation::{MoveNumber, Simulation},
    stepper::Stepper,
    wire::{
        answer::{Answer, Correction},
        moves::{Item, MoveCoder},
        pipe::{End, Pipe},
    },
};

/// The least time between two corrections.
const CORRECTION_INTERVAL: Duration = Duration::from_millis(100);

/// The most corrections that a client may not have applied yet.
const MAX_UNAPPLIED: usize = 32;

/// The most items that are read from one client for one run.
const MAX_ITEMS: usize = 2048;

/// The spell of no actor: that of a client which must be told again what it controls.
const STALE: u64 = 0;

type AnswerOf<S> = Answer<<S as Simulation>::State, <S as Simulation>::Event>;

/// A correction on its way.
struct Unapplied {
    spell: u64,
    number: MoveNumber,
    is_start: bool,
}

pub(crate) struct ServerStream {
    coder: MoveCoder,
    claim: SectionClaim,
    violation: Option<DecodeError>,
    /// The spell of control that the client was last told of.
    told: Option<u64>,
    /// The spell that the client's next move belongs to, and the number of the move before.
    heard: Option<(u64, MoveNumber)>,
    unapplied: VecDeque<Unapplied>,
    answered: MoveNumber,
    corrected_at: Option<Time>,
}

impl ServerStream {
    pub fn new(coder: MoveCoder, claim: SectionClaim) -> Self {
        Self {
            coder,
            claim,
            violation: None,
            told: None,
            heard: None,
            unapplied: VecDeque::new(),
            answered: MoveNumber::default(),
            corrected_at: None,
        }
    }
}

/// Hands what the client has said to the actor that it controls.
pub(super) fn hear<S: Simulation>(
    End { pipe, talk }: &mut End<ServerStream>,
    mut mover: Option<&mut ServerActor<S>>,
    stepper: &Stepper<S>,
) -> Result<(), MoveError> {
    if talk.claim.claim(&stepper.user)? == Claimed::TakenOver {
        // The spells so far were another move server's.
        talk.told = talk.told.map(|_| STALE);
        talk.heard.iter_mut().for_each(|(spell, _)| *spell = STALE);
        talk.unapplied.iter_mut().for_each(|correction| correction.spell = STALE);
    }
    if talk.violation.is_none() {
        talk.violation = talk.read(pipe, mover.as_deref_mut(), stepper).err();
    }
    if talk.violation.is_some() {
        pipe.receiver.take(pipe.receiver.ready().len());
    }
    if let Some(mover) = mover {
        mover.has_gap = pipe.receiver.has_gap();
        mover.is_starting = talk.told != Some(mover.spell);
        mover.stats.violation.clone_from(&talk.violation);
    }
    Ok(())
}

/// Sends the client its events, and what else is new unless the last answer still waits for room.
pub(super) fn answer<S: Simulation>(
    End { pipe, talk }: &mut End<ServerStream>,
    mover: Option<&mut ServerActor<S>>,
    events: Vec<UnsentEvent<S::Event>>,
    now: Time,
) -> Result<(), MoveError> {
    let must_wait = pipe.sender.is_backed_up() || talk.unapplied.len() >= MAX_UNAPPLIED;
    for UnsentEvent { spell, number, event } in events {
        if talk.told == Some(spell) && pipe.sender.backlog() < MAX_ANSWER_BACKLOG {
            let answer = AnswerOf::<S>::Event { moves: number.0 - talk.answered.0, event };
            pipe.sender.push(&encode(&answer).map_err(MoveError::State)?);
        }
    }
    let answer = match mover {
        _ if must_wait => None,
        Some(mover) if talk.told == Some(mover.spell) => talk.judge(mover, now),
        None if talk.told.is_none() => None,
        mover => Some(talk.hand_over(mover)),
    };
    if let Some(answer) = answer {
        pipe.sender.push(&encode(&answer).map_err(MoveError::State)?);
    }
    Ok(())
}

impl ServerStream {
    fn read<S: Simulation>(
        &mut self,
        pipe: &mut Pipe,
        mut mover: Option<&mut ServerActor<S>>,
        stepper: &Stepper<S>,
    ) -> Result<(), DecodeError> {
        let (mut count, mut taken) = (0, 0);
        while count < MAX_ITEMS
            && let Some((items, length)) =
                self.coder.read(&pipe.receiver.ready()[taken..], stepper.check_every())?
        {
            (count, taken) = (count + items.len(), taken + length);
            for item in items {
                self.take(item, mover.as_deref_mut(), stepper)?;
            }
        }
        pipe.receiver.take(taken);
        Ok(())
    }

    fn take<S: Simulation>(
        &mut self,
        item: Item,
        mover: Option<&mut ServerActor<S>>,
        stepper: &Stepper<S>,
    ) -> Result<(), DecodeError> {
        let out_of_turn = |what| DecodeError::new(0, what);
        match item {
            Item::Corrected => {
                let applied = self.unapplied.pop_front();
                let Unapplied { spell, number, is_start } = applied
                    .ok_or_else(|| out_of_turn("a correction is claimed that was not sent"))?;
                let last = self.heard.filter(|_| !is_start).map_or(number, |(_, last)| last);
                self.heard = Some((spell, last.max(number)));
            }
            Item::Move(made) => {
                let heard = self.heard.as_mut();
                let (spell, number) =
                    heard.ok_or_else(|| out_of_turn("a move comes before control was given"))?;
                *number = number.after(1);
                let input = stepper.admit(&made.input)?;
                if let Some(mover) = mover.filter(|mover| mover.spell == *spell) {
                    let digest = made.digest.filter(|_| self.unapplied.is_empty());
                    mover.offer(
                        *number,
                        Queued { input, tick: made.tick, frame: made.frame, digest },
                    );
                }
            }
            Item::Restart => self.told = self.told.map(|_| STALE),
            Item::Camera(camera) => {
                if let Some(mover) = mover.filter(|mover| mover.is_ragdoll) {
                    mover.camera = Some(camera);
                }
            }
        }
        Ok(())
    }

    fn hand_over<S: Simulation>(&mut self, mover: Option<&mut ServerActor<S>>) -> AnswerOf<S> {
        self.told = mover.as_ref().map(|mover| mover.spell);
        match mover {
            Some(mover) if !mover.is_ragdoll => {
                mover.queue.clear();
                mover.news = News { is_teleport: mover.news.is_teleport, ..News::default() };
                self.answered = mover.progress.number;
                Answer::Start {
                    actor: mover.actor,
                    number: self.answered.0,
                    correction: self.correct(mover, true),
                    settings: std::mem::take(&mut mover.unlisted_settings),
                }
            }
            mover => Answer::Stop { ragdoll: mover.map(|mover| mover.actor) },
        }
    }

    fn judge<S: Simulation>(
        &mut self,
        mover: &mut ServerActor<S>,
        now: Time,
    ) -> Option<AnswerOf<S>> {
        let News { is_wrong, is_edited, is_late, .. } = mover.news;
        if mover.is_ragdoll {
            None
        } else if is_edited || is_wrong || is_late {
            // The client's own faults wait until it has applied what is already on its way.
            let is_due = (is_edited || self.unapplied.is_empty())
                && self.corrected_at.is_none_or(|last| now.since(last) >= CORRECTION_INTERVAL);
            is_due.then(|| {
                self.corrected_at = Some(now);
                mover.stats.corrections += 1;
                let moves = self.advance_to(mover.progress.number);
                Answer::Correction { moves, correction: self.correct(mover, false) }
            })
        } else {
            Some(Answer::Ack { moves: self.advance_to(mover.news.agreed.take()?) })
        }
    }

    fn correct<S: Simulation>(
        &mut self,
        mover: &mut ServerActor<S>,
        is_start: bool,
    ) -> Correction<S::State> {
        let (progress, news) = (&mover.progress, std::mem::take(&mut mover.news));
        mover.queue.iter_mut().for_each(|queued| queued.digest = None);
        self.unapplied.push_back(Unapplied {
            spell: mover.spell,
            number: progress.number,
            is_start,
        });
        Correction {
            state: progress.state.clone(),
            tick: progress.tick.get(),
            behind: mover.pace.debt() as u64,
            is_late: news.is_late,
            is_teleport: news.is_teleport,
        }
    }

    /// Notes that the moves up to `number` are answered, and returns how many of them were not yet.
    fn advance_to(&mut self, number: MoveNumber) -> u64 {
        number.0 - std::mem::replace(&mut self.answered, number).0
    }
}
