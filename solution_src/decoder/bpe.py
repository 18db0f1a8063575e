"""The heart of the tokenizer: byte-pair encoding of one word.

From scratch means that your code runs neither the `tokenizers` nor the `transformers` library. If
it does, the task scores 0.
"""


def apply_merges(symbols: list[str], ranks: dict[tuple[str, str], int]) -> list[str]:
    """Join a word's symbols into tokens, by the merges that a tokenizer has learned.

    1. Among the pairs of neighbours that are in `ranks`, find the one with the lowest rank.
       If there is none, you are done.
    2. Going from left to right, join each occurrence of that pair into one symbol. A symbol that
       has just been joined is not used again in this pass, so a a a becomes aa a.
    3. Go back to step 1.

    Do not change the arguments.

    Args:
        symbols: The word's characters. There may be none, or only one.
        ranks: For each pair (left, right) that can be joined, when it was learned, counting from 0.
            A pair is learned after the merges that make its two halves, and no two pairs make the
            same symbol. The dict is in no particular order.

    Returns:
        The word's tokens, in order. Together they spell the word.
    """
    # BEGIN SOLUTION bpe
    tokens = list(symbols)
    while True:
        # Step 1, the best pair.
        neighbours = [(tokens[i], tokens[i + 1]) for i in range(len(tokens) - 1)]
        known = [pair for pair in neighbours if pair in ranks]
        if not known:
            return tokens
        best = min(known, key=lambda pair: ranks[pair])
        # Step 2, joining it.
        joined, place = [], 0
        while place < len(tokens):
            width = 2 if tuple(tokens[place : place + 2]) == best else 1
            joined.append("".join(tokens[place : place + width]))
            place += width
        tokens = joined
    # END SOLUTION
