"""How text is split into words."""

from .tokenizer import LANGUAGES, Tokenizer

__all__ = ["LANGUAGES", "Tokenizer"]
