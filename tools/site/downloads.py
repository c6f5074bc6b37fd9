"""What lies beside the site for those who run the book: the wheel and the students' notebooks."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from genbound_lib import __version__
from genbound_lib._cli import wheel
from genbound_lib._cli.copies import SOLUTIONS, has_solutions
from genbound_lib._cli.notebooks import ADDRESS, Edition
from tools.chapters import ROOT, BookError, Chapter

WHEEL = f"wheels/genbound_lib-{__version__}-py3-none-any.whl"


@dataclass(frozen=True)
class Address:
    """Where the site will be served, and the GitHub repository whose gh-pages branch holds it."""

    site: str | None = None
    repository: str | None = None

    @classmethod
    def from_environment(cls) -> "Address":
        site = os.environ.get("GENBOUND_SITE", "").strip().rstrip("/")
        source = "GENBOUND_REPOSITORY" if os.getenv("GENBOUND_REPOSITORY") else "GITHUB_REPOSITORY"
        repository = os.environ.get(source, "").strip()
        if site and not re.fullmatch(ADDRESS, site):
            raise BookError(f"GENBOUND_SITE must be a plain http(s) address, not {site!r}")
        if repository and not re.fullmatch(r"[\w-]+/[\w.-]+", repository):
            raise BookError(f"{source} must have the form OWNER/NAME, not {repository!r}")
        if repository and not site:
            owner, name = repository.split("/")
            host = f"{owner.lower()}.github.io"
            site = f"https://{host}" + ("" if name.lower() == host else f"/{name}")
        pages = re.fullmatch(r"https?://(([\w-]+)\.github\.io)(?:/([\w.-]+))?", site)
        if pages and not repository:
            repository = f"{pages[2]}/{pages[3] or pages[1]}"
        return cls(site or None, repository or None)

    @property
    def wheel(self) -> str:
        """What a set-up cell installs; blank for a wheel that lies beside the notebook."""
        return f"{self.site}/{WHEEL}" if self.site else ""

    def colab(self, file: str) -> str:
        """Colab opens notebooks from GitHub or by upload, and from no other address."""
        if not self.repository:
            return "running.html#in-colab"
        copy = f"{self.repository}/blob/gh-pages/notebooks/{file}"
        return f"https://colab.research.google.com/github/{copy}"


def names(chapters: Sequence[Chapter]) -> list[str]:
    """Of the notebooks that are offered for these: each one, and its solutions if it has any."""
    return [
        name
        for chapter in chapters
        for name in (chapter.name, chapter.name + SOLUTIONS)
        if name == chapter.name or has_solutions(chapter.read()["cells"])
    ]


def write(chapters: Sequence[Chapter], site: Path, address: Address) -> None:
    (site / "notebooks").mkdir(parents=True, exist_ok=True)
    edition = _edition(chapters[0].path.parent, address)
    for name in names(chapters):
        (site / "notebooks" / f"{name}.ipynb").write_bytes(edition.copy(name))
    wheel.build(ROOT, (site / WHEEL).parent)


def _edition(book: Path, address: Address) -> Edition:
    """A download has no neighbours to link to, and neither has a notebook in Colab."""
    return Edition(book, together=False, site=address.site or "", wheel=address.wheel)
