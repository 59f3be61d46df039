"""Texts into ids, tokenizing each distinct word once."""
