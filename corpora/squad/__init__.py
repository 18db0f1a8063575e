"""Prepares SQuAD v1.1: tokens with their tags, answers as spans of tokens, and word vectors."""
