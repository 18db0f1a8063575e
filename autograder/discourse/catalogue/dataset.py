"""Wrong and right ways to write `PDTBDataset`."""

from pa4.spec.catalogue import Edit, Mistake, RightWay

SOLUTION = """
class PDTBDataset(Dataset[tuple[Tensor, Tensor]]):
    def __init__(
        self,
        relations: Sequence[PDTBRelation],
        vocab: Mapping[str, int],
        max_len: int,
        label_to_index: Mapping[str, int],
    ) -> None:
        self.relations = relations
        self.vocab = vocab
        self.max_len = max_len
        self.label_to_index = label_to_index

    def __len__(self) -> int:
        return len(self.relations)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        relation = self.relations[index]
        arg1, arg2, connective = relation.features
        room = max(self.max_len - len(connective) - 4, 0)
        arg1 = arg1[: max(room - len(arg2), room // 2)]
        arg2 = arg2[: room - len(arg1)]
        first, second, third = arg1, arg2, connective
        tokens = [SOS, *first, SEP, *second, SEP, *third, EOS]
        ids = encode(tokens, self.vocab)
        text = pad_or_truncate_sequences([ids], self.max_len)[0]
        label = torch.tensor(self.label_to_index[relation.label])
        return label, text
"""

FEATURES = "arg1, arg2, connective = relation.features"
ORDER = "first, second, third ="
LAYOUT = "[SOS, *first, SEP, *second, SEP, *third, EOS]"
INSIDE = "*first, SEP, *second, SEP, *third"
ENCODE = "ids = encode(tokens, self.vocab)"
PAD = "text = pad_or_truncate_sequences([ids], self.max_len)[0]"
LABEL = "self.label_to_index[relation.label]"
ROOM = "room = max(self.max_len - len(connective) - 4, 0)"
RETURN = "return label, text"
NO_TRIM = {ROOM: "room = len(arg1) + len(arg2)"}
PAD_ONLY = {PAD: "text = torch.tensor(ids + [0] * (self.max_len - len(ids)))"}


def fields(order: str) -> Edit:
    return {FEATURES: f"{order} = relation.features"}


def only_fields(condition: str) -> Edit:
    """Leave a field out, with one separator, unless `condition` holds for it."""
    kept = f"[[*field, SEP] for field in (first, second, third) if {condition}]"
    return {"tokens = [": f"fields = {kept}\ntokens = [", INSIDE: "*sum(fields, [])[:-1]"}


def words(change: str) -> Edit:
    """Change each of the three lists of tokens, which `change` calls `part`."""
    return {FEATURES: f"arg1, arg2, connective = ({change} for part in relation.features)"}


MISTAKES = [
    Mistake(
        "swapped-return",
        """You return the text first and the label second. The training loop unpacks them the other
        way round, so it would take your text for the label. See the docstring's Returns.""",
        {RETURN: "return text, label"},
    ),
    Mistake(
        "missing-sos",
        """Your text does not open with [SOS]. The model is classified from position 0, so that
        place needs the same marker in every example. Look at how you start the sequence.""",
        {"[SOS, *first": "[*first"},
    ),
    Mistake(
        "missing-separator",
        """A [SEP] is missing, so the model cannot tell where one field ends and the next begins.
        There are two: one after the first field, and one after the second.""",
        {"*first, SEP,": "*first,"},
        {"*second, SEP,": "*second,"},
        {"*first, SEP, *second, SEP,": "*first, *second,"},
    ),
    Mistake(
        "missing-eos",
        """Your text does not close with [EOS], even when there is room. It belongs right after the
        last field, before any padding.""",
        {", EOS]": "]"},
    ),
    Mistake(
        "missing-connective",
        """Your text leaves out the connective, which is the best clue to the label. A relation's
        features hold three lists of tokens, and the text needs all three.""",
        {ORDER: f"connective = []\n{ORDER}"},
        only_fields("field is not connective"),
    ),
    Mistake(
        "field-order",
        """Your fields are in the wrong order. The text is
        [SOS] Arg1 [SEP] Arg2 [SEP] Connective [EOS], wherever the connective stands in a sentence.
        Check the order in which you unpack the features, and the order in which you join them.""",
        fields("arg1, connective, arg2"),
        fields("arg2, arg1, connective"),
        fields("arg2, connective, arg1"),
        fields("connective, arg1, arg2"),
        fields("connective, arg2, arg1"),
    ),
    Mistake(
        "separator-dropped-when-empty",
        """When the connective is empty, you drop the [SEP] beside it. Every example has the same
        frame, so both separators stay even when a field has no words.""",
        only_fields("field or field is not connective"),
    ),
    Mistake(
        "extra-separator",
        """There is a third [SEP], between the last field and [EOS]. Separators go between the
        fields, and none follows the last.""",
        {", EOS]": ", SEP, EOS]"},
    ),
    Mistake(
        "no-truncation",
        """You never cut a long text, so items differ in length and cannot be stacked into a batch.
        Padding by a negative amount removes nothing. Every text must have exactly max_len ids.""",
        {**NO_TRIM, **PAD_ONLY},
        {
            **NO_TRIM,
            PAD: "text = torch.zeros(self.max_len).long()\ntext[: len(ids)] = torch.tensor(ids)",
        },
    ),
    Mistake(
        "truncated-before-markers",
        """You cut the words to fit and add markers afterwards, so a long item comes out longer than
        max_len. The limit counts everything: markers, both arguments and the connective.""",
        {ROOM: "room = self.max_len - len(connective)", **PAD_ONLY},
        {
            **NO_TRIM,
            ENCODE: "ids = encode([*tokens[:-1][: self.max_len], EOS], self.vocab)",
            **PAD_ONLY,
        },
    ),
    Mistake(
        "no-padding",
        """You leave a short text short, so items differ in length and cannot be stacked into a
        batch. Fill the rest of the max_len places with the padding id.""",
        {PAD: "text = torch.tensor(ids[: self.max_len])"},
    ),
    Mistake(
        "left-padding",
        """Your padding comes before the text. The model is classified from position 0, which must
        hold [SOS], so padding goes on the right.""",
        {PAD: "text = torch.tensor([0] * (self.max_len - len(ids)) + ids[: self.max_len])"},
    ),
    Mistake(
        "padding-before-eos",
        """You pad first and put [EOS] in the last place. [EOS] ends the real text, so it comes
        straight after the last field, and the padding comes after it.""",
        {"[ids], self": "[ids[:-1] + [0] * (self.max_len - len(ids)) + ids[-1:]], self"},
    ),
    Mistake(
        "wrong-padding-id",
        """You pad with another id than that of <PAD>. The encoder hides id 0 and nothing else, so
        it would read your padding as words.""",
        {"[ids], self.max_len)": "[ids], self.max_len, 1)"},
        {"[ids], self.max_len)": "[ids], self.max_len, ids[-1])"},
    ),
    Mistake(
        "no-unknown-fallback",
        """A word that the vocabulary lacks does not become <UNK> in your code. Dev and test are
        full of such words, and each must keep its place, with <UNK>'s id. Look at how you turn
        tokens into ids; a given function does this.""",
        {ENCODE: "ids = [self.vocab[token] for token in tokens]"},
        {ENCODE: "ids = [self.vocab.get(token) for token in tokens]"},
        {ENCODE: "ids = [self.vocab.get(token, 0) for token in tokens]"},
        {ENCODE: "ids = [self.vocab[token] for token in tokens if token in self.vocab]"},
    ),
    Mistake(
        "characters-not-words",
        """You encode letters, not words. Looping over a string gives its characters, so somewhere a
        string stands where a list of tokens should. The tokens are in the relation's features.""",
        {FEATURES: "arg1, arg2, connective = relation.arg1, relation.arg2, relation.connective"},
        {"encode(tokens, self": "encode(' '.join(tokens), self"},
    ),
    Mistake(
        "fields-not-split",
        """You look up a whole argument as if it were one word, so it becomes a single <UNK>. Each
        word needs an id of its own. The tokens are in the relation's features.""",
        words("[' '.join(part)]"),
        words("[' '.join(part)][: len(part)]"),
    ),
    Mistake(
        "lower-cased",
        """You lower-case the tokens. The vocabulary keeps case, so "The" gets the id of "the", or
        becomes <UNK>. Look tokens up as they are.""",
        words("[word.lower() for word in part]"),
        {"encode(tokens, self": "encode([token.lower() for token in tokens], self"},
    ),
    Mistake(
        "misspelt-markers",
        """Your markers come out as <UNK>, so they are not spelled as the vocabulary spells them.
        Use the constants at the top of corpus.py.""",
        {LAYOUT: "['<s>', *first, '|', *second, '|', *third, '</s>']"},
    ),
    Mistake(
        "hard-coded-marker-ids",
        """You write the markers' ids as fixed numbers. They belong to the vocabulary that you are
        given, and can differ from one to the next. Look them up like any other token.""",
        {ENCODE: "ids = encode(tokens, {**self.vocab, SOS: 2, SEP: 3, EOS: 4})"},
    ),
    Mistake(
        "mutates-relation",
        """You change the relation's own lists of tokens, which belong to the caller. `+=`,
        append, insert and pop all change a list in place, whatever name it goes by. Build a new
        list.""",
        {RETURN: f"relation.features[0].insert(0, SOS)\n{RETURN}"},
        {RETURN: f"relation.features[2].append(EOS)\n{RETURN}"},
        {"arg1 = arg1[: max(room - len(arg2), room // 2)]": "del arg1[max(room - len(arg2), 1) :]"},
    ),
    Mistake(
        "extra-batch-axis",
        """Your text has an extra axis of size 1 in front. The given padding function works on a
        batch and returns one, but an item is a single row: the DataLoader adds the batch axis.""",
        {"self.max_len)[0]": "self.max_len)"},
    ),
    Mistake(
        "label-has-axis",
        """Your label is a vector of one number, not a scalar, so a batch of labels has shape (B, 1)
        and the loss refuses it. Look at what you hand to the tensor's constructor.""",
        {RETURN: "return label.unsqueeze(0), text"},
    ),
    Mistake(
        "float-dtype",
        """You return floats. Ids index an embedding table and labels index classes, so both must be
        long. `torch.Tensor` with a capital T, and `torch.zeros`, make floats unless told not
        to.""",
        {RETURN: "return label, text.float()"},
        {RETURN: "return label.float(), text"},
    ),
    Mistake(
        "not-tensors",
        """You return a plain Python or NumPy value in place of a tensor. The DataLoader would
        batch a list column by column. Make both the label and the text long tensors.""",
        {RETURN: "return label, text.tolist()"},
        {RETURN: "return label.item(), text"},
        {RETURN: "return label, text.numpy()"},
    ),
    Mistake(
        "own-label-ids",
        """You number the labels yourself. Train, dev and test hold different sets of labels, so
        they would disagree on what an id means. Use the label_to_index that you are given.""",
        {LABEL: "sorted({r.label for r in self.relations}).index(relation.label)"},
        {LABEL: "sorted(self.label_to_index).index(relation.label)"},
    ),
    Mistake(
        "own-vocabulary",
        """You give words ids of your own. The model's embedding table is laid out by the vocabulary
        of train, so dev and test must use that one, unchanged. Use the vocab that you are
        given.""",
        {"self.vocab = vocab": "self.vocab = build_vocab(sum(r.features, []) for r in relations)"},
        {ENCODE: "ids = [self.vocab.setdefault(token, len(self.vocab)) for token in tokens]"},
    ),
    Mistake(
        "shared-between-datasets",
        """What one dataset stores shows up in the next, so dev would be given train's items. A list
        or dict made in the class body, at the top of the file or as a default argument is shared by
        all of them. Make it in __init__.""",
        {RETURN: "return globals().setdefault(f'item {index}', (label, text))"},
        {ENCODE: "ids = globals().setdefault(' '.join(tokens), encode(tokens, self.vocab))"},
    ),
]

RIGHT_WAYS = [
    RightWay("a plain cut", NO_TRIM),
    RightWay(
        "a cut that keeps [EOS]",
        {**NO_TRIM, "[ids], self": "[ids[:-1][: self.max_len - 1] + ids[-1:]], self"},
    ),
    RightWay(
        "a cut from the left",
        {**NO_TRIM, "[ids], self": "[ids[:1] + ids[1:][1 - self.max_len :]], self"},
    ),
    RightWay(
        "markers without brackets",
        {LAYOUT: "['SOS', *first, 'SEP', *second, 'SEP', *third, 'EOS']"},
    ),
    RightWay(
        "splitting the raw text",
        {
            FEATURES: "arg1, arg2 = relation.arg1.split(), relation.arg2.split()\n"
            "connective = relation.connective.split()"
        },
    ),
    RightWay(
        "encoding in __init__",
        {
            "self.label_to_index = label_to_index": "self.label_to_index = label_to_index\n"
            "self.items = [self.make(i) for i in range(len(relations))]",
            "def __getitem__(": "def __getitem__(self, i):\n    return self.items[i]\ndef make(",
        },
    ),
    RightWay(
        "other attribute names",
        {
            "self.vocab = vocab": "self._ids = dict(vocab)",
            "tokens, self.vocab": "tokens, self._ids",
        },
    ),
    RightWay(
        "padding by torch",
        {PAD: "text = torch.nn.ConstantPad1d((0, self.max_len - len(ids)), 0)(torch.tensor(ids))"},
    ),
]
