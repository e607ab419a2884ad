//! The positional form: a value's members in order, with no names and no kinds.

mod de;

pub(super) use de::PositionalDeserializer;

use super::tree::{Node, Primitive};
use crate::{BitWriter, Lossless, Wire, error::EncodeResult, format::Varint};

pub(super) fn write(node: &Node<'_>, writer: &mut BitWriter<'_>) -> EncodeResult {
    match node {
        Node::Primitive(primitive) => return write_primitive(*primitive, writer),
        Node::Text(text) => write_bytes(text.as_bytes(), writer),
        Node::Bytes(bytes) => write_bytes(bytes, writer),
        Node::Unit => {}
        // Most skipped fields are `None`. Any other is not read back right, and goes by name.
        Node::Option(None) | Node::Skipped => writer.write_bit(false),
        Node::Option(Some(content)) => {
            writer.write_bit(true);
            return write(content, writer);
        }
        Node::Quantised(quantised) => {
            for (byte, first) in quantised.bits.iter().zip((0..).step_by(8)) {
                writer.write_bits((*byte).into(), (quantised.bit_len - first).min(8) as u32);
            }
        }
        Node::Sequence { elements, is_counted } => {
            return write_elements(elements, *is_counted, writer, write);
        }
        Node::Map(map) => {
            return write_elements(&map.entries, map.is_counted, writer, |(key, value), writer| {
                write(key, writer).and_then(|()| write(value, writer))
            });
        }
        Node::Tuple(fields) => return fields.iter().try_for_each(|field| write(field, writer)),
        Node::Struct(fields) => {
            return fields.iter().try_for_each(|(_, field)| write(field, writer));
        }
        Node::Variant(variant) => {
            writer.write_varint(variant.index.into());
            return variant.content.iter().try_for_each(|content| write(content, writer));
        }
    }
    Ok(())
}

pub(super) fn write_primitive(primitive: Primitive, writer: &mut BitWriter<'_>) -> EncodeResult {
    match primitive {
        Primitive::Bool(value) => value.write_wire(&Lossless, writer),
        Primitive::Char(value) => value.write_wire(&Lossless, writer),
        Primitive::U8(value) => value.write_wire(&Lossless, writer),
        Primitive::U16(value) => value.write_wire(&Varint, writer),
        Primitive::U32(value) => value.write_wire(&Varint, writer),
        Primitive::U64(value) => value.write_wire(&Varint, writer),
        Primitive::U128(value) => value.write_wire(&Lossless, writer),
        Primitive::I8(value) => value.write_wire(&Lossless, writer),
        Primitive::I16(value) => value.write_wire(&Varint, writer),
        Primitive::I32(value) => value.write_wire(&Varint, writer),
        Primitive::I64(value) => value.write_wire(&Varint, writer),
        Primitive::I128(value) => value.write_wire(&Lossless, writer),
        Primitive::F32(bits) => f32::from_bits(bits).write_wire(&Lossless, writer),
        Primitive::F64(bits) => f64::from_bits(bits).write_wire(&Lossless, writer),
    }
}

pub(super) fn write_bytes(bytes: &[u8], writer: &mut BitWriter<'_>) {
    writer.write_varint(bytes.len() as u64);
    writer.write_aligned(bytes);
}

/// A length is written one too high, since zero stands for one that was not announced.
fn write_elements<T>(
    elements: &[T],
    is_counted: bool,
    writer: &mut BitWriter<'_>,
    write: impl Fn(&T, &mut BitWriter<'_>) -> EncodeResult,
) -> EncodeResult {
    writer.write_varint(if is_counted { elements.len() as u64 + 1 } else { 0 });
    for (index, element) in elements.iter().enumerate() {
        if !is_counted {
            writer.write_bit(true);
        }
        writer.write_element(index, |writer| write(element, writer))?;
    }
    if !is_counted {
        writer.write_bit(false);
    }
    Ok(())
}
