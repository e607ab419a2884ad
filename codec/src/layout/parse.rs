//! Reads the layouts that [`text`](super::text) writes.

use alloc::{boxed::Box, format, string::ToString};

use super::{
    names::Names,
    parser::{DescriptionError, MAX_DESCRIPTION_DEPTH, Parsed, Parser, word_len},
    text::{TITLE, VERSION},
    tree::{Collection, DefaultValue, Fallback, Fields, Kind, Layout, Member, Variant},
};

impl Layout {
    /// Reads what [`to_description`](Self::to_description) wrote. Any text is safe to pass in.
    pub fn from_description(text: &str) -> Result<Self, DescriptionError> {
        let mut parser = Parser::document(text, TITLE, VERSION)?;
        let layout = parser.layout()?;
        parser.finish().map(|()| layout)
    }

    /// Reads the full form, with nothing around it.
    #[doc(hidden)]
    pub fn from_full_text(text: &str) -> Result<Self, DescriptionError> {
        let mut parser = Parser::new(text, true)?;
        let layout = parser.layout()?;
        parser.expect_nothing().map(|()| layout)
    }

    /// Reads the short form, which is all that a capture of release 0.1.0 has. What is ambiguous in it
    /// becomes opaque, and so matches only the same text.
    #[doc(hidden)]
    pub fn from_short_text(text: &str) -> Self {
        // The short form does not tell tuples from structs, so the levels of a recursion cannot be counted.
        let parser = Parser::new(text, false).ok().filter(|_| !text.contains("the type "));
        let parsed = parser.and_then(|mut parser| parser.layout().ok());
        parsed.filter(|layout| layout.to_string() == text).unwrap_or_else(|| Self::new(text, None))
    }
}

impl Parser<'_> {
    /// Reads a layout.
    pub fn layout(&mut self) -> Parsed<Layout> {
        if self.depth == MAX_DESCRIPTION_DEPTH {
            return Err(self.error(format!("it is nested more than {MAX_DESCRIPTION_DEPTH} deep")));
        }
        let (start, derived) = (self.rest, self.derived);
        self.depth += 1;
        let layout = self.known_layout();
        (self.depth, self.derived) = (self.depth - 1, derived);
        let is_at_end = self.rest.is_empty()
            || self.rest.trim_start().starts_with([',', ';', '}', ')'])
            || self.rest.trim_start().starts_with("to ");
        if self.is_full || (layout.is_ok() && is_at_end) {
            return layout;
        }
        // The short form has the text of a hand-written layout as it is.
        let text;
        (text, self.rest) = start.split_at(opaque_len(start));
        Ok(Layout::new(text.trim_start(), None))
    }

    fn known_layout(&mut self) -> Parsed<Layout> {
        let kind = if self.eat("{") {
            self.derived += 1;
            Kind::Struct(self.fields()?)
        } else if self.eat("one of {") {
            self.derived += 1;
            let variants = self.separated("}", Self::variant)?;
            self.check_distinct(variants.iter().map(|variant| &variant.names))?;
            Kind::Enum(variants)
        } else if self.eat("(") {
            return self.separated(")", Self::layout).map(Layout::tuple);
        } else if self.eat("[") {
            let element = self.layout()?;
            self.expect(";")?;
            Kind::Array(Box::new(element), self.count_and("]")?)
        } else if self.eat("optional") {
            Kind::Optional(Box::new(self.layout()?))
        } else if self.eat("boxed") {
            Kind::Boxed(Box::new(self.layout()?))
        } else if self.eat("list of up to") {
            return Ok(Layout::list(Collection::List, self.count_and("")?, self.layout()?));
        } else if self.eat("set of up to") {
            return Ok(Layout::list(Collection::Set, self.count_and("")?, self.layout()?));
        } else if self.eat("map of up to") {
            let (limit, key) = (self.count_and("(")?, self.layout()?);
            self.expect("to")?;
            let entry = Layout::tuple([key, self.layout()?]);
            return self.expect(")").map(|()| Layout::list(Collection::Map, limit, entry));
        } else if self.eat("lanes") {
            let text = if self.eat("(") { None } else { Some(self.name()?) };
            text.iter().try_for_each(|_| self.expect("("))?;
            Kind::Lanes { leaves: self.separated(")", Self::layout)?, text }
        } else {
            return self.leaf();
        };
        Ok(Layout(kind))
    }

    fn leaf(&mut self) -> Parsed<Layout> {
        Ok(Layout(if self.eat("bool") {
            Kind::Bool
        } else if self.eat("reference") {
            Kind::Reference
        } else if self.eat("text of up to") {
            Kind::Text(self.count_and("bytes")?)
        } else if self.eat("string of up to") {
            return self.count_and("bytes").map(Layout::bytes);
        } else if self.eat("bit set of up to") {
            return self.count_and("bits").map(Layout::bits);
        } else if self.eat("bit set of") {
            Kind::BitArray(self.count_and("bits")?)
        } else if self.eat("tag of") {
            Kind::Tag(self.number()?)
        } else if self.eat("opaque") {
            Kind::Opaque { text: self.name()?, max_bits: None }
        } else if self.eat("the type") {
            match self.count_and("out")? {
                levels if (1..=self.derived).contains(&levels) => Kind::Outer(levels),
                levels => return Err(self.error(format!("there is no type {levels} out"))),
            }
        } else if let Some(integer) = self.integer() {
            Kind::Integer(integer)
        } else {
            Kind::Reals(self.reals()?)
        }))
    }

    /// Reads a length or a limit, and the `words` after it.
    fn count_and(&mut self, words: &str) -> Parsed<usize> {
        let count = self.number::<u32>()?;
        self.expect(words).map(|()| count as usize)
    }

    /// Reads the members of a struct or a variant, after the opening brace.
    fn fields(&mut self) -> Parsed<Fields> {
        let mut fields = Fields::default();
        self.separated("}", |this| {
            let (mut default, next) = (None, this.rest.trim_start());
            let mut names = Names::new(fields.members.len().to_string(), &[]);
            if this.is_full || next[word_len(next)..].starts_with(": ") {
                names = this.names(|this| {
                    this.expect("default [")?;
                    default = Some(DefaultValue::Encoded(Ok(this.separated("]", Self::number)?)));
                    Ok(())
                })?;
                this.expect(":")?;
            }
            if this.eat("removed") {
                fields.removed.push(names.name);
            } else {
                fields.members.push(Member { default, ..Member::new(names, this.layout()?) });
            }
            Ok(())
        })?;
        self.check_distinct(fields.members.iter().map(|member| &member.names))?;
        Ok(fields)
    }

    fn variant(&mut self) -> Parsed<Variant> {
        let mut fallback = Fallback::None;
        let names = self.names(|this| {
            this.expect("fallback")?;
            fallback = match this.rest.trim_start().starts_with([',', ')']) {
                true => Fallback::ForUnknown,
                false => Fallback::To(this.name()?),
            };
            Ok(())
        })?;
        self.expect(":")?;
        self.expect("{")?;
        Ok(Variant { names, fields: self.fields()?, fallback })
    }
}

/// The length of `text` up to the first comma, semicolon or closing bracket outside brackets.
fn opaque_len(text: &str) -> usize {
    let mut depth = 0;
    let is_end = |letter| {
        let is_end = depth == 0 && matches!(letter, ',' | ';' | '}' | ')');
        depth += i32::from(matches!(letter, '{' | '(' | '['));
        depth -= i32::from(matches!(letter, '}' | ')' | ']'));
        is_end
    };
    text.find(is_end).unwrap_or(text.len())
}
