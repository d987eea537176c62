//! One spelling for text that reads the same: entities unescaped, NFKC, lower case.

use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::CodePointSetData;
use icu_properties::props::DefaultIgnorableCodePoint;

use super::characters::{
    Class, ELLIPSIS, EMOJI_STYLE, JOINER, KEYCAP, NON_JOINER, class, is_flag_tag,
};
use super::plain::padded;

const NFKC: ComposingNormalizerBorrowed<'static> = ComposingNormalizerBorrowed::new_nfkc();

/// Replaces the content of `out` with the normal form of `text`.
pub fn normalise(text: &str, out: &mut String) {
    out.clear();
    // As in an attribute, `&reg` is left alone in "rules&regulations".
    let text = htmlize::unescape_attribute(text);
    let mut rest = &*text;
    let mut pending = String::new();
    while !rest.is_empty() {
        let (ascii, after) = rest.split_at(ascii_prefix(rest.as_bytes()));
        let start = out.len();
        out.push_str(ascii);
        out[start..].make_ascii_lowercase();
        let length = after.bytes().position(|byte| byte.is_ascii());
        let (other, after) = after.split_at(length.unwrap_or(after.len()));
        push_beyond_ascii(other, &mut pending, out);
        rest = after;
    }
}

fn ascii_prefix(bytes: &[u8]) -> usize {
    if bytes.is_ascii() {
        return bytes.len();
    }
    let high_bits =
        |at: usize| u128::from_le_bytes(padded(&bytes[at..])) & u128::from_le_bytes([0x80; 16]);
    let mut at = 0;
    while high_bits(at) == 0 {
        at += 16;
    }
    at + high_bits(at).trailing_zeros() as usize / 8
}

/// `pending` gathers the characters that NFKC is to see; the others go around it.
fn push_beyond_ascii(run: &str, pending: &mut String, out: &mut String) {
    let mut characters = run.chars().peekable();
    while let Some(c) = characters.next() {
        let after_emoji =
            || pending.is_empty() && out.chars().next_back().map(class) == Some(Class::Emoji);
        let kept = match c {
            '’' | '‘' | 'ʼ' | '´' | '′' => '\'',
            '‐' | '‑' => '-',
            '\u{a0}' | '\u{200b}' => ' ',
            // NFKC would hide a truncation, and spell Thai and Lao unlike their dictionaries.
            ELLIPSIS | 'ำ' | 'ຳ' | '“' | '”' | '—' => c,
            EMOJI_STYLE if after_emoji() || characters.peek() == Some(&KEYCAP) => c,
            JOINER | NON_JOINER => c,
            KEYCAP => {
                flush(pending, out);
                push_keycap(out);
                continue;
            }
            _ if is_flag_tag(c) => c,
            _ if CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c) => continue,
            _ => match class(c) {
                Class::Emoji => c,
                class => {
                    if class == Class::Mark && pending.is_empty() && ends_in_ascii(out) {
                        pending.extend(out.pop());
                    }
                    pending.push(c);
                    continue;
                }
            },
        };
        flush(pending, out);
        out.push(kept);
    }
    flush(pending, out);
}

fn ends_in_ascii(text: &str) -> bool {
    text.as_bytes().last().is_some_and(u8::is_ascii)
}

/// Sets a keycap such as 1️⃣ apart, because its digit would otherwise join the words around it.
fn push_keycap(out: &mut String) {
    let base = out.strip_suffix(EMOJI_STYLE).unwrap_or(out);
    if base.ends_with(|c| matches!(c, '0'..='9' | '#' | '*')) {
        out.insert(base.len() - 1, ' ');
        out.extend([KEYCAP, ' ']);
    } else {
        out.push(KEYCAP);
    }
}

fn flush(pending: &mut String, out: &mut String) {
    if pending.is_empty() {
        return;
    }
    let composed = NFKC.normalize(pending);
    if composed.chars().any(char::is_uppercase) {
        // Unicode lowers the Turkish İ to an i with a second dot.
        out.push_str(&NFKC.normalize(&composed.replace('İ', "i").to_lowercase()));
    } else {
        out.push_str(&composed);
    }
    pending.clear();
}
