"""The command line: one module a command, listed in `main.COMMANDS`.

A command's module has a docstring, whose first line is its summary in `--help`, and two functions:
`add_arguments(parser)` and `run(args, output) -> int`, which returns the exit status. It imports
NumPy, Numba and OpenCV only inside `run`, so that `--help` and `people` answer at once.
"""
