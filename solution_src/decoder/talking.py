"""The commands that make text: one continuation, or a chat."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor

from toolbox.errors import RunError

from .predicting import generate, next_token_probabilities
from .published import Published
from .reading import Reader
from .tokenizer import Printer, Tokenizer, as_text

START, END = "<|im_start|>", "<|im_end|>"  # These mark a turn, for a model that was taught to chat.


class Speaker:
    """Draws each token from your distribution, and prints it at once."""

    def __init__(self, reader: Reader, tokenizer: Tokenizer, args: Namespace) -> None:
        self._reader, self._tokenizer, self._args = reader, tokenizer, args
        self._chance = torch.Generator()
        if args.seed is None:
            self._chance.seed()
        else:
            self._chance.manual_seed(args.seed)

    def speak(self, prompt: list[int], end_id: int, said: list[int]) -> None:
        """Each token is added to `said` as it is shown, so that Ctrl-C loses none."""
        printer, args = Printer(self._tokenizer), self._args

        def choose(logits: Tensor) -> int:
            probabilities = next_token_probabilities(logits[None], args.temperature, args.top_p)
            token = int(torch.multinomial(probabilities[0], 1, generator=self._chance))
            if token != end_id:
                said.append(token)
                printer.show(token)
            return token

        limit = min(args.tokens, self._reader.decoder.sizes.max_length - len(prompt))
        try:
            generate(prompt, limit, end_id, self._reader, choose)
        finally:
            print()


def refuse_long(ids: Sequence[int], published: Published, what: str) -> None:
    most = published.sizes.max_length
    if len(ids) >= most:
        raise RunError(f"{what} has {len(ids):,} tokens, and the model reads fewer than {most:,}.")


class Conversation:
    """The turns so far, as ids. An answer is kept as it was drawn, so its cache stays of use."""

    def __init__(self, published: Published, system: str) -> None:
        self._published, self._tokenizer = published, published.tokenizer
        if not {START, END} <= self._tokenizer.special.keys():
            raise RunError(f"{published.name} has no {START}, so it cannot chat. Try `generate`.")
        self.end_id = self._tokenizer.special[END]
        self._closing = [self.end_id, *self._tokenizer.encode_plain("\n")]
        self._system = self._opening("system", system) + self._closing
        self._turns: list[list[int]] = []
        refuse_long(self._system, published, "--system")

    def _opening(self, role: str, text: str = "") -> list[int]:
        return [self._tokenizer.special[START], *self._tokenizer.encode_plain(f"{role}\n{text}")]

    def ask(self, question: str, room: int) -> list[int]:
        """Give the prompt. The oldest turns are dropped to leave `room` for the answer."""
        turn = self._opening("user", question) + self._closing + self._opening("assistant")
        refuse_long(self._system + turn, self._published, "That message")
        self._turns.append(turn)
        most = self._published.sizes.max_length - room - len(self._system)
        while len(self._turns) > 1 and sum(map(len, self._turns)) > most:
            print("(The model's memory is full, so it forgets the oldest turn.)", file=sys.stderr)
            del self._turns[0]
        return self._system + [number for each in self._turns for number in each]

    def answered(self, answer: list[int]) -> None:
        self._turns[-1] += answer + self._closing


def questions(given: Sequence[str]) -> Iterator[str]:
    """Yield those of the command line or, with none, each as it is typed."""
    for question in given:
        print(f"\nYou: {as_text(question)}")
        yield question.strip()
    if not given:
        print("Ctrl-C ends an answer. To leave, type /quit or press Ctrl-D.")
        try:
            while (question := input("\nYou: ").strip()) != "/quit":
                if not sys.stdin.isatty():  # Only a terminal shows what is typed.
                    print(as_text(question))
                yield question
        except (EOFError, KeyboardInterrupt):
            print()


def chat(speaker: Speaker, conversation: Conversation, room: int, asked: Iterable[str]) -> None:
    for question in asked:
        try:
            if not question:
                raise RunError("Type a message, or /quit.")
            prompt = conversation.ask(question, room)
        except RunError as error:
            print(error, file=sys.stderr)
            continue
        answer: list[int] = []
        try:
            print("Model: ", end="", flush=True)
            speaker.speak(prompt, conversation.end_id, answer)
        except KeyboardInterrupt:
            print("(Stopped.)")
        conversation.answered(answer)
