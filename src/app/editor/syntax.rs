//! Splits RON into tokens. It never fails, since a text that is being typed is seldom whole.

use std::ops::Range;

/// What a stretch of text is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Comment,
    /// Anything in quotes.
    Text,
    Number,
    /// A word with a capital, such as `Poisson`.
    Choice,
    /// Any other word.
    Field,
    /// A bracket, a separator or a space.
    Mark,
}

/// Each token with its bytes. Together they cover the text.
pub fn tokens(text: &str) -> impl Iterator<Item = (Token, Range<usize>)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (token, length) = first_token(&text[start..])?;
        start += length;
        Some((token, start - length..start))
    })
}

fn first_token(text: &str) -> Option<(Token, usize)> {
    let first = text.chars().next()?;
    let until = |ends: &dyn Fn(char) -> bool| text.find(ends).unwrap_or(text.len());
    let word = || until(&|letter| !(letter.is_alphanumeric() || "_.-".contains(letter)));
    Some(match first {
        '/' if text.starts_with("//") => (Token::Comment, until(&|letter| letter == '\n')),
        '/' if text.starts_with("/*") => (Token::Comment, text[2..].find("*/").map_or(text.len(), |end| end + 4)),
        '"' => {
            let mut escaped = false;
            let mut closes = |letter| {
                !std::mem::replace(&mut escaped, false) && {
                    escaped = letter == '\\';
                    letter == '"'
                }
            };
            (Token::Text, text[1..].find(&mut closes).map_or(text.len(), |end| end + 2))
        }
        '0'..='9' | '-' => (Token::Number, word()),
        _ if first.is_uppercase() => (Token::Choice, word()),
        _ if first.is_alphabetic() => {
            (if ["true", "false"].contains(&&text[..word()]) { Token::Number } else { Token::Field }, word())
        }
        _ => (Token::Mark, first.len_utf8()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_cover_a_text_that_is_cut_off_anywhere() {
        let text = r#"(é: "a\"\\", /* b */ rate: Exp(-1.5) // "c"#;
        let named: Vec<_> = tokens(text).filter(|token| token.0 != Token::Mark).map(|(_, span)| &text[span]).collect();
        assert_eq!(named, ["é", r#""a\"\\""#, "/* b */", "rate", "Exp", "-1.5", "// \"c"]);
        for (end, _) in text.char_indices() {
            assert_eq!(tokens(&text[..end]).map(|(_, span)| span.len()).sum::<usize>(), end);
        }
    }
}
