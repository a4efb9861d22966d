"""What kind of site a host is: a search engine, a social network, an AI assistant or webmail."""

from functools import lru_cache

from tldextract import TLDExtract

# A brand is the name before the public suffix, so that google.co.uk and google.de are one.
BRANDS = {
    "search": (
        "aol ask baidu bing brave coccoc daum dogpile duckduckgo ecosia google kagi lycos metager "
        "mojeek naver petalsearch presearch qwant rambler seznam sogou startpage swisscows yahoo "
        "yandex"
    ),
    "social": (
        "bilibili discord douban douyin facebook flickr instagram linkedin mastodon messenger "
        "nextdoor pinterest quora reddit snapchat telegram threads tiktok tumblr twitch twitter "
        "viber vk wechat weibo whatsapp xiaohongshu xing youtube zhihu"
    ),
    "ai": "chatgpt deepseek doubao grok openai perplexity phind",
    "email": "fastmail gmail hotmail outlook protonmail",
}
# A host here stands for its subdomains too. Android apps refer by their package's name, and
# campaign tags name sites by a word.
HOSTS = {
    "search": (
        "com.google.android.googlequicksearchbox ya.ru go.mail.ru nova.rambler.ru so.com sm.cn "
        "yep.com"
    ),
    "social": (
        "bsky.app fb.com fb.me line.me lnkd.in news.ycombinator.com ok.ru plus.google.com t.co "
        "t.me wa.me x.com youtu.be com.facebook.katana com.google.android.youtube "
        "com.instagram.android com.linkedin.android com.pinterest com.reddit.frontpage "
        "com.twitter.android org.telegram.messenger bluesky fb ig meta x"
    ),
    "ai": (
        "bard.google.com chat.mistral.ai claude.ai com.openai.chatgpt copilot.cloud.microsoft "
        "copilot.com copilot.microsoft.com duck.ai gemini.google.com kimi.com meta.ai "
        "notebooklm.google.com poe.com qwen.ai you.com claude copilot gemini"
    ),
    "email": "com.google.android.gm e.mail.ru",
}
# National portals run their search and their mail under such names.
SUBDOMAINS = {
    "search": "busca buscador cerca haku recherche ricerca search sok suche szukaj zoeken",
    "email": "email mail outlook poczta webmail",
}
# The makers of search engines also run maps, news and documents, under other subdomains.
SEARCH_EDITIONS = frozenset({"", "encrypted", "global", "html", "images", "lite", "m", "r", "wap"})

_BRANDS, _HOSTS, _SUBDOMAINS = (
    {name: kind for kind, names in listed.items() for name in names.split()}
    for listed in (BRANDS, HOSTS, SUBDOMAINS)
)
_split = lru_cache(maxsize=2**14)(
    TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
)


def domain_of(host: str) -> str:
    """The registered domain, like example.co.uk."""
    return _split(host).top_domain_under_public_suffix or host.lower().removeprefix("www.")


@lru_cache(maxsize=2**14)
def kind_of_site(host: str) -> str | None:
    """search, social, ai or email, for a host in lower case or a word such as `google`."""
    parts, labels = _split(host), host.split(".")
    parents = (".".join(labels[start:]) for start in range(max(1, len(labels) - 1)))
    if kind := next(filter(None, map(_HOSTS.get, parents)), None):
        return kind
    edition = parts.subdomain.rpartition(".")[2]
    if kind := _SUBDOMAINS.get(edition) or _SUBDOMAINS.get(parts.subdomain.partition(".")[0]):
        return kind
    kind = _BRANDS.get(parts.domain or host)
    is_front_page = edition in SEARCH_EDITIONS or edition.startswith("www") or len(edition) == 2
    return kind if kind != "search" or is_front_page else None
