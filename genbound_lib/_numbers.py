"""Powers of ten, as figures, tables and widgets write them."""

import re

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# A number standing alone, as Python's formats write it: the exponent has a sign and two digits.
_FORMATTED = re.compile(r"(?<![\w.])(-?)(\d(?:\.\d+)?)e([+-]\d{2,3})(?!\w|\.\d)")


def power(factor: str, exponent: int) -> str:
    """A number in scientific notation.

    >>> power("1", -5), power("2.5", 6)
    ('10⁻⁵', '2.5×10⁶')
    """
    if float(factor) == 0:
        return "0"
    ten = "10" + str(exponent).translate(_RAISED)
    return ten if float(factor) == 1 else f"{factor}×{ten}"


def with_powers(text: str) -> str:
    """The text, with the exponents of Python's formats written as powers of ten.

    >>> with_powers(f"δ = {0.00001:g}, and the loss is {-2.5e7:.1e}.")
    'δ = 10⁻⁵, and the loss is −2.5×10⁷.'
    """
    return _FORMATTED.sub(lambda m: m[1].replace("-", "−") + power(m[2], int(m[3])), text)


def with_minus_signs(text: str) -> str:
    """The text, with a minus sign for the hyphen that starts a negative number.

    >>> with_minus_signs("-1 is the slope of the 0-1 loss at (-2, 3).")
    '−1 is the slope of the 0-1 loss at (−2, 3).'
    """
    return re.sub(r"(?<![^\s(\[])-(?=\d)", "−", text)
