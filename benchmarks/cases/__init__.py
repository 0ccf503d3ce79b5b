"""One module per table. Each `iter_cases` is a generator, so a case's inputs are freed after it is measured."""

TABLES = "flip-game", "columns", "published", "sparse", "proofs", "puzzles", "other-calls", "pipelines", "command"
