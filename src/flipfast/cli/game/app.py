"""The Textual user interface of a `Game`."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual import events, on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, ScrollableContainer, Vertical
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.widgets import Footer, Static

from ..._rendering import get_state_colour
from ...errors import format_error
from . import messages
from .state import Game

_BUTTONS_PER_ROW = 16  # Applies to buttons that do not correspond to cells.
_RIGHT_MOUSE_BUTTON = 3
_BUTTON_STYLE = "bold #ffffff on #39424e"


class HelpScreen(ModalScreen[None]):
    def __init__(self, rules: str) -> None:
        super().__init__()
        self._rules = rules

    def compose(self) -> ComposeResult:
        yield Static(Text(f"{self._rules}\n\n{messages.KEY_HELP}"))

    @on(events.Key)
    @on(events.Click)
    def close(self, event: events.Event) -> None:
        event.stop()
        self.dismiss()


class BoardScroller(ScrollableContainer, can_focus=False):
    """A scrolling container that cannot take focus, so the arrow keys move the cursor."""


class FlipApp(App[None]):
    TITLE = "flipfast"
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    #goal, #status { text-align: center; }
    #status { text-style: bold; }
    BoardScroller { align: center middle; }
    #content, #boards { width: auto; height: auto; }
    #board, #target, #buttons { width: auto; padding: 1 1 0 2; background: #66707c; }
    #target { margin-left: 2; }
    HelpScreen { align: center middle; }
    HelpScreen Static { width: 60; padding: 1 2; border: round $accent; background: $surface; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1, 0)", show=False),
        Binding("down", "move(1, 0)", show=False),
        Binding("left", "move(0, -1)", show=False),
        Binding("right", "move(0, 1)", show=False),
        Binding("space,enter", "press", "Press"),
        Binding("b", "press(True)", show=False),
        Binding("u", "undo", "Undo"),
        Binding("r", "restart", "Restart"),
        Binding("h", "hint", "Hint"),
        Binding("s", "toggle_solution", "Solution"),
        Binding("n", "advance_level(1)", "Next"),
        Binding("p", "advance_level(-1)", show=False),
        Binding("question_mark", "help", "Help"),
        Binding("q,ctrl+c", "quit", "Quit"),
    ]

    def __init__(self, game: Game) -> None:
        super().__init__()
        self.game = game
        self.cursor = 0  # The index of a button.
        self.hint_amounts: dict[int, int] = {}  # The signed amount of each hinted button.
        self._is_solution_shown = False
        row_count, col_count = game.puzzle.shape
        fits_large_cells = row_count <= 4 and col_count <= 9 and game.has_cell_buttons
        has_short_labels = game.puzzle.states == 2 and game.has_cell_buttons
        # The (width, height) in characters of a cell and its gap.
        self.cell_pitch = (8, 4) if fits_large_cells else (4 if has_short_labels else 7, 2)
        self._buttons_per_row = col_count if game.has_cell_buttons else min(game.button_count, _BUTTONS_PER_ROW)

    def compose(self) -> ComposeResult:
        yield Static(Text(messages.format_goal(self.game)), id="goal")
        yield Static(id="status")
        with BoardScroller(), Vertical(id="content"):
            with Horizontal(id="boards"):
                yield Static(id="board")
                if messages.get_target_name(self.game) is None:
                    yield Static(self._render_board(self.game.definition["target"], lambda cell: ""), id="target")
            if not self.game.has_cell_buttons:
                yield Static(id="buttons")
        yield Footer()

    def on_mount(self) -> None:
        self._refresh_widgets()

    @property
    def _button_widget(self) -> Static:
        return self.query_one("#board" if self.game.has_cell_buttons else "#buttons", Static)

    def _move_cursor(self, index: int) -> None:
        """Move the cursor to the button at `index`, and scroll it into view."""
        self.cursor = index
        row, col = divmod(index, self._buttons_per_row)
        width, height = self.cell_pitch
        top_offset = 0 if self.game.has_cell_buttons else self.query_one("#boards").size.height
        self.query_one(BoardScroller).scroll_to_region(
            Region(col * width, top_offset + row * height, width + 2, height + 1), animate=False
        )

    def on_click(self, event: events.Click) -> None:
        # A scrolled board extends under the footer, so the topmost widget must be checked.
        clicked_widget, _ = self.screen.get_widget_at(*event.screen_offset)
        if (
            clicked_widget is self._button_widget
            and (offset := event.get_content_offset(self._button_widget)) is not None
        ):
            index = offset.y // self.cell_pitch[1] * self._buttons_per_row + offset.x // self.cell_pitch[0]
            if index < self.game.button_count:
                self._move_cursor(index)
                self.action_press(backward=event.button == _RIGHT_MOUSE_BUTTON)

    def action_move(self, row_step: int, col_step: int) -> None:
        row, col = divmod(self.cursor, self._buttons_per_row)
        index = (row + row_step) * self._buttons_per_row + (col + col_step) % self._buttons_per_row
        self._move_cursor(index % self.game.button_count)
        self._refresh_widgets()

    def action_press(self, backward: bool = False) -> None:
        self.game.press_button(self.cursor, backward)
        self._refresh_hints()

    def action_undo(self) -> None:
        self.game.undo_press()
        self._refresh_hints()

    def action_restart(self) -> None:
        self.game.restart_level()
        self._refresh_hints()

    def action_advance_level(self, step: int) -> None:
        try:
            self.game.advance_level(step)
        except ValueError as error:
            self.notify(format_error(error, "play"), markup=False)
        self._is_solution_shown = False
        self._refresh_hints()

    def action_hint(self) -> None:
        self._is_solution_shown = False
        self.hint_amounts = {}
        if solution := self._find_solution():
            self.cursor = min(solution)
            self.hint_amounts = {self.cursor: 1 if solution[self.cursor] > 0 else -1}
        self.action_move(0, 0)

    def action_toggle_solution(self) -> None:
        self._is_solution_shown = not self._is_solution_shown
        self._refresh_hints()

    def action_help(self) -> None:
        self.push_screen(HelpScreen(messages.format_rules(self.game)))

    def _find_solution(self) -> dict[int, int]:
        try:
            return self.game.find_solution()
        except ValueError as error:  # The search exceeded its budget.
            self.notify(format_error(error, "play"), markup=False)
            return {}

    def _refresh_hints(self) -> None:
        self.hint_amounts = self._find_solution() if self._is_solution_shown else {}
        self._refresh_widgets()

    def _refresh_widgets(self) -> None:
        game = self.game
        support = game.get_support(self.cursor) if messages.should_mark_support(game) else set()

        def format_label(cell: int) -> str:
            default_label = "·" if cell in support else ""
            return self._format_button_label(cell, default_label) if game.has_cell_buttons else default_label

        self.query_one("#status", Static).update(messages.format_status(game, self.cursor))
        self.query_one("#board", Static).update(self._render_board(game.board, format_label))
        if not game.has_cell_buttons:
            tiles = [
                (self._format_button_label(button, str(button)), _BUTTON_STYLE) for button in range(game.button_count)
            ]
            self._button_widget.update(self._render_tiles(tiles, self._buttons_per_row))

    def _format_button_label(self, button: int, default_label: str) -> str:
        amount = self.hint_amounts.get(button)
        label = default_label
        if button in self.game.locked:
            label = "×"
        elif amount:
            label = f"●{amount}" if amount != 1 else "●"
        return f"[{label or ' '}]" if button == self.cursor else label

    def _render_board(self, board: int | str, format_label: Callable[[int], str]) -> Text:
        tiles = []
        states = self.game.puzzle.states
        for cell, state in enumerate(self.game.get_cell_states(board)):
            style = f"bold {'#ffb347' if state == 1 else '#7a1f00'} on {get_state_colour(state, states)}"
            is_hole = cell in self.game.holes
            digit = str(state) if states > 2 and not is_hole else ""
            tiles.append((format_label(cell) or digit, "" if is_hole else style))
        return self._render_tiles(tiles, self.game.puzzle.shape[1])

    def _render_tiles(self, tiles: list[tuple[str, str]], tiles_per_row: int) -> Text:
        """Render `(label, style)` pairs as a grid with `tiles_per_row` columns."""
        width, height = self.cell_pitch
        lines = []
        for start in range(0, len(tiles), tiles_per_row):
            for line_index in range(height - 1):
                lines.append(text := Text(no_wrap=True))
                for label, style in tiles[start : start + tiles_per_row]:
                    text.append((label if line_index == (height - 1) // 2 else "").center(width - 1), style)
                    text.append(" ")
            lines.append(Text(" "))
        return Text("\n").join(lines)
