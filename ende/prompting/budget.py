"""Counting tokens for a model whose tokenizer is not at hand."""

import re

# Five small letters, two capitals or any other character; a lone space joins the token after it.
_PIECE = re.compile(r"[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|[^ ]| (?![A-Za-z\"{\[(])")


def estimate_tokens(text: str) -> int:
    """Errs high for English, so that a prompt fits. Characters outside ASCII count more for each further byte."""
    further_bytes = len(text.encode(errors="replace")) - len(text)
    return len(_PIECE.findall(text)) + further_bytes // 3
