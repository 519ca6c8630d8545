"""What all the numerical code stands on: threads, compilation, progress and array helpers."""
