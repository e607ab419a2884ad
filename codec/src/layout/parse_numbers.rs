//! Reads the encodings of integers and floats.

use alloc::format;

use super::{
    leaves::{Integer, IntegerForm, RealForm, Reals, Span},
    parser::{Parsed, Parser},
};
use crate::{
    AngleQuantiser, QuantiserError, RotationQuantiser, ScalarQuantiser, UnitQuantiser,
    lanes::FloatWidth,
};

impl Parser<'_> {
    pub(super) fn integer(&mut self) -> Option<Integer> {
        let range = |this: &mut Self| {
            let min = this.optional_number::<i64>().filter(|_| this.eat("..="))?;
            let max = this.optional_number::<i64>().filter(|&max| min <= max && !this.eat("at"))?;
            Some(Integer::new(IntegerForm::Range, Span { min: min.into(), max: max.into() }))
        };
        let mut integer = self.attempt(range).or_else(|| {
            let values = self.attempt(Self::integer_type)?;
            let form = match () {
                () if self.eat("varint") => IntegerForm::Varint,
                #[cfg(feature = "std")]
                () if self.eat("byte varint") => IntegerForm::ByteVarint,
                () => IntegerForm::Width,
            };
            Some(Integer::new(form, values))
        })?;
        let holds = self.attempt(|this| this.eat("in").then(|| this.integer_type())?);
        integer.holds = holds.unwrap_or(integer.holds);
        Some(integer)
    }

    fn integer_type(&mut self) -> Option<Span> {
        let word = self.word()?;
        let bits = word.strip_prefix(['u', 'i'])?.parse().ok()?;
        (1..=64).contains(&bits).then(|| Span::of_width(bits, word.starts_with('i')))
    }

    fn float_type(&mut self) -> Option<FloatWidth> {
        use FloatWidth::*;
        let widths = [("f16", Half), ("f32", Single), ("f64", Double)];
        widths.into_iter().find(|(word, _)| self.eat(word)).map(|(_, width)| width)
    }

    pub(super) fn reals(&mut self) -> Parsed<Reals> {
        let components =
            |this: &mut Self| this.optional_number::<u32>().filter(|_| this.eat("components as"));
        let (len, form) = (self.attempt(components).unwrap_or(1), self.real_form()?);
        let mut reals = match (form, len) {
            (RealForm::Quaternion(_), 1) => Reals::new(form, 4),
            (RealForm::Rotation(_), _) if len % 4 == 0 => Reals::new(form, len as usize),
            (RealForm::Unit(_), 2 | 3)
            | (RealForm::Float(_) | RealForm::Scalar(_) | RealForm::Angle(_), _) => {
                Reals::new(form, len as usize)
            }
            _ => return Err(self.error(format!("this encoding cannot have {len} components"))),
        };
        if self.eat("in") {
            reals.holds = self.float_type().ok_or_else(|| self.expected("a type of float"))?;
        }
        Ok(reals)
    }

    fn real_form(&mut self) -> Parsed<RealForm> {
        let bits = |this: &mut Self| this.optional_number().filter(|_| this.eat("-bit"));
        let form: Result<_, QuantiserError> = if let Some(width) = self.float_type() {
            let is_quaternion = self.eat("quaternion");
            Ok(if is_quaternion { RealForm::Quaternion(width) } else { RealForm::Float(width) })
        } else if self.eat("step") {
            ScalarQuantiser::with_step(self.number()?).map(RealForm::Scalar)
        } else if let Some(bits) = self.attempt(bits) {
            if self.eat("rotation") {
                RotationQuantiser::new(bits).map(RealForm::Rotation)
            } else if self.eat("unit vector") {
                UnitQuantiser::new(bits).map(RealForm::Unit)
            } else if self.eat("angle with a turn of 360") {
                AngleQuantiser::degrees(bits).map(RealForm::Angle)
            } else {
                self.expect("angle with a turn of 6.283185307179586")?;
                AngleQuantiser::radians(bits).map(RealForm::Angle)
            }
        } else {
            let min: f64 = self.optional_number().ok_or_else(|| self.expected("an encoding"))?;
            let max = self.expect("..=").and_then(|()| self.number())?;
            if self.eat("at its ends") {
                ScalarQuantiser::with_bits(min, max, 1).map(RealForm::Scalar)
            } else {
                let step = self.expect("at step").and_then(|()| self.number())?;
                if !self.is_full && min < 0.0 && max > 0.0 && step == max - min {
                    return Err(self.error("this may be a range in one bit, or a grid with zero"));
                }
                ScalarQuantiser::with_range(min, max, step).map(RealForm::Scalar)
            }
        };
        form.map_err(|error| self.error(error.message()))
    }
}
