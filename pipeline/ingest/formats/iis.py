"""Microsoft IIS, which logs the path that it has decoded, with plus signs for spaces."""

from pipeline.ingest.formats.dialect import Dialect
from pipeline.ingest.formats.reader import Lines
from pipeline.ingest.formats.sample import Sample
from pipeline.ingest.formats.values import encoded_again


def _is_in(sample: Sample) -> bool:
    return sample.has_column("cs-uri-stem") and (
        sample.text.startswith("#Software: Microsoft Internet Information")
        or sample.has_column("sc-win32-status", "sc-substatus", "s-sitename")
    )


def _encode_path(lines: Lines) -> None:
    lines.fields["page"] = lines["page"].map(
        lambda path: encoded_again(path).str.replace_all("+", "%20", literal=True)
    )


IIS = Dialect(name="iis", is_in=_is_in, time_zone="UTC", mend=_encode_path)
