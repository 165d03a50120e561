"""Reads an action from a language model's reply."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

MAX_REPLY = 20_000  # characters
_MAX_GAP = 4  # other words between two of an action's
_NUMBER = r"(?:(?<!\w)-)?(?<![\d.])(?:\d+(?:,\d{3}\b)*(?:\.\d+)?|\.\d+)(?:e[-+]\d+)?(?: ?%| percent)?"
_TOKEN = re.compile(rf"({_NUMBER})|([^\W\d_]+|[.!?](?=\s))")
_THOUGHT = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL)
_LABEL = re.compile(r"\b(?:actions?|answer|decision)[*\"'`]* ?[:=]|\banswer is\b|<(?:action|answer)>")
_DENIAL = re.compile(
    r"(?:\b(?:not|cannot|never|avoid|instead of|rather than)|n['\u2019]t)\b.*?(?=[,;]|\.\s|\bbut\b|$)", re.M
)
_NO_OP = re.compile(r"(?:\A\W*|\b(?:do|choose)\W+)nothing\b|\A\W*(?:no[-_ ]?op|none|wait|pass)\W*\Z")
_LIST = re.compile(r"\[[^\[\]a-z]*\]|\A[^a-z]*\Z")
_PREPOSITIONS = {"at", "of", "to", "for"}
_UNITS = {"h": "(?:h|hrs?|hours?)"}

Tokens = tuple[str | float, ...]
Choice = tuple[int, int]
"""A head, and one of its actions."""


class Unreadable(ValueError):
    """A reply that gives no action, with the reason."""


class ReplyReader:
    """Finds a role's actions in free text. `heads` has the names of each head's actions, the no-op first.

    An action's key is the part of its name that tells it from the others: ("buy", "stone", 3.0) for
    "buy Stone at 3". The reader never guesses between two actions, as its guess would pass for the model's.
    """

    def __init__(self, heads: Sequence[Sequence[str]]) -> None:
        self.heads = heads
        self._by_name = {name: (head, k) for head, names in enumerate(heads) for k, name in enumerate(names)}
        names = {choice: _tokens(name.lower()) for name, choice in self._by_name.items()}
        keys = _keys({choice: name for choice, name in names.items() if name != ("nothing",)})
        self._by_key: dict[Tokens, list[Choice]] = defaultdict(list)
        for choice, key in keys.items():
            self._by_key[key].append(choice)
        self._patterns = {_pattern(key) for key in self._by_key}
        words = {word for key in self._by_key for word in key if isinstance(word, str)}
        # A first word has no plural, or "brackets 0 to 1" would be "bracket 0 at 1".
        firsts = {key[0] for key in self._by_key if key}
        self._words = {word.removesuffix("e") + end: word for word in words for end in ("ed", "ing")}
        self._words |= {word + "s": word for word in words - firsts} | {word: word for word in {"or", *words}}
        self._stems = list(dict.fromkeys((head, key[:-1]) for (head, k), key in keys.items() if k))
        """Each head's keys without their amounts."""
        verbs = defaultdict(set)  # for each unit: "work" for the "h" of "work 8 h"
        for name in names.values():
            match name:
                case (str(verb), float(), str(unit)) if unit not in words:
                    verbs[_UNITS.get(unit, f"{unit}s?")].add(verb)
        self._verbs = {unit: verb for unit, (verb, *others) in verbs.items() if not others}

    def read(self, reply: str) -> list[int]:
        """A choice for each head, which is 0 where the reply names none. Raises `Unreadable`."""
        if len(reply) > MAX_REPLY:
            raise Unreadable(f"it is longer than {MAX_REPLY:,} characters")
        parts = [part.strip() for part in re.split(r"[;\n]", reply.strip())]
        if all(part in self._by_name for part in parts):
            chosen = self._by_head([self._by_name[part] for part in parts])
        else:
            chosen = self._read_prose(_DENIAL.sub(". ", _THOUGHT.sub("", reply.lower())))
        return [chosen.get(head, 0) for head in range(len(self.heads))]

    def _read_prose(self, text: str) -> dict[int, int]:
        """After a label such as "Action:", a head's first mention counts. The last label comes first."""
        _, *answers = _LABEL.split(text)
        chosen: dict[int, int] = {}
        for answer in reversed(answers or [text]):
            for passage in [*answer.splitlines(), answer] if answers else [answer]:
                mentions = list(self._mentions(passage)) or self._bare_numbers(passage)
                chosen |= self._by_head([choice for choice in mentions if choice[0] not in chosen])
                if len(chosen) == len(self.heads) or (not chosen and _NO_OP.search(passage)):
                    return chosen
            if not chosen:
                raise Unreadable("it names no action")
        return chosen

    def _by_head(self, choices: list[Choice]) -> dict[int, int]:
        chosen: dict[int, int] = {}
        for head, action in choices:
            if (first := chosen.setdefault(head, action)) != action:
                raise Unreadable(
                    f"it names both '{self.heads[head][first]}' and '{self.heads[head][action]}'"
                )
        return chosen

    def _mentions(self, text: str) -> Iterator[Choice]:
        for unit, verb in self._verbs.items():
            text = re.sub(rf"({_NUMBER})(?= ?{unit}\b)", rf" {verb} \1", text)
            text = re.sub(rf"\b{unit}\"? ?[:=]", f"{verb} ", text)
        said, start, sizes = self._keywords(text), 0, sorted(set(map(len, self._patterns)), reverse=True)
        while start < len(said):
            phrases = (said[start : start + size] for size in sizes)
            key = next((each for each in phrases if _pattern(each) in self._patterns), ())
            start += len(key) or 1
            yield from self._look_up(key) if key else ()
            if key and _pattern((key[-1], *said[start : start + 2])) == (0.0, "or", 0.0):
                yield from self._look_up((*key[:-1], said[start + 1]))

    def _keywords(self, text: str) -> Tokens:
        """The numbers and the words of keys, with "." at the end of a sentence and in a long gap."""
        kept: list[str | float] = []
        gap = 0
        for token in _tokens(text):
            if isinstance(token, float) or token in self._words:
                kept.append(token if isinstance(token, float) else self._words[token])
                gap = 0
            elif (gap := gap + 1) > _MAX_GAP or token in ".!?":
                kept.append(".")
        return tuple(kept)

    def _bare_numbers(self, text: str) -> list[Choice]:
        """A list of one amount for each head, if the actions of each differ by their amounts alone."""
        listed = _LIST.search(text)
        numbers = [token for token in _tokens(listed[0].replace(",", ", ") if listed else "") if token != "."]
        stems = self._stems
        if not len(numbers) == len(stems) == len(self.heads) or not all(stem for _, stem in stems):
            return []
        return [choice for head, stem in stems for choice in self._look_up((*stem, numbers[head]))]

    def _look_up(self, key: Tokens) -> list[Choice]:
        if key not in self._by_key:
            words = (part if isinstance(part, str) else f"{part:g}" for part in key)
            raise Unreadable(f"there is no action '{' '.join(words)}'")
        return self._by_key[key]


def _tokens(text: str) -> Tokens:
    """Words, ends of sentences and numbers. 20% is 0.2."""
    return tuple(word or _value(number) for number, word in _TOKEN.findall(text))


def _value(number: str) -> float:
    digits = re.sub(r",| ?%| percent", "", number)
    return float(f"{float(digits) / (100 if number.endswith(('%', 'percent')) else 1):.12g}")


def _keys(names: dict[Choice, Tokens]) -> dict[Choice, Tokens]:
    """Without prepositions, and the words that all actions with the same first word share."""
    shared: dict[Tokens, set[str | float]] = {}
    for (_, action), name in names.items():
        if action:
            words = {token for token in name if isinstance(token, str)}
            shared[name[:1]] = shared.get(name[:1], set(words)) & words
    return {
        choice: name[:1] + tuple(t for t in name[1:] if t not in _PREPOSITIONS | shared.get(name[:1], set()))
        for choice, name in names.items()
    }


def _pattern(key: Tokens) -> Tokens:
    return tuple(part if isinstance(part, str) else 0.0 for part in key)
