from xml.etree import ElementTree

import flipfast
from flipfast import Puzzle


def find_svg_elements(solution, tag):
    return ElementTree.fromstring(solution._repr_svg_()).findall(f"{{*}}g/{{*}}{tag}")


def test_str_marks_presses():
    assert str(flipfast.solve(0x9D98)) == "(1) 0  0  1\n 1 (1) 0 (1)\n(1) 0  0  1\n 1  0  0  0"
    assert str(Puzzle(1, 2, target="off", symbols="<&").solve("&&")) == " & (&)"


def test_repr_svg_draws_each_cell_and_press():
    solution = Puzzle(4, 4, target="either", symbols="<&").solve(0x9D98)
    fills = [cell.get("fill") for cell in find_svg_elements(solution, "rect")]
    assert "".join("01"[fill == fills[0]] for fill in fills) == "1001110110011000"
    assert (
        tuple(
            (int(circle.get("cy")) // 32, int(circle.get("cx")) // 32)
            for circle in find_svg_elements(solution, "circle")
        )
        == solution.presses
    )


def test_repr_svg_crops_large_board():
    solution = Puzzle(1000, 1000, target="on").solve(0)
    assert len(find_svg_elements(solution, "rect")) == 48 * 48
    assert "48×48 of 1000×1000" in solution._repr_svg_()


def test_str_and_svg_show_holes_states_and_press_counts():
    puzzle = Puzzle(2, 2, target="off", states=3, holes=[(1, 1)], symbols="<&>")
    solution = puzzle.solve("&&/&.")
    assert str(solution) == "(&)2  &\n &    ."
    assert (len(find_svg_elements(solution, "rect")), [text.text for text in find_svg_elements(solution, "text")]) == (
        3,
        ["&", "2", "&", "&"],
    )
    all_states_svg = ElementTree.fromstring(Puzzle(6, 6, target="off", states=36).to_svg(range(36)))
    assert len({rectangle.get("fill") for rectangle in all_states_svg.findall("{*}g/{*}rect")}) == 36


def test_str_and_svg_list_buttons_without_cells():
    solution = Puzzle.from_matrix([[1, 0], [0, 1], [1, 1]], target="off", states=3).solve("11")
    assert str(solution) == " 1    1\nbuttons 2×2"
    assert "buttons 2×2" in solution.to_svg()
