//! One client's inputs on the server: exactly one for each tick, whenever and however often they come.

use std::collections::VecDeque;

use tickwire_replication::{Frame, StreamReceiver, Tick, codec::DecodeError};

use crate::{
    limits::{MAX_INPUT_LEAD, MAX_PRESS_DELAY},
    rollback::{
        simulation::SharedSimulation, stats::InputStats, stepper::BodyStepper,
        stream::RollbackStream,
    },
    server::stream::MAX_MESSAGES,
    wire::{
        input::PackedInput,
        moves::{Message, Move, MoveCoder},
        section::MoveSection,
    },
};

/// An input that has arrived.
pub(super) struct ReceivedInput<I> {
    pub tick: Tick,
    pub input: (PackedInput, I),
    pub frame: Option<Frame>,
    has_press: bool,
}

pub(super) struct InputQueue<S: SharedSimulation> {
    /// The inputs that wait for their ticks, in order.
    waiting: VecDeque<ReceivedInput<S::Input>>,
    /// The inputs with a press that came late, oldest first.
    late_presses: VecDeque<ReceivedInput<S::Input>>,
    /// The newest input that has arrived, with its tick.
    pub newest: Option<(Tick, S::Input)>,
    /// The newest input whose tick has come, with the tick from which it counts as known.
    last: Option<(Tick, S::Input)>,
    /// The most ticks by which an input has been late since the last report.
    pub lateness: Option<i64>,
    pub stats: InputStats,
}

impl<S: SharedSimulation> InputQueue<S> {
    pub fn new() -> Self {
        let (waiting, late_presses, newest, last, lateness, stats) = Default::default();
        Self { waiting, late_presses, newest, last, lateness, stats }
    }

    /// Reads the inputs that have arrived before the step of `tick`.
    pub fn receive(
        &mut self,
        section: &mut MoveSection<RollbackStream>,
        tick: Tick,
        stepper: &BodyStepper<S>,
    ) {
        let MoveSection { receiver, stream, .. } = section;
        if self.stats.violation.is_none() {
            self.stats.violation = self.read(receiver, &mut stream.inputs, tick, stepper).err();
        }
        if self.stats.violation.is_some() {
            receiver.consume(receiver.ready().len());
        }
        while let Some(late) = pop_front_if(&mut self.waiting, |it| it.tick < tick) {
            self.last = Some((Tick::new(tick.get() - 1), late.input.1.clone()));
            self.late_presses.extend(late.has_press.then_some(late));
        }
        let longest_delay = stepper.ticks_in(MAX_PRESS_DELAY);
        self.late_presses.retain(|press| tick.since(press.tick) <= longest_delay);
    }

    /// The input of `tick`, and the frame that the client drew when it made that. A late press takes the
    /// place of the first input that has none.
    pub fn take(
        &mut self,
        tick: Tick,
        stepper: &BodyStepper<S>,
    ) -> ((PackedInput, S::Input), Option<Frame>) {
        let on_time = pop_front_if(&mut self.waiting, |it| it.tick == tick);
        match &on_time {
            Some(received) => {
                self.last = Some((tick, received.input.1.clone()));
                self.stats.on_time += 1;
            }
            None => self.stats.guessed += u64::from(self.last.is_some()),
        }
        let has_press = on_time.as_ref().is_some_and(|it| it.has_press);
        match (pop_front_if(&mut self.late_presses, |_| !has_press).or(on_time), &self.last) {
            (Some(received), _) => (received.input, received.frame),
            (None, Some((known_at, last))) => {
                (stepper.prepare_guess(last, tick.since(*known_at)), None)
            }
            (None, None) => (stepper.hands_off.clone(), None),
        }
    }

    /// Forgets the inputs up to `tick` of a client that has no seat, so that none acts on its next one.
    pub fn skip(&mut self, tick: Tick) {
        self.waiting.retain(|it| it.tick > tick);
        self.late_presses.clear();
        self.last = None;
    }

    fn read(
        &mut self,
        receiver: &mut StreamReceiver,
        coder: &mut MoveCoder,
        tick: Tick,
        stepper: &BodyStepper<S>,
    ) -> Result<(), DecodeError> {
        let (mut count, mut taken) = (0, 0);
        while count < MAX_MESSAGES
            && let Some((messages, length)) = coder.read(&receiver.ready()[taken..], 1)?
        {
            (count, taken) = (count + messages.len(), taken + length);
            for message in messages {
                let Message::Move(new) = message else {
                    return Err(DecodeError::new(0, "a message is no input"));
                };
                self.push(new, tick, stepper)?;
            }
        }
        receiver.consume(taken);
        Ok(())
    }

    fn push(&mut self, new: Move, now: Tick, stepper: &BodyStepper<S>) -> Result<(), DecodeError> {
        let Move { input: packed, tick, frame, .. } = new;
        let input = stepper.unpack(&packed)?;
        let is_repeated = self.newest.as_ref().is_some_and(|(newest, _)| tick <= *newest);
        if is_repeated || tick.since(now) > stepper.ticks_in(MAX_INPUT_LEAD) {
            self.stats.discarded += 1;
            return Ok(());
        }
        self.lateness = self.lateness.max(Some(now.get().wrapping_sub(tick.get()) as i64));
        let previous = self.newest.replace((tick, input.clone())).map(|(_, previous)| previous);
        let has_press =
            stepper.simulation.has_press(previous.as_ref().unwrap_or(&stepper.hands_off.1), &input);
        self.waiting.push_back(ReceivedInput { tick, input: (packed, input), frame, has_press });
        Ok(())
    }
}

/// `VecDeque` has this only from Rust 1.93 on.
fn pop_front_if<T>(queue: &mut VecDeque<T>, is_due: impl FnOnce(&T) -> bool) -> Option<T> {
    queue.front().is_some_and(is_due).then(|| queue.pop_front())?
}

#[cfg(test)]
mod tests;
