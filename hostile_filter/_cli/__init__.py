"""The command line. Commands import the library only when they run, to keep `--help` quick."""
