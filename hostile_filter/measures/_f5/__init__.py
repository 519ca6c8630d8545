"""F5: features judged by the rows that their intervals discriminate."""
