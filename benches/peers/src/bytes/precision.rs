//! How exactly every contestant must send a trace.

/// The settings of `tickwire measure` that decide a trace's schema, under the same names.
pub struct Precision {
    pub position_step: f64,
    pub velocity_step: f64,
    pub spin_step: f64,
    pub rotation_bits: u32,
    pub angle_bits: u32,
    pub tolerance: Option<f64>,
}

impl Precision {
    /// Game precision with every step doubled `doublings` times, for a trace in which a
    /// centimetre is `centimetre` long.
    pub fn game(centimetre: f64, doublings: i32) -> Self {
        let (scale, bits) = (2f64.powi(doublings), 10u32.saturating_sub_signed(doublings));
        Self {
            position_step: centimetre * scale,
            velocity_step: centimetre * scale,
            spin_step: 0.01 * scale,
            rotation_bits: bits,
            angle_bits: bits,
            tolerance: None,
        }
    }
}
