"""The document as an HTML fragment. Browsers set its fractions themselves, with no script."""

import re
from collections.abc import Iterable
from html import escape

from whytree.reasoning.steps.document import (
    Element,
    Equation,
    Equations,
    Heading,
    Outline,
    Paragraph,
    with_fractions,
    with_powers,
)
from whytree.text.tables import NOT_MATHS, html_table


def to_html(blocks: Iterable[Element]) -> str:
    body = "\n".join(map(_block, blocks))
    return f'<div class="whytree-steps {NOT_MATHS}">\n{body}\n</div>\n'


def _block(block: Element) -> str:
    if isinstance(block, Heading):
        return f"<h{block.level + 1}>{escape(block.text)}</h{block.level + 1}>"
    if isinstance(block, Paragraph):
        text = escape(block.text)
        return f"<p><strong>{text}</strong></p>" if block.strong else f"<p>{text}</p>"
    if isinstance(block, Equations):
        return "\n".join(map(_equation, block.lines))
    if isinstance(block, Outline):
        return "\n".join(
            f'<div style="margin-left:{1.5 * (indent + 1):g}em">{escape(text)}</div>'
            for indent, text in block.lines
        )
    return html_table(block.rows, block.left)


def _equation(equation: Equation) -> str:
    maths = with_fractions(
        escape(" = ".join(equation.maths)),
        lambda top, bottom: (
            f'<math displaystyle="true"><mfrac><mtext>{top}</mtext><mtext>{bottom}</mtext>'
            "</mfrac></math>"
        ),
    )
    maths = re.sub(r"\^⟨(.*?)⟩", r"<sup>\1</sup>", maths).replace("⟨", "(").replace("⟩", ")")
    maths = with_powers(maths, lambda exponent: f" × 10<sup>{exponent.replace('-', '−')}</sup>")
    return f'<p style="margin:0.5em 0 0.5em 1.5em">{escape(equation.name)} = {maths}</p>'
