from pathlib import Path

import pytest

from flipfast.cli import main


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Run each test in an empty temporary directory."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_label(capfd, monkeypatch):
    """Return a function that runs `label` in-process, with limits that split a small table into many batches."""
    monkeypatch.setattr("flipfast.cli.tables._READ_BYTES", 200)
    monkeypatch.setattr("flipfast.cli.tables.labeller._MAX_ROWS", 3)
    monkeypatch.setattr("sys.set_int_max_str_digits", lambda _: None)

    def run_command(path, content, *options):
        if content is not None:
            Path(path).write_bytes(content.encode(errors="surrogateescape"))
        try:
            status = main(["label", path, *options])
        except SystemExit as exit_error:
            status = exit_error.code
        return status, *capfd.readouterr()

    return run_command
