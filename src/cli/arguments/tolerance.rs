//! The options that say how far floats may be apart.

use spirl::roundtrip::Tolerance;

use super::values::count;

#[derive(clap::Args)]
pub struct ToleranceOptions {
    /// Let floats be this many units in the last place apart
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = count::<u64>)]
    ulp: u64,
    /// Let floats be this far apart
    #[arg(long, value_name = "X", default_value_t = 0.0, value_parser = bound, allow_negative_numbers = true)]
    abs: f64,
    /// Let floats be apart by this share of the larger
    #[arg(long, value_name = "X", default_value_t = 0.0, value_parser = bound, allow_negative_numbers = true)]
    rel: f64,
}

impl ToleranceOptions {
    pub fn tolerance(&self) -> Tolerance {
        let mut tolerance = Tolerance::default();
        (tolerance.ulp, tolerance.absolute, tolerance.relative) = (self.ulp, self.abs, self.rel);
        tolerance
    }

    /// As they are written on a command line.
    pub fn words(&self) -> Vec<String> {
        let options = [
            ("ulp", self.ulp.to_string()),
            ("abs", self.abs.to_string()),
            ("rel", self.rel.to_string()),
        ];
        let given = options.into_iter().filter(|option| option.1 != "0");
        given.map(|(name, value)| format!("--{name}={value}")).collect()
    }
}

fn bound(text: &str) -> Result<f64, &'static str> {
    let bound = text.trim().parse().ok().filter(|&bound| bound >= 0.0);
    bound.ok_or("expected a number that is not negative, such as 0.001 or 1e-3")
}
