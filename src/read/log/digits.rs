//! Numbers with points and commas. Either may be the decimal one, and the other then groups thousands.

use crate::read::hints::DecimalMark;

const SEPARATORS: [char; 2] = ['.', ','];
/// These can only group thousands.
const GAPS: [char; 4] = [' ', '\u{a0}', '\u{202f}', '\''];
const GROUP_DIGITS: usize = 3;

/// What groups a column's thousands. It settles only numbers such as `1.410`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Grouping {
    #[default]
    Neither,
    /// The other one than this.
    Beside(DecimalMark),
    Either,
}

/// What a number shows of how it is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// `210`, or no number at all.
    Plain,
    /// `1410`, whose thousands nothing groups.
    Ungrouped,
    /// `60.25`, `40000.375` or `1,234,567`.
    Shows(DecimalMark),
    /// `1.410`, with its separator.
    Unclear(DecimalMark),
}

impl Form {
    pub(super) fn of(number: &str) -> Form {
        let digits = number.trim_start_matches(['-', '+']);
        let Some((before, after)) = digits.rsplit_once(SEPARATORS) else {
            let is_long = digits.len() > GROUP_DIGITS;
            return if is_long {
                Form::Ungrouped
            } else {
                Form::Plain
            };
        };
        let last = if digits[before.len()..].starts_with('.') {
            DecimalMark::Point
        } else {
            DecimalMark::Comma
        };
        let is_group = after.len() == GROUP_DIGITS && after.bytes().all(|it| it.is_ascii_digit());
        if before.contains(last.sign()) {
            return if is_group {
                Form::Shows(last.other())
            } else {
                Form::Plain
            };
        }
        let can_lead = (1..=GROUP_DIGITS).contains(&before.len()) && !before.starts_with('0');
        if is_group && can_lead {
            Form::Unclear(last)
        } else {
            Form::Shows(last)
        }
    }
}

impl Grouping {
    /// A finite number.
    pub(super) fn read(self, text: &str) -> Option<f64> {
        if text.contains(GAPS) && split_unit(text).1.is_empty() {
            return number(&text.replace(GAPS, ""));
        }
        let decimal = match (Form::of(text), self) {
            (Form::Plain | Form::Ungrouped, _) => return finite(text),
            (Form::Shows(decimal) | Form::Unclear(decimal), Grouping::Neither) => decimal,
            (Form::Shows(decimal), _) | (Form::Unclear(_), Grouping::Beside(decimal)) => decimal,
            (Form::Unclear(separator), Grouping::Either) => separator.other(),
        };
        if decimal == DecimalMark::Point && !text.contains(',') {
            return finite(text);
        }
        finite(&text.replace(decimal.other().sign(), "").replace(',', "."))
    }
}

/// One that stands alone, so that a single separator is the decimal one.
pub(super) fn number(text: &str) -> Option<f64> {
    Grouping::Neither.read(text)
}

/// `71.5` and `W`, or `1 410` and `MHz`.
pub(super) fn split_unit(text: &str) -> (&str, &str) {
    let is_numeric = |c| matches!(c, '0'..='9' | '.' | ',' | '-' | '+' | 'e' | 'E');
    let mut unit = text.trim_start_matches(is_numeric);
    while let Some(group) = unit.strip_prefix(GAPS)
        && group.bytes().take_while(u8::is_ascii_digit).count() == GROUP_DIGITS
    {
        unit = group.trim_start_matches(is_numeric);
    }
    (&text[..text.len() - unit.len()], unit.trim())
}

fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn only_an_unclear_number_depends_on_its_column() {
        let groupings = [
            Grouping::Neither,
            Grouping::Beside(Point),
            Grouping::Beside(Comma),
            Grouping::Either,
        ];
        for (text, value) in [
            ("40000.375", 40000.375),
            ("0,125", 0.125),
            ("1.234,5", 1234.5),
            ("1,234.500", 1234.5),
            ("1.234.567", 1_234_567.0),
            ("1 234,125", 1234.125),
            ("-1,5e3", -1500.0),
        ] {
            assert_eq!(groupings.map(|it| it.read(text)), [Some(value); 4]);
        }
        let unclear = groupings.map(|it| it.read("1.410").unwrap());
        assert_eq!(unclear, [1.41, 1.41, 1410.0, 1410.0]);
        assert_eq!(number("17.03.2026"), None);
    }
}
