"""Random edits that keep enough of an input's structure to get past its first checks."""

import re

TOKEN = re.compile(r'"[^"\n]*"|[0-9][0-9.]*(?:e-?[0-9]+)?|\w+| +|[<>=!*]=|\*\*|.', re.DOTALL)
NUMBERS = (
    *("0", "-0", "1", "-1", "0.5", "1e308", "-1e308", "1e309", "5e-324", "1e-400", "1e-300"),
    *("1e7", "1e200", "1e99999999999999999999", "9" * 400, "9" * 5000, "0." + "0" * 400 + "1"),
    *("2147483648", "4294967295", "9007199254740993", "9223372036854775807", "1048576"),
    *("-9223372036854775808", "18446744073709551616", "007", "1_0", "٣", "²", "NaN", "Infinity"),
)
CHARACTERS = "\0\t\n\r\f\v\x1a\x1b\x1c\x85\xa0\u0301\u200b\u2028\u202e\ufeff\ud800\udcffİß𝒙\\\"'` "
RUNS = (2, 3, 10, 60, 119, 121, 400, 1100, 6000, 30_000)
MOST_CHARACTERS = 100_000


def mutate_text(text, words, rng, pairs=(("(", ")"),)):
    """`words` belong to the input's language, and each of `pairs` nests."""
    for _ in range(rng.choice((1, 1, 1, 2, 2, 3, 6))):
        tokens = text.splitlines(keepends=True) if rng.random() < 0.15 else TOKEN.findall(text)
        text = "".join(_edit(tokens or [""], words, pairs, rng))[:MOST_CHARACTERS]
    return text


def _edit(tokens, words, pairs, rng):
    start = rng.randrange(len(tokens))
    stop = start + rng.choice((1, 1, 1, 2, 3, 5))
    chosen = "".join(tokens[start:stop])
    times = rng.choice(RUNS if rng.random() < 0.3 else RUNS[:3])
    match rng.randrange(12):
        case 0:
            tokens[start:stop] = []
        case 1:
            tokens[start] = rng.choice(words)
        case 2:
            tokens.insert(start, rng.choice(words))
        case 3:
            at = rng.randint(0, len(chosen))
            tokens[start:stop] = [chosen[:at], rng.choice(CHARACTERS), chosen[at:]]
        case 4:
            tokens[start:stop] = [_run(chosen, times)]
        case 5:
            tokens.insert(start, _run(rng.choice(rng.choice((words, CHARACTERS))), times))
        case 6:
            left, right = rng.choice(pairs)
            times = min(times, MOST_CHARACTERS // 2 // len(left + right))
            tokens[start] = left * times + tokens[start] + right * times
        case 7:
            tokens.insert(rng.randrange(len(tokens)), chosen)
        case 8 | 9:
            numbers = [i for i, token in enumerate(tokens) if token[:1].isdigit()]
            tokens[rng.choice(numbers or [start])] = rng.choice(NUMBERS)
        case 10:
            alike = [t for t in (*tokens, *words) if _kind(t) == _kind(tokens[start])]
            tokens[start] = rng.choice(alike)
        case _:
            del tokens[start : None if rng.random() < 0.2 else stop]
    return tokens


def _kind(token):
    return token[:1].isalpha(), token[:1].isdigit(), token[:1].isspace(), token[:1] == '"'


def _run(piece, times):
    return piece * min(times, 1 + MOST_CHARACTERS // 2 // max(len(piece), 1))


def mutate_bytes(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice((1, 1, 2, 4))):
        at = rng.randint(0, len(data))
        match rng.randrange(8):
            case 0:
                del data[at : None if rng.random() < 0.3 else at + rng.randint(1, 8)]
            case 1:
                data[at:at] = rng.randbytes(rng.randint(1, 8))
            case 2 | 3:
                size = rng.choice((2, 4, 8))
                edge = rng.choice((0, 256**size - 1, 256**size // 2 - 1, 256**size // 16))
                data[at : at + size] = edge.to_bytes(size, "little")
            case _:
                data[at : at + 1] = rng.randbytes(1)
    return bytes(data)
