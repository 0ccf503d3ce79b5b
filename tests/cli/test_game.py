import asyncio
import functools
import sys

import pytest

from flipfast import FLIP_GAME, Puzzle
from flipfast.cli import main
from flipfast.cli.game.app import FlipApp, HelpScreen
from flipfast.cli.game.state import Game

from processes import run_flipfast


def run_game(run_scenario, puzzle=FLIP_GAME, flips=3, levels=None):
    async def run_app():
        app = FlipApp(Game(puzzle, flips, seed=1, levels=levels))
        async with app.run_test(size=(80, 24)) as pilot:
            await run_scenario(app, pilot)

    asyncio.run(run_app())


def get_widget_text(app, selector):
    return str(app.query_one(selector).render())


async def wait_until(pilot, condition, timeout=30):
    """Process events until `condition()` is true, and return its value."""
    async with asyncio.timeout(timeout):
        while not (value := condition()):
            await pilot.pause(0.01)
    return value


def test_play_handles_keys_for_press_undo_and_new_game():
    async def run_scenario(app, pilot):
        initial_board = app.game.board
        await pilot.press("down", "right", "right", "left", "space")
        assert app.game.board == initial_board ^ 0x4E40
        assert get_widget_text(app, "#status") == "Presses: 1   Minimum: 3"
        await pilot.press("u", "u")
        assert (app.game.board, app.game.press_history) == (initial_board, [])
        await pilot.press("n")
        assert app.game.board != initial_board

    run_game(run_scenario)


@pytest.mark.parametrize("puzzle", [FLIP_GAME, Puzzle(5, 6, target="on")], ids=repr)
def test_play_solves_board_when_displayed_solution_is_clicked(puzzle):
    async def run_scenario(app, pilot):
        await pilot.press("s")
        for remaining_count in 3, 2, 1:
            board_text = get_widget_text(app, "#board")
            assert board_text.count("●") == remaining_count
            *lines, prefix = board_text.partition("●")[0].split("\n")
            await pilot.click(offset=app.query_one("#board").content_region.offset + (len(prefix), len(lines)))  # noqa: RUF005
        assert get_widget_text(app, "#status") == "Presses: 3   Minimum: 3   Solved, perfectly!"

    run_game(run_scenario, puzzle)


def test_play_hint_solves_board_after_wrong_press():
    async def run_scenario(app, pilot):
        await pilot.press("space", "space")
        for _ in range(3):
            await pilot.press("h", "enter")
        assert get_widget_text(app, "#status") == "Presses: 5   Minimum: 3   Solved!"

    run_game(run_scenario, Puzzle(20, 20, target="off"))


def test_play_navigates_and_restarts_levels():
    async def run_scenario(app, pilot):
        await pilot.press("right", "space", "space", "r")
        assert get_widget_text(app, "#status") == "Level 1 of 3   Presses: 0   Minimum: 1"
        await pilot.press("h", "space")
        assert get_widget_text(app, "#status").endswith("Solved, perfectly!   n: next level")
        await pilot.press("n", "h", "s")
        assert get_widget_text(app, "#status") == "Level 2 of 3   Presses: 0   Impossible"
        await pilot.press("n", "n", "p", "n")
        assert (app.game.board, app.game.level_number) == (0x9D98, 3)

    run_game(run_scenario, flips=None, levels=[0xC800, 1, 0x9D98])


@pytest.mark.parametrize(
    "puzzle",
    [
        Puzzle(3, 3, target="120/0.1/222", states=3, holes=[(1, 1)], locked=[(0, 0)]),
        Puzzle.from_matrix([[1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 2, 3]] * 5, target="off", states=4),
    ],
    ids=["holes", "buttons"],
)
def test_play_hint_solves_puzzles_with_holes_or_matrix(puzzle):
    async def run_scenario(app, pilot):
        if app.game.has_cell_buttons:
            await pilot.press("space", "down", "right", "space")  # Press the locked cell, then the hole.
            assert get_widget_text(app, "#target").split() == list("12001222")
        for _ in range(3):
            await pilot.press("h", "enter")
        assert get_widget_text(app, "#status") == "Presses: 3   Minimum: 3   Solved, perfectly!"

    run_game(run_scenario, puzzle)


def test_play_does_not_press_button_on_footer_click():
    async def run_scenario(app, pilot):
        def find_hint_key():
            return next((key for key in app.query("FooterKey") if key.description == "Hint" and key.region), None)

        # The footer mounts its keys some frames after the app starts, and a click on a key posts a further event.
        hint_key = await wait_until(pilot, find_hint_key)
        await pilot.click(offset=hint_key.region.offset)
        await wait_until(pilot, lambda: app.hint_amounts)
        await pilot.pause()
        assert (len(app.hint_amounts), app.game.press_history) == (1, [])

    run_game(run_scenario, Puzzle(12, 12, target="off"), flips=None)


def test_play_exits_1_after_crash(monkeypatch, capfd):
    monkeypatch.setattr(FlipApp, "on_mount", lambda self: 1 / 0)
    monkeypatch.setattr(FlipApp, "run", functools.partialmethod(FlipApp.run, headless=True))
    for stream in sys.stdin, sys.stdout:
        monkeypatch.setattr(type(stream), "isatty", lambda self: True)
    assert main(["play"]) == 1
    assert "exited with an error" in capfd.readouterr().err


def test_play_help_screen_shows_rules():
    async def run_scenario(app, pilot):
        await pilot.press("question_mark")
        assert isinstance(app.screen, HelpScreen)
        assert "all black or all white" in get_widget_text(app.screen, "Static")
        await pilot.press("space")
        assert not isinstance(app.screen, HelpScreen)
        assert app.game.press_history == []

    run_game(run_scenario)


def test_play_requires_terminal():
    result = run_flipfast("play")
    assert (result.returncode, result.stderr) == (
        1,
        "flipfast: play requires a terminal on standard input and output\n",
    )


def test_play_right_click_presses_backward_and_adds_cost():
    puzzle = Puzzle(1, 2, target="off", toggle=[(0, 0)], states=3, reversible=True, costs=[4, 9])

    async def run_scenario(app, pilot):
        await pilot.press("s")
        assert "●-1" in get_widget_text(app, "#board")
        await pilot.click(offset=app.query_one("#board").content_region.offset, button=3)
        assert get_widget_text(app, "#status") == "Level 1 of 1   Cost: 4   Minimum: 13   This button: 4"
        await pilot.press("right", "b")
        assert get_widget_text(app, "#status").endswith("Cost: 13   Minimum: 13   This button: 9   Solved, perfectly!")

    run_game(run_scenario, puzzle, None, [int("11", 3)])
