"""What secrets look like where they fill a whole field. Python and Polars read these alike."""

_ADDRESS = (
    r"(?:(?:[0-9a-fA-F:]*:)?[0-9]{1,3}(?:\.[0-9]{1,3}){3}|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*)"
)
_HOP = rf"(?:{_ADDRESS}|\[{_ADDRESS}\])(?::[0-9]+)?"
ADDRESSES = rf"(?:unknown, ?)?{_HOP}(?:, ?(?:{_HOP}|unknown))*"
COOKIES = r"[\w.%$|\[\]-]+=(?:[^=].*)?"
CREDENTIALS = r"(?:Bearer|Basic|Digest|Token) .+|eyJ[\w-]+\.[\w.-]+"
MISPLACED = f"^(?:{ADDRESSES}|{COOKIES}|{CREDENTIALS})$"
"""What is neither an agent nor a referrer, and must not be stored as one."""

COOKIE_HEADER = r"^[^=;\s]+=[^=]|=; "
"""Tells a whole header from one cookie's value, which may end in equals signs."""
