"""A slide as HTML."""

import html
import re
from collections.abc import Mapping, Sequence

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from tools.site import checks, markup
from tools.site.slides.outline import section_address
from tools.site.slides.slide import Slide

_STEPWISE = ("points", "proof", "summary", "caution")
_CAPTIONED = ("figure", "table", "cover", "misconception")
_ALIGNED = re.compile(r"\s*\\begin\{(aligned|gathered)\}((?:(?!\\begin).)*)\\end\{\1\}\s*", re.S)
_CARRIES_ON = re.compile(r"[-+=<>]|\\(?:[lg]eq?|approx|times|cdot|sim|to)\b")


def on_one_line(tex: str) -> str | None:
    """A formula that the chapter breaks into lines to fit a phone, with its lines joined."""
    if not (found := _ALIGNED.fullmatch(tex)):
        return None
    rows = re.split(r"\\\\(?:\[\w+\])?", found[2].replace("&", ""))
    line, *rest = (re.sub(r"^(\s|\\q?quad|\\[ ,;]|\{\})+", "", row).strip() for row in rows)
    for row in rest:
        both_relate = all(re.search(r"=|\\[lg]e", side) for side in (line, row))
        apart = both_relate or line.endswith((",", ";")) or row.startswith(r"\text")
        separate = apart and not _CARRIES_ON.match(row)
        line += (r" \qquad " if separate else " ") + row
    return line


def _formula(tex: str, options: Mapping[str, bool]) -> str:
    if not options["display_mode"]:
        return f'<span class="tex">{html.escape(tex)}</span>'
    line = on_one_line(tex)
    other = f' data-one-line="{html.escape(line)}"' if line else ""
    return f'<span class="tex display"{other}>{html.escape(tex)}</span>'


_MARKDOWN = MarkdownIt("commonmark", {"typographer": True}).enable(["table", "smartquotes"])
_MARKDOWN.use(dollarmath_plugin, renderer=_formula)


def inline(text: str) -> str:
    return _MARKDOWN.renderInline(text)


class Renderer:
    """For one chapter's deck. ``known`` is from ``markup.anchors``."""

    def __init__(self, name: str, known: Mapping[str, str], slides: Sequence[Slide]) -> None:
        self.name, self.known = name, known
        self.own = {slide.anchor for slide in slides}

    def slide(self, slide: Slide) -> str:
        label = f'<span class="label">{slide.label}</span> ' * bool(slide.label)
        level = "h1" if slide.kind == "cover" else "h2"
        kind = f"{slide.kind} {slide.label.split(' ')[0].lower() * (slide.kind == 'statement')}"
        anchor = f' id="{slide.anchor}"' * bool(slide.anchor)
        notes = "".join(map(self._text, dict.fromkeys(slide.notes)))
        return (
            f'<section class="{kind.strip()}"{anchor}><div class="sheet">'
            f"<header><{level}>{label}{inline(slide.title)}</{level}></header>"
            f'<div class="body">{self._body(slide)}</div><footer>{self._back(slide)}</footer></div>'
            f'<aside class="notes">{notes}</aside></section>'
        )

    def _body(self, slide: Slide) -> str:
        before = f'<div class="before">{self._text(slide.before)}</div>' * bool(slide.before)
        caption = slide.lead * (slide.kind in _CAPTIONED)
        lead = f'<div class="lead">{self._text(caption)}</div>' * bool(caption)
        after = "".join(f"<div>{self._text(one)}</div>" for one in slide.after)
        step = " fragment" * (slide.kind != "answer")
        after = f'<div class="finding{step}">{after}</div>' * bool(after)
        words = f'<div class="words">{lead}{after}</div>'
        return before + f'<div class="main">{self._main(slide)}{words}</div>'

    def _main(self, slide: Slide) -> str:
        if slide.kind == "code":
            code = highlight(slide.lead, PythonLexer(), HtmlFormatter(nowrap=True))
            return _listing(code.splitlines())
        if slide.html.startswith("<pre"):  # in lines, so that it can be divided
            return _listing(re.sub("</?pre.*?>", "", slide.html).splitlines())
        if slide.html:
            return f'<div class="shown" data-prevent-swipe>{slide.html}</div>'
        items = list(map(self._text, slide.items))
        if slide.kind in ("vote", "answer"):
            question = f'<div class="question">{self._text(slide.lead)}</div>'
            rows = "".join(
                _choice(item) if slide.right is None else _marked(item, i == slide.right)
                for i, item in enumerate(items)
            )
            return f'{question}<ol class="choices">{rows}</ol>'
        if not items:
            return ""
        if slide.kind in ("statement", "exercise"):
            return f'<div class="parts">{"".join(items)}</div>'
        step = ' class="fragment"' * (slide.kind in _STEPWISE)
        rows = "".join(f"<li{step * bool(i)}>{item}</li>" for i, item in enumerate(items))
        return f'<ul class="parts">{rows}</ul>'

    def _back(self, slide: Slide) -> str:
        if slide.kind == "cover":
            return (
                '<a href="index.html">All slides</a>'
                f'<a href="../{self.name}.html">The chapter</a><a href="?print-pdf">Print</a>'
                "<span>→ next · S speaker’s notes · F full screen · O overview</span>"
            )
        address = section_address(self.name, slide.section)
        words = inline(slide.section.replace(". ", "\\. ")) or "The chapter"
        return f'<a href="../{address}">{words}</a>'

    def _text(self, source: str) -> str:
        text = _MARKDOWN.render(markup.link(checks.MARK.sub("", source), "slides", self.known))
        return re.sub(r'href="([\w-]+)\.(?:html|ipynb|md)#?([^"]*)"', self._address, text)

    def _address(self, link: re.Match[str]) -> str:
        """A slide of this deck if there is one, and otherwise the page of the book."""
        page, anchor = link.groups()
        if page == self.name and anchor and anchor in self.own:
            return f'href="#/{anchor}"'
        return f'href="../{page}.html{"#" * bool(anchor)}{anchor}"'


def _listing(lines: Sequence[str]) -> str:
    rows = "".join(f"<div>{line or ' '}</div>" for line in lines)
    return f'<div class="parts listing">{rows}</div>'


def _choice(text: str) -> str:
    return (
        f'<li><div class="choice">{text}</div>'
        '<button class="fewer" aria-label="One hand fewer">−</button>'
        '<input type="number" min="0" value="0" aria-label="Hands">'
        '<button class="more" aria-label="One more hand">+</button></li>'
    )


def _marked(text: str, right: bool) -> str:
    kind, tick = (' class="right"', "<b>✓ Right</b>") if right else ("", "")
    return f'<li{kind}><div class="choice">{text}</div>{tick}<span class="hands"></span></li>'
