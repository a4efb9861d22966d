"""Settings of the next-page models."""

import re
from pathlib import Path
from typing import Self

import xxhash
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from pipeline.settings.base import Section, Texts

MAX_PATH_DEPTH = 6


class CategoryFile(BaseModel):
    """Fingerprints see the file's content, not its place."""

    model_config = ConfigDict(frozen=True)

    path: Path = Field(exclude=True)
    digest: str


class NextPageSettings(Section):
    window_days: int = Field(14, ge=1, le=365)
    path_depth: int | None = Field(None, ge=1, le=MAX_PATH_DEPTH)
    product: str | None = None
    categories: CategoryFile | None = None
    order: int = Field(6, ge=2, le=12)
    max_pages: int = Field(4_000, ge=1, le=32_000)
    max_ngrams: int = Field(20_000, ge=1_000)
    sample_cases: int = Field(20_000, ge=1_000, le=10_000_000)
    significance: float = Field(0.001, gt=0, lt=1)
    min_cases: int = Field(5, ge=1)
    max_rules: int = Field(1_000, ge=1)
    never_fetch: Texts = ()

    @property
    def views(self) -> list[str]:
        wanted = {"types": True, "products": self.product, "categories": self.categories}
        return [view for view, setting in wanted.items() if setting]

    @field_validator("product")
    @classmethod
    def must_capture_the_id(cls, pattern: str) -> str:
        try:
            groups = re.compile(pattern).groups
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        if groups != 1:
            raise ValueError(r"put the id, and nothing else, in parentheses, like '[?&]id=(\d+)'")
        return pattern

    @field_validator("categories", mode="before")
    @classmethod
    def find_the_file(cls, name: object, info: ValidationInfo) -> CategoryFile:
        path = Path((info.context or {}).get("folder", "."), Path(str(name)).expanduser())
        try:
            return CategoryFile(path=path, digest=xxhash.xxh3_128_hexdigest(path.read_bytes()))
        except OSError as error:
            raise ValueError(f"cannot read {path}: {error.strerror}") from None

    @model_validator(mode="after")
    def categories_need_products(self) -> Self:
        if self.categories and not self.product:
            raise ValueError("categories needs product, which picks the id out of a page")
        return self
