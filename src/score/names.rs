//! Other programs' words, as our keys and numbers.

/// Leaves room for a row's name and a key in one name of a mark.
const LONGEST_PART: usize = 160;

/// `text` as a part of a key that a mark can hold and `--require` can name.
pub(super) fn key_part(text: &str) -> String {
    let is_break = |c: char| c.is_whitespace() || c.is_control() || "=<>!".contains(c);
    let mut words = Vec::from_iter(text.trim_start_matches('@').split(is_break));
    words.retain(|word| !word.is_empty());
    let part = words.join("_");
    let length = part.chars().count();
    if length <= LONGEST_PART {
        return part;
    }
    // Long names differ at their ends, where the parameters are.
    let end: String = part.chars().skip(length - LONGEST_PART).collect();
    format!("…{end}")
}

/// `mean`, `median` or a percentile. The extremes and the deviation are mostly noise, and every
/// result has a say in a comparison.
pub(super) fn is_kept_statistic(word: &str) -> bool {
    let is_percentile = word.strip_prefix('p').and_then(number).is_some();
    is_percentile || word == "mean" || word == "median"
}

/// `None` for `inf`, `nan` and words.
pub(super) fn number(text: &str) -> Option<f64> {
    let value: f64 = text.trim().parse().ok()?;
    Some(value).filter(|value| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_one_word_without_a_comparison() {
        assert_eq!(key_part("copy Device=0  T=<U8>"), "copy_Device_0_T_U8");
        assert_eq!(key_part("@a\u{1b}b"), "a_b");
        let long = format!("{}/8", "x".repeat(300));
        assert!(key_part(&long).ends_with("x/8"));
        assert_eq!(key_part(&long).chars().count(), LONGEST_PART + 1);
    }
}
