"""The extensions of downloads, feeds and media, by puremagic's list of file types."""

from functools import cache

UNLISTED = {"atom", "csv", "deb", "gz", "ipa", "ova", "ovf", "rss", "tsv", "whl", "xz", "7z"}
"""Files that the list lacks, or that are too short to be taken from it."""
PAGES = {"html", "nsf", "stm", "wsgi"}
WORDS = {"api", "cat", "com", "info", "not", "one", "org", "pub", "sam", "sun", "url"}
"""These more often end a name, as in /sites/example.org."""


@cache
def file_extensions() -> list[str]:
    from puremagic import main

    kinds = [*main.magic_header_array, *main.magic_footer_array, *main.extension_only_array]
    kinds += [kind for variants in main.multi_part_dict.values() for kind in variants]
    listed = {kind.extension.rpartition(".")[2].lower() for kind in kinds}
    return sorted(
        {each for each in listed if each.isalnum() and 3 <= len(each) <= 4} - PAGES - WORDS
        | UNLISTED
    )
