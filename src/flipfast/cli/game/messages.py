"""The game's text: goal, rules, key help and status line."""

from .state import Game

KEY_HELP = """\
arrows        move
space, enter  press (same as a click)
u             undo
r             restart this board
h             hint: mark one press of a solution
s             mark every press of a solution
n, p          next or previous level, or a new board
q             quit

Any key closes this help."""

_SUPPORT_BY_TOGGLE = {
    "cross": "it and its neighbours above, below, left and right",
    "diagonal": "it and its four diagonal neighbours",
    "square": "it and the eight cells around it",
    "row-column": "all of its row and column",
}


def get_target_name(game: Game) -> str | None:
    """Return a description of the target of `game`, or None if the target is a custom board."""
    either_name = "all black or all white" if game.puzzle.states == 2 else "all one colour"
    return {"either": either_name, "off": "all white", "on": "all black"}.get(game.definition["target"])


def format_goal(game: Game) -> str:
    return f"Make the board {get_target_name(game) or 'match the target beside it'}."


def format_rules(game: Game) -> str:
    definition = game.definition
    states = game.puzzle.states
    support_text = (
        "the cells marked with ·"
        if should_mark_support(game)
        else _SUPPORT_BY_TOGGLE[definition.get("toggle", "cross")]
    )
    verb = "flips" if states == 2 else f"advances, in a cycle of {states} colours,"
    sentences = [f"Pressing a {'cell' if game.has_cell_buttons else 'button'} {verb} {support_text}."]
    if "wrap" in definition:
        sentences.append("Opposite edges are adjacent.")
    if game.is_reversible:
        sentences.append("A right click, or b, presses backward.")
    if game.costs:
        sentences.append("Each button has a cost, and the status line shows the cost of the button under the cursor.")
    if game.locked:
        sentences.append("A × cannot be pressed.")
    return " ".join([*sentences, format_goal(game), "Fewer presses are better."])


def format_status(game: Game, cursor: int) -> str:
    fields = [f"Level {game.level_number} of {len(game.levels)}"] if game.levels else []
    fields += [
        f"{'Cost' if game.costs else 'Presses'}: {game.total_cost}",
        "Impossible" if game.min_flips is None else f"Minimum: {game.min_flips}",
    ]
    if game.costs and game.has_button(cursor):
        fields.append(f"This button: {game.costs[cursor]}")
    if game.is_solved:
        fields.append("Solved, perfectly!" if game.total_cost == game.min_flips else "Solved!")
        if game.levels and game.level_number < len(game.levels):
            fields.append("n: next level")
    return "   ".join(fields)


def should_mark_support(game: Game) -> bool:
    """Return whether `game` has no named toggle, so the cells that a press changes must be marked."""
    return "rows" not in game.definition or str(game.definition.get("toggle", "cross")) not in _SUPPORT_BY_TOGGLE
