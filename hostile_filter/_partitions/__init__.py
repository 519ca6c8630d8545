"""Ways to cut rows into nested clusters, and the compiled loops behind them."""
