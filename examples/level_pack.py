"""Generates 5×5 Lights Out levels of increasing difficulty, distinct under rotation and reflection.

    python examples/level_pack.py pack

Writes the levels to pack/levels.csv, and their images to pack/levels.svg.
"""

import argparse
import csv
from pathlib import Path

from flipfast import Puzzle

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("output_directory")
arguments = parser.parse_args()

PUZZLE = Puzzle(5, 5, target="off")
LEVELS_PER_GRADE = 6
SPACING_PIXELS = 200  # The distance between the origins of adjacent images.

output_directory = Path(arguments.output_directory)
output_directory.mkdir(parents=True, exist_ok=True)
max_flips = len(PUZZLE.distribution()) - 1
grade_flips = range(3, max_flips + 1, 3)

levels = []
svg_groups = []
for row, flips in enumerate(grade_flips):
    for col, board in enumerate(PUZZLE.random(LEVELS_PER_GRADE, flips=flips, seed=flips, distinct="symmetry")):
        name = f"{row + 1}-{col + 1}"
        levels.append([name, PUZZLE.format(board), flips])
        caption = f'<text y="190" font-family="sans-serif">{name}: {flips} flips</text>'
        transform = f"translate({col * SPACING_PIXELS} {row * SPACING_PIXELS})"
        svg_groups.append(f'<g transform="{transform}">{PUZZLE.to_svg(board)}{caption}</g>')

with open(output_directory / "levels.csv", "w", newline="", encoding="utf-8") as file:
    csv.writer(file).writerows([["level", "board", "flips"], *levels])

width = LEVELS_PER_GRADE * SPACING_PIXELS
height = len(grade_flips) * SPACING_PIXELS
(output_directory / "levels.svg").write_text(
    f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
    f'<rect width="100%" height="100%" fill="white"/>{"".join(svg_groups)}</svg>\n',
    encoding="utf-8",
)
