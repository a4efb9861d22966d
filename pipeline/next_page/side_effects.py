"""Telling from its words that a URL may do something, and not only show something."""

import re
import unicodedata

LONGEST_COMMAND = 4
"""In words. A longer part of a URL is a title, unless it opens with a command."""

VERBS = (
    "add|remove|del|delete|destroy|reset|update|save|submit|send|resend|"
    "toggle|enable|disable|apply|redeem|claim|cancel|accept|decline|approve|reject|"
    "(?:un)?(?:subscribe|follow|like|block|publish)|(?:up|down)?vote|(?:de)?activate|verify|"
    "buy|pay|reorder|renew|revoke|disconnect|download|export|callback|o?auth|authorize|sso|"
    "ajouter|supprimer|hinzufugen|entfernen|loschen|agregar|anadir|eliminar|adicionar|remover|"
    "aggiungi|rimuovi|toevoegen|verwijderen|dodaj|usun|salir|sair|esci|exit|quit"
)
OPENING_VERBS = "set|clear|empty|switch|mark"
"""Later in a name these are other words, as in /tea-set."""
# These are often run together with other words, as in /userlogout or /ordercompleted.
STEMS = (
    r"(?:log|sign) ?(?:out|off)\b|(?:add|move) ?to ?(?:cart|bag|basket|wish|fav|compare)|"
    r"(?:cart|basket) ?(?:add|clear|empty)|"
    "(?:add|remove|delete|update|empty|clear)(?:item|cart|basket|product)|"
    r"check ?out|place ?order|buy ?now|opt ?out|unsubscribe|end ?session|"
    "abmeld|ausloggen|uitloggen|afmelden|deconne|cerrar ?sesion|wyloguj|logg?a? ?ut|"
    "выход|退出|ログアウト|로그아웃|"
    # What answers a form is not reached by a link, and may count or finish the order.
    r"confirm|completed?\b|success\b|thank ?you|\bthanks\b|order ?received|"
    # In a back office, even opening an editor saves a draft or takes a lock.
    r"admin\b"
)
COMMAND = re.compile(rf"\b(?:{VERBS})\b|^(?:{OPENING_VERBS})\b|{STEMS}")


def may_change_state(url: str) -> bool:
    """Of a decoded path and query. In doubt it is true, which only costs a fetch ahead.

    >>> [may_change_state(url) for url in ("/cart", "/cart/addItem", "/how-to-add-a-new-disk")]
    [False, True, False]
    """
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", url))
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", plain)).lower()
    for part in re.split("[/?&=.;]", spaced):
        words = re.findall(r"[^\W\d_]+", part)
        find = COMMAND.search if len(words) <= LONGEST_COMMAND else COMMAND.match
        if find(" ".join(words)):
            return True
    return False
