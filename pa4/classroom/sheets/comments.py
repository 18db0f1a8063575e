"""The shared list of comments. In place of a mark, a marker types the codes of those that apply."""

import difflib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from pa4.classroom.ledger.facts import Comment
from pa4.classroom.tables import Row, heading, read_number, read_table, write_table
from pa4.errors import UserError
from pa4.spec.settings import BONUS

FILE = "comments.csv"
COLUMNS = ("code", "line", "points", "text")
OWN_POINTS = "Other points, by your marker's judgement."
CODE = re.compile(r"[^\W\d_]\w{0,19}")
# In a cell, a word is a code, or points to add or take away besides.
WORD = re.compile(r"[-+−] ?\d+(?:[.,]\d+)?(?!\w)|[^\s,;+−-]+|[-−]")


class CommentList:
    def __init__(self, comments: Sequence[Comment]) -> None:
        self.comments = comments
        self._by_code = {(each.line, each.code.casefold()): each for each in comments}

    def find(self, code: str, line: str) -> Comment | None:
        folded = code.casefold()
        return self._by_code.get((line, folded)) or self._by_code.get(("", folded))

    def mark_for(self, cell: str, line: str, most: float) -> tuple[float, tuple[Comment, ...]]:
        """A line starts from its full points, and the bonus from none."""
        comments: list[Comment] = []
        for word in WORD.findall(cell):
            if word[0] in "+-−":
                own = read_number(line, word.replace(" ", ""), -most, most) or 0
                comments.append(Comment("", line, own, OWN_POINTS))
            elif (comment := self.find(word, line)) is None:
                raise ValueError(self._unknown(word, line))
            elif comment in comments:
                raise ValueError(f"{line} has the code {comment.code} twice")
            else:
                comments.append(comment)
        points = (0 if line == BONUS else most) + sum(each.points for each in comments)
        return round(float(min(max(points, 0), most)), 2), tuple(comments)

    def refuse_codes_in(self, remark: str, column: str) -> None:
        """The student would read the bare codes, and their points would not count."""
        words = re.findall(r"\w+", remark.casefold())
        priced = {each.code.casefold() for each in self.comments if each.points}
        if words and words[0] in priced:
            raise ValueError(f"{column} is {remark[:60]!r}. Codes go in the column of the mark")

    def _unknown(self, word: str, line: str) -> str:
        if word[0].isdigit():
            return f"{line} has codes and the number {word}. Give it a sign, such as -{word}"
        if others := [
            each.line for each in self.comments if each.code.casefold() == word.casefold()
        ]:
            return f"{line} has the code {word}, which is for {' and '.join(others)}"
        own = [each.code for each in self.comments if each.line in ("", line)]
        near = "".join(f". Is it {code}" for code in difflib.get_close_matches(word, own, 1, 0.75))
        return f"{line} is {word!r}, not a number or a code in {FILE}{near}"


def has_codes(cell: str) -> bool:
    return any(character.isalpha() for character in cell)


def comments_in(folder: Path) -> Path | None:
    return next((path for path in sorted(folder.iterdir()) if path.name.lower() == FILE), None)


def read_comments(path: Path, rubric: Mapping[str, float]) -> list[Comment]:
    """A comment for a line that the rubric lacks is kept, and cannot be used."""
    rows = read_table(
        path, lambda names: {*COLUMNS} <= {*names}, f"the columns {', '.join(COLUMNS)}"
    )
    first_lines: dict[tuple[str, str], int] = {}
    comments, problems = [], []
    for row in rows:
        try:
            comment = _comment_in(row, rubric)
            first = first_lines.setdefault((comment.line, comment.code.casefold()), row.line)
            if first != row.line:
                raise ValueError(f"the code {comment.code} again, after line {first}")
            comments.append(comment)
        except ValueError as error:
            problems.append(f"{path}, line {row.line}: {error}.")
    if problems:
        raise UserError("\n".join(problems))
    return comments


def _comment_in(row: Row, rubric: Mapping[str, float]) -> Comment:
    code, typed_line, points, text = (row.cells[name] for name in COLUMNS)
    if not CODE.fullmatch(code):
        raise ValueError(f"{code!r} is no code. One begins with a letter, and has no space or sign")
    if not text:
        raise ValueError(f"the code {code} has no text")
    line = next((each for each in rubric if heading(each) == heading(typed_line)), typed_line)
    most = rubric.get(line) or max(rubric.values(), default=0)
    if points.endswith("%") and line:
        share = read_number("points", points.removesuffix("%").strip(), -100, 100) or 0
        return Comment(code, line, round(2 * most * share / 100) / 2, text, f"{share:g}%")
    number = read_number("points", points, -1000, 1000)
    if number is None:
        raise ValueError(f"the code {code} has no points. Type 0 if it costs nothing")
    # Since a line starts from full points, a missing minus would make the comment cost nothing.
    if number > 0 and line != BONUS:
        raise ValueError(
            f"the code {code} has {points} points. To take them away, type -{number:g}"
        )
    return Comment(code, line, number, text)


def write_comments(path: Path, comments: Sequence[Comment]) -> None:
    """A share stays one, so that it follows a change of the rubric."""
    rows = ([each.code, each.line, each.share or each.points, each.text] for each in comments)
    write_table(path, COLUMNS, rows)
