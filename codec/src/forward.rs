/// Implements `Wire` and `Lanes` for a type in some format, by converting it to another type in
/// another format. `from` returns a `Result` with a text as its error.
macro_rules! forward {
    (
        [$($generics:tt)*] $ty:ty, $outer:ty => $repr:ty, $inner:ty;
        format = |$format:ident| $map:expr,
        to = $to:expr,
        from = $from:expr,
        $(encoding = $encoding:expr,)?
    ) => {
        const _: () = {
            use alloc::vec::Vec;
            use $crate::{
                BitReader, BitWriter, DecodeError, EncodeError, Layout, Nesting, Wire,
                format::Leaf,
                lanes::{Encoding, Lanes, RaiseError, RowReader, RowWidth, RowWriter},
            };

            impl<$($generics)*> Wire<$outer> for $ty
            where
                $repr: Wire<$inner>,
            {
                const LEAF: Leaf = <$repr as Wire<$inner>>::LEAF;
                const READS_WIDE: bool = true;

                #[inline(always)]
                fn write_wire(&self, $format: &$outer, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
                    <$repr as Wire<$inner>>::write_wire(&$to(self), $map, writer)
                }

                #[inline(always)]
                fn read_wire($format: &$outer, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                    let start = reader.position();
                    let value: Result<Self, crate::Problem> = $from(<$repr as Wire<$inner>>::read_wire($map, reader)?);
                    value.map_err(|text| DecodeError::new(start, text))
                }

                fn read_wide($format: &$outer, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                    let start = reader.position();
                    let value: Result<Self, crate::Problem> = $from(<$repr as Wire<$inner>>::read_wide($map, reader)?);
                    value.map_err(|text| DecodeError::new(start, text))
                }

                fn wire_layout($format: &$outer, nesting: &mut Nesting) -> Layout {
                    match None$(.or(Some($encoding)))? {
                        Some(encoding) => Layout::of_encoding(&encoding),
                        None => nesting.layout_of::<$repr, $inner>($map),
                    }
                }

                #[inline]
                fn wire_eq(&self, other: &Self, $format: &$outer) -> bool {
                    <$repr as Wire<$inner>>::wire_eq(&$to(self), &$to(other), $map)
                }

                #[inline]
                fn write_wire_change(
                    &self,
                    baseline: &Self,
                    $format: &$outer,
                    writer: &mut BitWriter<'_>,
                ) -> Result<(), EncodeError> {
                    <$repr as Wire<$inner>>::write_wire_change(&$to(self), &$to(baseline), $map, writer)
                }

                #[inline]
                fn read_wire_change(&mut self, $format: &$outer, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
                    let (start, mut repr) = (reader.position(), $to(&*self));
                    <$repr as Wire<$inner>>::read_wire_change(&mut repr, $map, reader)?;
                    let value: Result<Self, crate::Problem> = $from(repr);
                    *self = value.map_err(|text| DecodeError::new(start, text))?;
                    Ok(())
                }
            }

            impl<$($generics)*> Lanes<$outer> for $ty
            where
                $repr: Lanes<$inner>,
            {
                fn describe($format: &$outer, encodings: &mut Vec<Encoding>) {
                    match None$(.or(Some($encoding)))? {
                        Some(encoding) => encodings.push(encoding),
                        None => <$repr as Lanes<$inner>>::describe($map, encodings),
                    }
                }

                #[inline]
                fn width($format: &$outer) -> RowWidth {
                    <$repr as Lanes<$inner>>::width($map)
                }

                #[inline]
                fn lower(&self, $format: &$outer, row: &mut RowWriter) {
                    <$repr as Lanes<$inner>>::lower(&$to(self), $map, row);
                }

                #[inline]
                fn raise($format: &$outer, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
                    $from(<$repr as Lanes<$inner>>::raise($map, row)?).map_err(RaiseError::Refused)
                }
            }
        };
    };
}
