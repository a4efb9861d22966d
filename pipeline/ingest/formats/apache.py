"""Apache's `LogFormat` directives, as nginx variables."""

import re

from pipeline.errors import UsageError

DIRECTIVE = re.compile(r"%[<>]?!?[\d,]*[<>]?(?:\{([^}]*)\})?(\^..|[A-Za-z%])")
LETTERS = {
    "h": "remote_host",
    "a": "remote_addr",
    "p": "remote_port",
    "u": "remote_user",
    "r": "request",
    "s": "status",
    "b": "bytes_sent",
    "B": "bytes_sent",
    "O": "bytes_sent",
    "m": "request_method",
    "U": "document_uri",
    "q": "query_string",
    "v": "server_name",
    "V": "host",
}
PREFIXES = {"i": "http_", "o": "sent_http_", "C": "cookie_", "e": "", "n": ""}

TIME_PIECE = re.compile(
    r"%\{(?P<moment>begin:|end:)?(?P<spelling>[^}]*%[^}]*|[mu]sec_frac)\}t"
    r"(?P<zone>(?:Z| ?UTC| ?GMT| ?[-+][0-9]{2}:?[0-9]{2})(?![A-Za-z0-9]))?"
)
FRACTIONS = {"msec_frac": "%3f", "usec_frac": "%6f"}
STRFTIME_PATTERNS = {
    "%z": "[-+][0-9:]+",
    "%Z": "[-+0-9A-Za-z]+",
    "%3f": "[0-9]{3}",
    "%6f": "[0-9]{6}",
    "%c": ".+?[0-9]{4}",
    "%r": "[0-9:]+ [A-Za-z]+",
    "%t": "\t",
    **dict.fromkeys(("%e", "%k", "%l"), " ?[0-9]+"),
    **dict.fromkeys(("%d", "%m", "%y", "%H", "%I", "%M", "%S"), "[0-9]{2}"),
    **dict.fromkeys(("%T", "%R", "%X"), "[0-9:]+"),
    **dict.fromkeys(("%F", "%D", "%x"), "[0-9]+[-/][0-9]+[-/][0-9]+"),
    "%Y": "[0-9]{4}",
}


def as_variables(text: str) -> tuple[str, list[str]]:
    """The format, and the strftime spelling of each piece that its time is in, if any."""
    epoch = r"%\{(?:begin:|end:)?(?:sec|%s)\}t[.,]?(?:%\{[\w:]+_frac\}t)?"
    text, pieces = _with_time_pieces(re.sub(epoch, "${msec}", text))
    if "%>s" in text:
        # The status before an internal redirect is not the one that was sent.
        text = re.sub("%<?s", "${unknown}", text)

    def variable(directive: re.Match[str]) -> str:
        argument, letter = directive.groups()
        if letter == "%":
            return "%"
        if letter == "t" and argument in (None, "", "begin", "end"):
            return "[${time_local}]"
        if letter == "t":
            return "${msec}" if argument.endswith("sec") else "${unknown}"
        if (letter, argument) == ("a", "c") and re.search("%[ah]", text):
            return "${peer_address}"
        if argument and letter in PREFIXES:
            return f"${{{PREFIXES[letter]}{argument}}}"
        return f"${{{LETTERS.get(letter, 'unknown')}}}"

    return DIRECTIVE.sub(variable, text), pieces


def _with_time_pieces(text: str) -> tuple[str, list[str]]:
    """Pieces may stand anywhere, with anything between them. Each becomes ${time}, ${time+1}..."""
    if re.search(r"%t|\{msec\}|%\{[\w:]*sec\}t", TIME_PIECE.sub("", text)):
        return text, []
    pieces: list[str] = []
    moments: list[bool] = []

    def named(spelling: str) -> str:
        pieces.append(spelling)
        return f"${{time+{len(pieces) - 1}}}" if len(pieces) > 1 else "${time}"

    def variable(piece: re.Match[str]) -> str:
        moments.append(piece["moment"] == "end:")
        spelling = FRACTIONS.get(piece["spelling"], piece["spelling"])
        if (
            spelling in pieces
            or (spelling == "%Z" and "%z" in text)
            or (moments[-1] != moments[0] and spelling not in ("%z", "%Z"))
        ):
            return piece[0]
        zone = (piece["zone"] or "").lstrip()
        gap = " " * (piece["zone"] or "").startswith(" ")
        return named(spelling) + gap + (zone and named(zone if zone.isalpha() else "%z"))

    text = TIME_PIECE.sub(variable, text)
    if pieces and not re.search("%[HIklTRXrc]", "".join(pieces)):
        raise UsageError("log_format has a date, but no time of day, such as %{%T}t.")
    return text, pieces


def pattern_of(spelling: str) -> str:
    """Matches what strftime writes for it."""
    return "".join(
        STRFTIME_PATTERNS.get(part, r"\w+")
        if part[0] == "%"
        else re.sub(r"[^\w\s]", r"\\\g<0>", part)
        for part in re.findall("%[36]?.|[^%]+", spelling)
    )
