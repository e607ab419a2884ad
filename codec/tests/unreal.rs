//! The rules of Unreal's formats that no test vector covers.

use tickwire_codec::{unreal::*, *};

fn write<T: Wire<F>, F>(value: T, format: F) -> Result<Vec<u8>, EncodeError> {
    let mut bytes = Vec::new();
    let mut writer = BitWriter::appending(&mut bytes);
    value.write_wire(&format, &mut writer)?;
    writer.finish()?;
    Ok(bytes)
}

fn read<T: Wire<F>, F>(bytes: &[u8], format: F) -> Result<T, DecodeError> {
    T::read_wire(&format, &mut BitReader::new(bytes))
}

#[test]
fn a_fixed_float_is_scaled_by_a_whole_number_if_its_range_fits() {
    for (max, bits, value, bytes) in [
        (100, 8, 50.0f32, &[128 + 50][..]),
        (100, 8, -100.0, &[128 - 100]),
        (10, 8, 2.5, &[128 + 30]),
        (10_000, 16, 5_000.0, &(32_768u16 + 15_000).to_le_bytes()),
    ] {
        let format = FixedFloat::new(max, bits);
        assert_eq!(write(value, format).unwrap(), bytes);
        assert_eq!(read(bytes, format), Ok(value));
    }
}

#[test]
fn a_fixed_float_rounds_ties_upward_and_is_cut_if_its_range_does_not_fit() {
    assert_eq!(write([2.5, -2.5], FixedFloat::new(100, 8)).unwrap(), [128 + 3, 128 - 2]);
    let wide = FixedFloat::new(1270, 8);
    assert_eq!(write([29.0, -29.0, 1270.0], wide).unwrap(), [128 + 2, 128 - 2, 255]);
}

#[test]
fn any_fixed_float_comes_back_within_a_step_and_is_written_again_alike() {
    let mut random = fastrand::Rng::with_seed(35);
    for _ in 0..20_000 {
        let (max, bits) = ((random.u32(..) >> random.u32(..32)).max(1), random.u32(2..=32));
        let (format, max) = (FixedFloat::new(max, bits), f64::from(max));
        let codes = f64::from((1u32 << (bits - 1)) - 1);
        let step = if max <= codes { 1.0 / (codes / max).floor() } else { max / codes };
        let sent = [max, -max, max * (2.0 * random.f64() - 1.0)];
        let bytes = write(sent, format).unwrap();
        let got: [f64; 3] = read(&bytes, format).unwrap();
        assert!(got[..2] == sent[..2] && (got[2] - sent[2]).abs() <= step, "{format:?}: {got:?}");
        assert_eq!(write(got, format).as_ref(), Ok(&bytes));
        if bits < 23 {
            assert_eq!(write(got.map(|part| part as f32), format), Ok(bytes));
        }
    }
}

#[test]
fn a_fixed_float_outside_its_range_is_refused() {
    for (max, value) in [(100, 101.0), (100, -101.0), (100, f32::NAN), (1270, 1280.0)] {
        let error = write(value, FixedFloat::new(max, 8)).unwrap_err();
        assert!(matches!(error.problem(), Problem::OutOfRange { .. }), "{error}");
    }
}

#[test]
fn a_fixed_float_of_release_0_1_0_opens_as_a_share_of_its_range() {
    // It wrote 50 of ±100 like this.
    let share: f64 = read(&[192], FixedFloat::new(1, 8)).unwrap();
    assert!((share * 100.0 - 50.0).abs() < 0.4);

    struct Speed<const MAX: u32>;
    impl<const MAX: u32> Wire for Speed<MAX> {
        fn write_wire(&self, _: &Lossless, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
            0f32.write_wire(&FixedFloat::new(MAX, 8), writer)
        }

        fn read_wire(_: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
            f32::read_wire(&FixedFloat::new(MAX, 8), reader).map(|_| Self)
        }

        fn wire_layout(_: &Lossless, nesting: &mut Nesting) -> Layout {
            f32::wire_layout(&FixedFloat::new(MAX, 8), nesting)
        }
    }
    // A capture is refused where the codes have changed their meaning, and only there.
    let former = |max| format!("Unreal V as FixedFloat {{ max: {max}, bits: 8 }}");
    assert_eq!(Layout::of::<Speed<1>>().to_string(), former(1));
    assert_eq!(Layout::of::<Speed<1000>>().to_string(), former(1000));
    assert_ne!(Layout::of::<Speed<100>>().to_string(), former(100));
}

#[test]
fn a_huge_component_does_not_cost_the_others_their_fractions() {
    let format = PackedVector::net_quantize(Decimals::Two, 23);
    for huge in [1e14, 2e16, 1e18, 1e300] {
        for sent in [[huge, 0.25, -7.5], [huge; 3]] {
            assert_eq!(read(&write(sent, format).unwrap(), format), Ok(sent));
        }
    }
}

#[test]
fn a_vector_that_is_too_large_for_its_type_is_refused() {
    let format = PackedVector::net_quantize(Decimals::Zero, 23);
    let error =
        read::<[f32; 3], _>(&write([1e300, 0.0, 0.0], format).unwrap(), format).unwrap_err();
    assert_eq!(error.to_string(), "1e300 is too large for the vector's type (at bit 0)");
}
