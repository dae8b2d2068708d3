//! A comparison with a number, such as `<85`.

use std::fmt;

use crate::text::fine;

#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    operator: Operator,
    number: f64,
}

#[derive(Clone, Copy, Debug)]
struct Operator {
    symbol: &'static str,
    holds: fn(&f64, &f64) -> bool,
}

/// Longer ones first, so that `<=` is not read as `<`.
const OPERATORS: [Operator; 7] = [
    Operator::new("<=", f64::le),
    Operator::new(">=", f64::ge),
    Operator::new("==", f64::eq),
    Operator::new("!=", f64::ne),
    Operator::new("<", f64::lt),
    Operator::new(">", f64::gt),
    Operator::new("=", f64::eq),
];

impl Operator {
    const fn new(symbol: &'static str, holds: fn(&f64, &f64) -> bool) -> Operator {
        Operator { symbol, holds }
    }
}

impl Bound {
    pub(super) fn parse(text: &str) -> Option<Bound> {
        let mut operators = OPERATORS.into_iter();
        let operator = operators.find(|operator| text.starts_with(operator.symbol))?;
        let number: f64 = text[operator.symbol.len()..].trim().parse().ok()?;
        number.is_finite().then_some(Bound { operator, number })
    }

    pub(super) fn holds(self, value: f64) -> bool {
        (self.operator.holds)(&value, &self.number)
    }

    /// Rounded, unless it would then read as the bound.
    pub(super) fn show_apart(self, value: f64) -> String {
        let rounded = fine(value);
        if rounded != fine(self.number) {
            return rounded;
        }
        if value == self.number {
            return value.to_string();
        }
        // Down to the first decimal in which the two differ.
        let decimals = (-(value - self.number).abs().log10()).ceil().max(0.0) as usize;
        format!("{value:.decimals$}")
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", self.operator.symbol, self.number)
    }
}
