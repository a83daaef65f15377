"""Run by `./dev bench`. Each module here with a `run(bench)` that yields figures is a benchmark."""
