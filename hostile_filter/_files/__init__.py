"""Reading files as people have them, and writing their rows back intact."""
