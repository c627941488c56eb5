//! Lines of source code, counted as clang counts them.

/// Each line of `text`, with its end: LF, CRLF or a lone CR. So CR CR LF, which comes of converting
/// a file twice, ends two.
pub fn source_lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = match text.find(['\r', '\n']) {
            Some(end) if text[end..].starts_with("\r\n") => end + 2,
            Some(end) => end + 1,
            None => text.len(),
        };
        let line;
        (line, text) = text.split_at(length);
        (length > 0).then_some(line)
    })
}
