"""Text formats of a board. Each is a function from a list of row strings of 0s and 1s to text."""

import json

DIGITS_TO_LETTERS = str.maketrans("01", "wb")

SINGLE_LINE_FORMATS = {
    "digits": "".join,
    "letters": lambda rows: "".join(rows).translate(DIGITS_TO_LETTERS),
    "capitals": lambda rows: "/".join(rows).translate(DIGITS_TO_LETTERS).upper(),
    "one capital": lambda rows: "|".join(rows).translate(str.maketrans("01", "wB")),
    "spaces": lambda rows: " ".join(rows) + "  ",
    "csv": lambda rows: ",".join("".join(rows)),
    "quoted csv": lambda rows: ";".join(f'"{cell}"' for cell in "".join(rows)),
    "json": lambda rows: json.dumps([list(row) for row in rows]).replace('"', ""),
    "floats": lambda rows: ",".join(f"{cell}.0" for cell in "".join(rows)),
}
MULTILINE_FORMATS = {
    "judge": lambda rows: "\n".join(rows).translate(DIGITS_TO_LETTERS),
    "digit rows": "\n".join,
    "tabs": lambda rows: "\n".join("\t".join(row) for row in rows),
    "semicolons": lambda rows: "\n".join(";".join(row) for row in rows),
    "numpy": lambda rows: "[" + "\n ".join(f"[{' '.join(row)}]" for row in rows) + "]",
    "savetxt": lambda rows: "\n".join(" ".join(f"{cell}.{'0' * 18}e+00" for cell in row) for row in rows),
}
TEXT_FORMATS = SINGLE_LINE_FORMATS | MULTILINE_FORMATS


def format_rows(board, shape):
    rows, cols = shape
    digits = format(board, f"0{rows * cols}b")
    return [digits[row * cols : (row + 1) * cols] for row in range(rows)]
