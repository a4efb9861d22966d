"""The one rule for all text that is stored: decode it, then take out what may name a person."""

import hashlib
import re
import unicodedata
from urllib.parse import unquote

EMAIL_MARK, ADDRESS_MARK = "(email)", "(address)"

_NAME = r"[\w.\[\]-]+="
HIDDEN_QUERY = re.compile(
    rf"(?s)(?:\?[^=?]*=|(?:&amp;|[&#]){_NAME}).*"
    # A path may go on after ;jsessionid=1, but not after ;next=/account or ;url=http://.
    rf"|;{_NAME}(?:[^/]*[^/:=](?=/|\Z)|.*)"
    r"|/\((?:[A-Z]\([^)/]*\))+\)(?=/|\Z)"
)
_FILE_TYPE = r"(?:png|jpe?g|gif|svg|webp|avif|min|m?js|css|json|map|xml|html?|php|pdf|txt|csv|vcf)"
EMAIL = re.compile(
    rf"(?<![\w.+%'-])[\w.+%'-]+@(?:[\w-]+\.)+(?!(?i:{_FILE_TYPE})\b)[^\W\d_]{{2,24}}(?![^\W\d_])"
)
_OCTET = "(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])"
_VERSION = r"(?:[12]?[0-9]\.){3}|[0-9]+\.[0-9]+\.0\.0(?![0-9])"
ADDRESS = re.compile(
    rf"(?<![0-9])(?<![0-9]\.)(?<!\b[Vv])(?!{_VERSION})(?:{_OCTET}\.){{3}}{_OCTET}(?!\.?[0-9])"
    r"|(?<![0-9A-Za-z])(?i:(?:[23][0-9a-f]{3}|f[cde][0-9a-f]{2})"
    r"(?:(?::[0-9a-f]{1,4}){7}|(?::[0-9a-f]{1,4}){0,6}::[0-9a-f:]*))"
)

SIGNED_OR_UUID = re.compile(
    r"eyJ[A-Za-z0-9_=-]{12,}(?:\.[A-Za-z0-9_=-]{8,}|\.e30(?=\.)|\.(?=\.))*"
    "|[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}"
)
"""A JSON object in Base64, as in a JWT, starts with eyJ."""
RUN = re.compile("[A-Za-z0-9_+-]{16,}")
PIECE = re.compile("[A-Za-z0-9]{16,}")
SECRET_WORD = (
    "(?:reset|token|verify|verification|confirm|activate|activation|unsubscribe|invite|invitation"
    "|magic|secret|password|otp|auth|session)"
)
ANNOUNCED = re.compile(
    rf"(?ai)(?<![a-z])(?:(?:{SECRET_WORD}|(?:api)?key|sig|signature)=(?P<named>[^/()\s]+)"
    rf"|{SECRET_WORD}(?:ation)?s?(?:[_-][a-z]+){{0,3}}/(?P<placed>[a-z0-9]{{6,}})(?=/|\Z))"
)
"""A short token gives itself away by what stands before it, as in /verify/482913."""
BREAK = re.compile(
    "(?<=[0-9])[A-Za-z]|(?<=[A-Za-z])[0-9]|(?<=[a-z])[A-Z]"
    "|(?<=[b-df-hj-np-tv-xzB-DF-HJ-NP-TV-XZ]{2})[b-df-hj-np-tv-xz]"
    "|(?<=[B-DF-HJ-NP-TV-XZ]{2})[B-DF-HJ-NP-TV-XZ]"
)
"""A character that words seldom have at that place, and random text has at about every second."""

SUSPECT = (
    r"[^ -~]|[%@=]|/\(|[0-9]\.[0-9]+\.[0-9]+\.[0-9]|[0-9A-Fa-f]{4}:[0-9A-Fa-f:]|[A-Za-z0-9]{16}"
    rf"|[a-z][A-Z]|-[0-9A-Fa-f]{{12}}|(?i:{SECRET_WORD}[a-z_-]*/)"
)
"""A quick test for Polars. Text that does not match needs no cleaning."""
_has_secret_word = re.compile(SECRET_WORD).search


def without_secrets(text: str, key: bytes) -> str:
    """The text decoded, and without queries, e-mail addresses, IP addresses and tokens.

    Bytes that are not text, and control characters, stay percent-encoded.
    """
    # Taking one secret out may uncover the next.
    while (cleaned := _cleaned_once(text, key)) != text:
        text = cleaned
    if text.isprintable():
        return text
    return re.sub("[\0-\x1f\x7f\udc80-\udcff]", lambda c: f"%{ord(c[0]) % 256:02X}", text)


def _cleaned_once(text: str, key: bytes) -> str:
    while "%" in text and (decoded := unquote(text, errors="surrogateescape")) != text:
        text = decoded
    text = unicodedata.normalize("NFC", text)
    # Python's patterns are slow, so each stands behind a quicker test.
    if "=" in text or "/(" in text:
        text = HIDDEN_QUERY.sub("", text)
    if "@" in text:
        text = EMAIL.sub(EMAIL_MARK, text)
    if text.count(".") > 2 or text.count(":") > 1:
        text = ADDRESS.sub(ADDRESS_MARK, text)
    if "eyJ" in text or text.count("-") > 3:
        text = SIGNED_OR_UUID.sub(lambda found: _pseudonym(found[0], key), text)
    text = RUN.sub(lambda found: _cleaned_run(found[0], key), text)
    if "=" in text or _has_secret_word(text.lower()):
        text = ANNOUNCED.sub(lambda found: _cleaned_announcement(found, key), text)
    return text


def _pseudonym(token: str, key: bytes) -> str:
    content = token.encode(errors="surrogateescape")
    return f"(token-{hashlib.blake2b(content, key=key, person=b'token').hexdigest()[:8]})"


def _cleaned_run(run: str, key: bytes) -> str:
    # Base64 has hyphens as slugs do, but it also changes case within its pieces.
    if not run.islower() and len(re.findall("[a-z][A-Z]", run)) > 1 and _is_random(run):
        return _pseudonym(run, key)
    return PIECE.sub(lambda it: _pseudonym(it[0], key) if _is_random(it[0]) else it[0], run)


def _cleaned_announcement(found: re.Match[str], key: bytes) -> str:
    token = found["named"] or found["placed"]
    is_secret = found["named"] or token.isdigit() or len(BREAK.findall(token)) > len(token) / 4
    return found[0].removesuffix(token) + _pseudonym(token, key) if is_secret else found[0]


def _is_random(text: str) -> bool:
    if len(text) < 20 and (text.isdigit() or text.isupper()):
        return False  # Ids and product codes are spelled like this.
    if re.fullmatch("[0-9a-f]+|[0-9A-F]+", text):
        return True
    return len(BREAK.findall(text)) >= 2.5 + len(text) / 5
