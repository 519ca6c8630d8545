"""From class shares to what to do: error probabilities, then kept rows and weights."""
